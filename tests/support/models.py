"""Small ONNX and TensorFlow models, the edits that tests make to them, and ways to run them."""

import random

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

UNARY = ("Relu", "Sigmoid", "Tanh", "Neg")


def onnx_model(nodes, inputs, outputs, weights=None, functions=(), opset=18):
    """`inputs` and `outputs` map names to float shapes, and `weights` to arrays."""
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in side.items()]
        for side in (inputs, outputs)
    ]
    stored = [numpy_helper.from_array(np.asarray(array), name) for name, array in (weights or {}).items()]
    opsets = [helper.make_opsetid("", opset), *[helper.make_opsetid("local", 1)] * bool(functions)]
    graph = helper.make_graph(nodes, "model", *ends, stored)
    return helper.make_model(graph, opset_imports=opsets, functions=list(functions), ir_version=9)


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def random_model(seed, size=40):
    """Few op types and one shared weight, so that many nodes look alike."""
    rng, values, nodes = random.Random(seed), ["x", "z"], []
    for number in range(size):
        op = rng.choice([*UNARY, "Add", "Sub", "MatMul"])
        inputs = [rng.choice(values[-5:]) for _ in range(2 if op in ("Add", "Sub") else 1)]
        nodes.append(helper.make_node(op, inputs + ["w"] * (op == "MatMul"), [f"t{number}"], f"n{number}"))
        values.append(f"t{number}")
    return onnx_model(nodes, {"x": [2, 4], "z": [2, 4]}, {values[-1]: [2, 4]}, {"w": floats(4, 4)})


def copied(message):
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def shuffled(message, seed):
    """A ModelProto or a GraphDef with its nodes in another order."""
    message = copied(message)
    graph = getattr(message, "graph", message)
    nodes = [copied(node) for node in graph.node]
    random.Random(seed).shuffle(nodes)
    del graph.node[:]
    graph.node.extend(nodes)
    return message


def renamed_onnx(model, seed, *, reuse):
    """Every node and tensor renamed: with `reuse` to another's old name, as when an exporter renumbers."""
    model, rng = copied(model), random.Random(seed)
    graph = model.graph
    declared = [*graph.input, *graph.output, *graph.initializer, *graph.value_info]
    tensors = [
        *(name for node in graph.node for name in node.output if name),
        *(each.name for each in declared),
    ]
    new_tensor, new_node = (
        _new_names(names, rng, reuse) for names in (tensors, [n.name for n in graph.node])
    )
    for each in declared:
        each.name = new_tensor[each.name]
    for node in graph.node:
        node.name = new_node[node.name]
        for names in (node.input, node.output):
            names[:] = [new_tensor.get(name, name) for name in names]
    return model


def renamed_graphdef(graph, seed, *, reuse):
    graph = copied(graph)
    new = _new_names([node.name for node in graph.node], random.Random(seed), reuse)

    def reference(text):
        name, colon, port = text.lstrip("^").partition(":")
        return "^" * text.startswith("^") + new.get(name, name) + colon + port

    for node in graph.node:
        node.name, node.input[:] = new[node.name], map(reference, list(node.input))
        if "_class" in node.attr:
            peers = node.attr["_class"].list.s
            peers[:] = [b"loc:@" + reference(peer.decode()[5:]).encode() for peer in peers]
    return graph


def run_onnx(model, feeds, outputs=None):
    """Any tensor of a ModelProto can be asked for."""
    if isinstance(model, onnx.ModelProto):
        model = copied(model)
        declared = {output.name for output in model.graph.output}
        model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in outputs or () if n not in declared)
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"]).run(outputs, feeds)


def _new_names(names, rng, reuse):
    old = list(dict.fromkeys(names))
    new = old.copy() if reuse else [f"renamed_{number}" for number in range(len(old))]
    rng.shuffle(new)
    return dict(zip(old, new, strict=True))
