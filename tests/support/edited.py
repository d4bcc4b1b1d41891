"""Models to edit, and the command that edits them."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from graphdot.cli.main import main
from tests.support.models import floats, onnx_model

node = helper.make_node
# Field 1000 of any message, as a newer ONNX or TensorFlow might write it.
UNKNOWN_FIELD = b"\xc2\x3e\x03new"


def classifier():
    """As an exporter writes it for a batch of one, with a shape stated for every tensor."""
    nodes = [
        node("Conv", ["x", "w1", "b1"], ["c"], "conv", pads=[1, 1, 1, 1]),
        node("LeakyRelu", ["c"], ["r"], "act", alpha=0.25),
        node("Identity", ["r"], ["d"], "dropout"),
        node("Reshape", ["d", "flat"], ["f"], "flatten"),
        node("MatMul", ["f", "w2"], ["h"], "dense"),
        node("MatMul", ["h", "w3"], ["g"], "mix"),
        node("MatMul", ["g", "w4"], ["logits"], "head"),
        node("Softmax", ["logits"], ["y"], "softmax"),
    ]
    weights = {
        "w1": floats(12, 3, 3, 3, seed=1),
        "b1": floats(12, seed=2),
        "flat": np.array([1, -1]),
        "w2": floats(192, 20, seed=3) / 20,
        "w3": floats(20, 20, seed=4) / 4,
        "w4": floats(20, 20, seed=5) / 4,
    }
    model = onnx_model(nodes, {"x": [1, 3, 4, 4]}, {"y": [1, 20]}, weights)
    helper.set_model_props(model, {"author": "tests"})
    return onnx.shape_inference.infer_shapes(model)


def branching():
    """A function, and branches that capture a tensor and a weight."""
    opsets = [helper.make_opsetid("", 18)]
    body = [
        node("Constant", [], ["sizes"], value=helper.make_tensor("", TensorProto.INT64, [3], [1, 4, 8])),
        node("Reshape", ["a", "sizes"], ["split"], "split_heads"),
        node("Tanh", ["split"], ["bent"], "bend"),
        node("Flatten", ["bent"], ["b"]),
    ]
    branches = {
        f"{name}_branch": helper.make_graph(
            [node("MatMul", ["t", "w"], [f"{name}_product"]), node(op, [f"{name}_product"], [name])],
            name,
            [],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 32])],
        )
        for name, op in (("then", "Relu"), ("else", "Neg"))
    }
    nodes = [
        node("Heads", ["x"], ["t"], "call", domain="local"),
        node("If", ["yes"], ["y"], "choose", **branches),
    ]
    functions = [helper.make_function("local", "Heads", ["a"], ["b"], body, opsets)]
    return onnx_model(nodes, {"x": [1, 32]}, {"y": [1, 32]}, {"w": floats(32, 32), "yes": True}, functions)


def saved(model, path, **options):
    onnx.save(model, path, **options)
    return path


def command(capsys, *words):
    """The status, and what was printed to each stream."""
    status = main(list(map(str, words)))
    return status, *capsys.readouterr()


def text_of(capsys, path):
    status, text, _ = command(capsys, "text", path)
    assert status == 0
    return text
