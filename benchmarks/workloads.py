"""Large models for benchmarks and tests, made on first use and kept in `.cache/workloads`.

`python -m benchmarks.workloads NAME...` makes them and prints their paths.
"""

import functools
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks import keras_model
from benchmarks.coreml_package import resnet50_package
from benchmarks.openvino_model import resnet50_files
from benchmarks.resnet import resnet50_with_nan
from benchmarks.torch_archive import linear_layers

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / ".cache" / "workloads"

_WIDTH = 64
_LAYERS_PER_BLOCK = 10
_BLOCKS_PER_STAGE = 25

_TFLITE_LAYERS = {"weights_1500mb.tflite": 90, "weights_2500mb.tflite": 150}
_TFLITE_WIDTH = 2048
_TFLITE_WEIGHT_BYTES = 4 * _TFLITE_WIDTH**2
_TFLITE_HEAD_BYTES = 1 << 20


def workload(name: str) -> Path:
    """The file of this name from `MAKERS`. It is made in another process, since some need gigabytes."""
    if not (CACHE / name).exists():
        command = [sys.executable, "-m", "benchmarks.workloads", name]
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return CACHE / name


def tensorflow_text(nodes: int, *, in_function: bool = False) -> str:
    """A scoped GraphDef of dense layers, laid out as TensorFlow prints it."""
    field, indent = ("node_def", "    ") if in_function else ("node", "")

    def node(name: str, op: str, inputs: list[str], attributes: dict[str, str]) -> str:
        lines = [f"{field} {{", f'  name: "{name}"', f'  op: "{op}"', *(f'  input: "{x}"' for x in inputs)]
        for key, value in attributes.items():
            lines += ["  attr {", f'    key: "{key}"', "    value {", f"      {value}", "    }", "  }"]
        return "".join(f"{indent}{line}\n" for line in [*lines, "}"])

    def weight(name: str, *dims: int) -> str:
        shape = " ".join(f"dim {{ size: {size} }}" for size in dims)
        tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {shape} }} float_val: 0.5 }}"
        return node(name, "Const", [], {"dtype": "type: DT_FLOAT", "value": tensor})

    def ref(name: str, output: str = "output") -> str:
        return f"{name}:{output}:0" if in_function else name

    typed = {"T": "type: DT_FLOAT"}
    shape = f"shape {{ dim {{ size: -1 }} dim {{ size: {_WIDTH} }} }}"
    parts, last = [], "x"
    for scope in _scopes(nodes // 5):
        transposes = {**typed, "transpose_a": "b: false", "transpose_b": "b: false"}
        parts += [
            weight(f"{scope}/kernel", _WIDTH, _WIDTH),
            weight(f"{scope}/bias", _WIDTH),
            node(f"{scope}/MatMul", "MatMul", [last, ref(f"{scope}/kernel")], transposes),
            node(
                f"{scope}/BiasAdd",
                "BiasAdd",
                [ref(f"{scope}/MatMul", "product"), ref(f"{scope}/bias")],
                typed,
            ),
            node(f"{scope}/Relu", "Relu", [ref(f"{scope}/BiasAdd")], typed),
        ]
        last = ref(f"{scope}/Relu", "activations")
    placeholder = (
        f'attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} attr {{ key: "shape" value {{ {shape} }} }}'
    )
    head = f'node {{\n  name: "x"\n  op: "Placeholder"\n  {placeholder}\n}}\n'
    if not in_function:
        return head + "".join(parts) + "versions {\n  producer: 1994\n}\n"
    return (
        f'{head}node {{\n  name: "call"\n  op: "model"\n  input: "x"\n}}\nlibrary {{\n  function {{\n'
        '    signature {\n      name: "model"\n      input_arg { name: "x" type: DT_FLOAT }\n'
        '      output_arg { name: "y" type: DT_FLOAT }\n    }\n'
        f'{"".join(parts)}    ret {{ key: "y" value: "{last}" }}\n  }}\n}}\n'
        f"versions {{\n  producer: 1994\n}}\n"
    )


def onnx_model(layers: int, width: int = _WIDTH, *, named: bool = True, shared_weights: bool = True) -> Any:
    """Gemm and LeakyRelu layers: two nodes each."""
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper

    nodes, weights, last = [], {}, "x"
    for index, scope in enumerate(_scopes(layers)):
        weight = "w" if shared_weights else f"w{index}"
        if weight not in weights:
            weights[weight] = numpy_helper.from_array(np.full((width, width), 0.5, np.float32), weight)
        gemm, relu = (f"/{scope}/Gemm", f"/{scope}/LeakyRelu") if named else ("", "")
        product, result = (
            (f"{gemm}_output_0", f"{relu}_output_0") if named else (f"{2 * index}", f"{2 * index + 1}")
        )
        nodes.append(helper.make_node("Gemm", [last, weight], [product], gemm, alpha=1.0, transB=1))
        nodes.append(helper.make_node("LeakyRelu", [product], [result], relu, alpha=0.125))
        last = result
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])] for name in ("x", last)
    ]
    graph = helper.make_graph(nodes, "layers", ends[0], ends[1], list(weights.values()))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def _as_list(nodes: int) -> bytes:
    listed = re.findall(r"^node (\{.*?^\})", tensorflow_text(nodes), re.M | re.S)
    return ("node: [\n" + ",\n".join(listed) + "\n]\n").encode()


def _in_branch(nodes: int) -> bytes:
    """All the layers lie in one branch of an If."""
    from onnx import TensorProto, helper

    model = onnx_model(nodes // 2)
    graph = model.graph
    layers = helper.make_graph(graph.node, "layers", [], graph.output)
    kept = helper.make_tensor_value_info("kept", TensorProto.FLOAT, ["batch", _WIDTH])
    skip = helper.make_graph([helper.make_node("Identity", ["x"], ["kept"])], "skip", [], [kept])
    del graph.node[:]
    graph.node.append(helper.make_node("If", ["flag"], ["y"], then_branch=layers, else_branch=skip))
    graph.input.append(helper.make_tensor_value_info("flag", TensorProto.BOOL, []))
    graph.output[0].name = "y"
    return str(model).encode()


def _as_syntax(nodes: int) -> bytes:
    from onnx import printer

    return printer.to_text(onnx_model(nodes // 2)).encode()


def _tflite_head(layers: int) -> bytes:
    """Dense layers whose weights follow the FlatBuffer, as the converter lays out a model past 2 GB."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    def tensor(name: str, rows: int, buffer: int = 0) -> Any:
        shape = [max(rows, 1), _TFLITE_WIDTH]
        return schema.TensorT(name=name, shape=shape, shapeSignature=[rows, _TFLITE_WIDTH], buffer=buffer)

    tensors, operators, buffers = [tensor("x", -1)], [], [schema.BufferT()]
    for index, scope in enumerate(_scopes(layers)):
        start = _TFLITE_HEAD_BYTES + index * _TFLITE_WEIGHT_BYTES
        buffers.append(schema.BufferT(offset=start, size=_TFLITE_WEIGHT_BYTES))
        last = len(tensors) - 1
        tensors += [tensor(f"{scope}/kernel", _TFLITE_WIDTH, index + 1), tensor(f"{scope}/MatMul", -1)]
        operators.append(schema.OperatorT(inputs=[last, last + 1, -1], outputs=[last + 2]))
    main = schema.SubGraphT(tensors=tensors, operators=operators, inputs=[0], outputs=[len(tensors) - 1])
    dense = schema.BuiltinOperator.FULLY_CONNECTED
    code = schema.OperatorCodeT(deprecatedBuiltinCode=dense, builtinCode=dense)
    model = schema.ModelT(version=3, operatorCodes=[code], subgraphs=[main], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    assert len(builder.Output()) <= _TFLITE_HEAD_BYTES
    return bytes(builder.Output())


def _scopes(layers: int) -> Iterator[str]:
    for index in range(layers):
        block, layer = divmod(index, _LAYERS_PER_BLOCK)
        stage, block = divmod(block, _BLOCKS_PER_STAGE)
        yield f"stage_{stage}/block_{block}/dense_{layer}"


def _frozen_keras(application: str) -> Any:
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    keras.utils.set_random_seed(0)
    model = getattr(keras.applications, application)(weights=None)
    call = tf.function(lambda image: model(image, training=False))
    function = call.get_concrete_function(tf.TensorSpec([None, 224, 224, 3], name="image"))
    return convert_variables_to_constants_v2(function).graph.as_graph_def()


def _converted_keras(application: str) -> bytes:
    import keras
    import tensorflow as tf

    keras.utils.set_random_seed(0)
    model = getattr(keras.applications, application)(weights=None)
    return bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())


def _resnet_text(*, weights: bool) -> bytes:
    from tensorflow.core.framework.graph_pb2 import GraphDef

    graph = GraphDef.FromString(workload("resnet50.pb").read_bytes())
    for node in graph.node:
        if not weights and node.op == "Const" and len(node.attr["value"].tensor.tensor_content) > 64:
            node.attr["value"].tensor.ClearField("tensor_content")
    return str(graph).encode()


def _language_model() -> bytes:
    """Its weights go beside it. They are zeros, which most file systems do not store."""
    from benchmarks.language_model import Sizes, language_model

    weights = CACHE / "llm80.onnx.data"
    model, size = language_model(weights.name, Sizes())
    with weights.open("wb") as file:
        file.truncate(size)
    return model.SerializeToString()


def _minilm() -> bytes:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")).read_bytes()


# Each gives a file's bytes, or those of a folder's files by their paths.
MAKERS: dict[str, Callable[[], bytes | dict[str, bytes]]] = {
    "minilm.onnx": _minilm,
    "llm80.onnx": _language_model,
    "resnet50.pb": lambda: _frozen_keras("ResNet50").SerializeToString(),
    "resnet50.pbtxt": lambda: _resnet_text(weights=False),
    "resnet50_weights.pbtxt": lambda: _resnet_text(weights=True),
    "resnet50.tflite": lambda: _converted_keras("ResNet50"),
    "resnet50.keras": lambda: keras_model.resnet50(".keras"),
    "resnet50.h5": lambda: keras_model.resnet50(".h5"),
    "resnet50.mlpackage": resnet50_package,
    "resnet50_openvino": resnet50_files,
    "resnet50_nan.onnx": resnet50_with_nan,
    "efficientnet_b0.pb": lambda: _frozen_keras("EfficientNetB0").SerializeToString(),
    "scoped_5k.pbtxt": lambda: tensorflow_text(5_000).encode(),
    "scoped_50k.pbtxt": lambda: tensorflow_text(50_000).encode(),
    "scoped_500k.pbtxt": lambda: tensorflow_text(500_000).encode(),
    "function_5k.pbtxt": lambda: tensorflow_text(5_000, in_function=True).encode(),
    "function_50k.pbtxt": lambda: tensorflow_text(50_000, in_function=True).encode(),
    "onnx_5k.pbtxt": lambda: str(onnx_model(2_500)).encode(),
    "onnx_50k.pbtxt": lambda: str(onnx_model(25_000)).encode(),
    **{
        name.format(size): functools.partial(make, nodes)
        for size, nodes in (("5k", 5_000), ("50k", 50_000))
        for name, make in (
            ("list_{}.pbtxt", _as_list),
            ("branch_{}.pbtxt", _in_branch),
            ("syntax_{}.onnxtxt", _as_syntax),
        )
    },
    "unnamed_chain_10k.onnx": lambda: onnx_model(5_000, named=False).SerializeToString(),
    "weights_1500mb.onnx": lambda: onnx_model(90, 2048, shared_weights=False).SerializeToString(),
    "weights_1500mb.pt2": lambda: linear_layers(90),
    **{name: functools.partial(_tflite_head, layers) for name, layers in _TFLITE_LAYERS.items()},
}

if __name__ == "__main__":
    CACHE.mkdir(parents=True, exist_ok=True)
    for wanted in sys.argv[1:]:
        if not (CACHE / wanted).exists():
            partial = CACHE / f"{wanted}.{os.getpid()}.part"
            made = MAKERS[wanted]()
            for name, data in made.items() if isinstance(made, dict) else [("", made)]:
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / name).write_bytes(data)
            if wanted in _TFLITE_LAYERS:
                # The weights are zeros, which most file systems do not store.
                os.truncate(partial, _TFLITE_HEAD_BYTES + _TFLITE_LAYERS[wanted] * _TFLITE_WEIGHT_BYTES)
            partial.replace(CACHE / wanted)
        print(CACHE / wanted)
