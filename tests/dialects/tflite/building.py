"""Small models, made with LiteRT's own generated schema, and LiteRT as the judge of them."""

import json
from contextlib import suppress

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

from graphdot.cli.main import main
from tests.support.files import shared

RELU = schema.ActivationFunctionType.RELU
VALID = schema.Padding.VALID


def real(name):
    return shared("models") / "tflite" / name


def table(type_name, **fields):
    made = getattr(schema, f"{type_name}T")()
    for name, value in fields.items():
        assert hasattr(made, name), f"{type_name} has no {name}"
        setattr(made, name, value)
    return made


def options(type_name, **fields):
    return table(f"{type_name}Options", **fields)


def quantized(scale, zero_point, axis=0):
    return table("QuantizationParameters", scale=scale, zeroPoint=zero_point, quantizedDimension=axis)


class ModelBuilder:
    def __init__(self):
        self.model = table(
            "Model", version=3, operatorCodes=[], subgraphs=[], buffers=[table("Buffer")], signatureDefs=[]
        )

    def subgraph(self, name):
        return SubgraphBuilder(self, name)

    def buffer(self, data):
        self.model.buffers.append(table("Buffer", data=np.frombuffer(data, np.uint8)))
        return len(self.model.buffers) - 1

    def pack(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def save(self, path):
        path.write_bytes(self.pack())
        return path


class SubgraphBuilder:
    """A tensor is its index. A size of -1 is free."""

    def __init__(self, owner, name):
        self.owner = owner
        self.index = len(owner.model.subgraphs)
        self.table = table("SubGraph", name=name, tensors=[], operators=[], inputs=[], outputs=[])
        owner.model.subgraphs.append(self.table)

    def tensor(self, name, shape, dtype="float32", **fields):
        tensor = table("Tensor", name=name, shape=[abs(size) for size in shape], hasRank=True, **fields)
        tensor.type = getattr(schema.TensorType, dtype.upper())
        tensor.shapeSignature = list(shape) if -1 in shape else None
        self.table.tensors.append(tensor)
        return len(self.table.tensors) - 1

    def input(self, name, shape, dtype="float32", **fields):
        self.table.inputs.append(self.tensor(name, shape, dtype, **fields))
        return self.table.inputs[-1]

    def constant(self, name, values, dtype="float32", **fields):
        array = np.asarray(values, dtype)
        return self.tensor(name, array.shape, dtype, buffer=self.owner.buffer(array.tobytes()), **fields)

    def op(self, op, inputs, outputs, given=None, custom=None):
        """An op that is no builtin is a custom one. Gives its first output."""
        number = getattr(schema.BuiltinOperator, op, schema.BuiltinOperator.CUSTOM)
        code = table("OperatorCode", builtinCode=number, deprecatedBuiltinCode=min(number, 127))
        code.customCode = op if number == schema.BuiltinOperator.CUSTOM else None
        codes = self.owner.model.operatorCodes
        operator = table("Operator", opcodeIndex=len(codes), inputs=list(inputs), outputs=list(outputs))
        codes.append(code)
        if given:
            operator.builtinOptions = given
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(given).__name__[:-1])
        if custom is not None:
            operator.customOptions = list(custom if isinstance(custom, bytes) else flexbuffers.Dumps(custom))
        self.table.operators.append(operator)
        return outputs[0] if outputs else None

    def returns(self, *outputs):
        self.table.outputs = list(outputs)

    def signature(self, key, inputs, outputs):
        entry = table("SignatureDef", signatureKey=key, subgraphIndex=self.index)
        entry.inputs = [table("TensorMap", name=name, tensorIndex=index) for name, index in inputs.items()]
        entry.outputs = [table("TensorMap", name=name, tensorIndex=index) for name, index in outputs.items()]
        self.owner.model.signatureDefs.append(entry)


def weights(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def convnet():
    builder = ModelBuilder()
    g = builder.subgraph("main")
    x = g.input("image", [-1, 8, 8, 3])
    kernel, bias = (
        g.constant("net/conv/kernel", weights(16, 3, 3, 3)),
        g.constant("net/conv/bias", weights(16)),
    )
    fused = g.tensor("net/relu/Relu;net/conv/BiasAdd;net/conv/Conv2D", [-1, 6, 6, 16])
    settings = options("Conv2D", padding=VALID, strideH=1, strideW=1, fusedActivationFunction=RELU)
    g.op("CONV_2D", [x, kernel, bias], [fused], settings)
    flat = g.op("RESHAPE", [fused, g.constant("size", [-1, 576], "int32")], [g.tensor("net/flat", [-1, 576])])
    matrix, logits = g.constant("net/dense/kernel", weights(2, 576)), g.tensor("net/dense/MatMul", [-1, 2])
    g.op("FULLY_CONNECTED", [flat, matrix, -1], [logits], options("FullyConnected"))
    y = g.op("SOFTMAX", [logits], [g.tensor("scores", [-1, 2])], options("Softmax", beta=1.0))
    g.returns(y)
    g.signature("serving_default", {"pixels": x}, {"classes": y})
    return builder


def int8_dense():
    builder = ModelBuilder()
    g = builder.subgraph("main")
    x = g.input("x", [1, 3])
    q = g.op("QUANTIZE", [x], [g.tensor("q", [1, 3], "int8", quantization=quantized([0.5], [-3]))])
    w = g.constant("w", [[1, 2, 3], [-4, 5, 6]], "int8", quantization=quantized([0.25, 2.0], [0, 0]))
    b = g.constant("b", [8, -1], "int32", quantization=quantized([0.125, 1.0], [0, 0]))
    product = g.tensor("dense", [1, 2], "int8", quantization=quantized([0.75], [7]))
    g.op("FULLY_CONNECTED", [q, w, b], [product], options("FullyConnected"))
    g.returns(g.op("DEQUANTIZE", [product], [g.tensor("y", [1, 2])]))
    return builder


def loop(turns=3):
    """Its first subgraph after the main one is called by nothing, so that `extract` must renumber."""
    builder = ModelBuilder()
    g, spare, cond, body = map(builder.subgraph, ("main", "double", "cond", "body"))
    v = spare.input("v", [-1])
    spare.returns(spare.op("ADD", [v, v], [spare.tensor("twice", [-1])]))
    spare.signature("twice", {"value": v}, {"result": spare.table.outputs[0]})

    def state(subgraph):
        return subgraph.input("i", [], "int32"), subgraph.input("h", [-1, 4]), subgraph.input("w", [4, 4])

    i, _, _ = state(cond)
    cond.returns(
        cond.op("LESS", [i, cond.constant("turns", turns, "int32")], [cond.tensor("go", [], "bool")])
    )
    i, h, w = state(body)
    following = body.op("ADD", [i, body.constant("one", 1, "int32")], [body.tensor("next", [], "int32")])
    product = body.op("FULLY_CONNECTED", [h, w, -1], [body.tensor("hw", [-1, 4])], options("FullyConnected"))
    body.returns(following, product, w)
    x = g.input("x", [-1, 4])
    start = [g.constant("zero", 0, "int32"), g.op("NEG", [x], [g.tensor("minus", [-1, 4])])]
    ends = [g.tensor("count", [], "int32"), g.tensor("last", [-1, 4]), g.tensor("same", [4, 4])]
    called = options("While", condSubgraphIndex=cond.index, bodySubgraphIndex=body.index)
    g.op("WHILE", [*start, g.constant("matrix", weights(4, 4))], ends, called)
    g.returns(g.op("ABS", [ends[1]], [g.tensor("y", [-1, 4])]))
    g.signature("repeat", {"start": x}, {"end": g.table.outputs[0]})
    return builder


def choice():
    """Its branches give different sizes."""
    builder = ModelBuilder()
    g, then, otherwise = map(builder.subgraph, ("main", "then", "else"))
    then.returns(then.op("EXP", [then.input("a", [-1, 2])], [then.tensor("grown", [-1, 2])]))
    b = otherwise.input("b", [-1, 2])
    joined = otherwise.tensor("joined", [-1, 4])
    otherwise.returns(otherwise.op("CONCATENATION", [b, b], [joined], options("Concatenation", axis=1)))
    branches = options("If", thenSubgraphIndex=then.index, elseSubgraphIndex=otherwise.index)
    inputs = [g.input("which", [1], "bool"), g.input("x", [-1, 2])]
    g.returns(g.op("IF", inputs, [g.tensor("y", [-1, -1])], branches))
    return builder


def accumulator():
    """Adds its input to a variable, reads that again, and afterwards sets it to its other input."""
    builder = ModelBuilder()
    g, setup = builder.subgraph("main"), builder.subgraph("setup")

    def handle(subgraph):
        tensor = subgraph.tensor("total", [], "resource")
        return subgraph.op("VAR_HANDLE", [], [tensor], options("VarHandle", container="", sharedName="total"))

    setup.op("ASSIGN_VARIABLE", [handle(setup), setup.constant("first", [1, 2, 3])], [])
    x, reset = g.input("x", [3]), g.input("reset", [3])
    g.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=setup.index))
    total = handle(g)
    before = g.op("READ_VARIABLE", [total], [g.tensor("before", [3])])
    g.op("ASSIGN_VARIABLE", [total, g.op("ADD", [before, x], [g.tensor("sum", [3])])], [])
    after = g.op("READ_VARIABLE", [total], [g.tensor("after", [3])])
    g.returns(g.op("SQUARE", [after], [g.tensor("y", [3])]))
    g.op("ASSIGN_VARIABLE", [total, reset], [])
    return builder


def recurrent():
    """An RNN whose state is a variable tensor. No tensor has a name."""
    builder = ModelBuilder()
    g = builder.subgraph(None)
    stored = [g.constant(None, weights(*shape)) for shape in ((300, 2), (300, 300), (300,))]
    inputs = [g.input(None, [1, 2]), *stored, g.tensor(None, [1, 300], isVariable=True)]
    g.returns(g.op("RNN", inputs, [g.tensor(None, [1, 300])], options("RNN", fusedActivationFunction=RELU)))
    return builder


def spectrogram():
    """With a custom op that LiteRT has a kernel for."""
    builder = ModelBuilder()
    g = builder.subgraph("main")
    louder = g.op("MUL", [g.input("audio", [16, 1]), g.constant("gain", 2)], [g.tensor("louder", [16, 1])])
    custom = {"window_size": 8, "stride": 4, "magnitude_squared": True}
    g.returns(g.op("AudioSpectrogram", [louder], [g.tensor("bins", [1, 3, 5])], custom=custom))
    return builder


RUNNABLE = (convnet, int8_dense, loop, choice, accumulator, recurrent, spectrogram)


def interpreter(path):
    return Interpreter(
        model_content=path.read_bytes(),
        experimental_preserve_all_tensors=True,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )


def run(path, inputs, times=1):
    """The values of the main subgraph's tensors, by the names that GraphDot gives them."""
    runtime = interpreter(path)
    indices = {name_of(details): details["index"] for details in runtime.get_input_details()}
    for name, index in indices.items():
        runtime.resize_tensor_input(index, inputs[name].shape)
    runtime.allocate_tensors()
    for _ in range(times):
        for name, index in indices.items():
            runtime.set_tensor(index, inputs[name])
        runtime.invoke()
    values = {}
    for details in runtime.get_tensor_details():
        # The runtime keeps no values for what nothing reads.
        with suppress(ValueError):
            if details["dtype"] != np.object_:
                values[name_of(details)] = runtime.get_tensor(details["index"])
    return values


def name_of(details):
    return details["name"] or f"tensor_{details['index']}"


def made_up_inputs(path, free_sizes=(2, 6, 10)):
    """A free size on axis `n` becomes `free_sizes[n]`."""
    inputs = {}
    for details in interpreter(path).get_input_details():
        shape = [free_sizes[n] if size < 0 else size for n, size in enumerate(details["shape_signature"])]
        inputs[name_of(details)] = np.asarray(np.random.default_rng(0).random(shape) * 9, details["dtype"])
    return inputs


def command(capsys, *arguments):
    """The exit status, the output and the errors."""
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()


def inspected(capsys, path, *flags):
    status, output, errors = command(capsys, "inspect", path, "--json", *flags)
    assert (status, errors) == (0, "")
    return json.loads(output)


def computed_tensors(graph):
    """Of a graph as `inspect --json` gives it."""
    return {output["name"]: output for node in graph["nodes"] for output in node["outputs"]}


def assert_pinned_shapes_are_litert_s(capsys, path):
    inputs = made_up_inputs(path)
    pins = [f"--input-shape={name}={','.join(map(str, value.shape))}" for name, value in inputs.items()]
    found = computed_tensors(inspected(capsys, path, *pins)["graphs"][0])
    values = run(path, inputs)
    expected = {name: list(values[name].shape) for name in found if name in values}
    assert len(expected) > len(found) // 2
    assert {name: found[name]["shape"] for name in expected} == expected
