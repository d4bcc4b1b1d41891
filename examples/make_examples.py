"""Writes the example models beside this script. Needs TensorFlow: `python examples/make_examples.py`.

`decoder.onnx` is not made here. It is PyTorch 2.13's export of `decoder.py` with random weights.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HERE = Path(__file__).resolve().parent
OPSET = 18
CLASSES = 10


def tensorflow_convnet() -> Any:
    """A digit classifier with a residual block, its variables on a CPU and its layers on two GPUs."""
    import tensorflow as tf

    def variable(name: str, *shape: int) -> Any:
        with tf.device("/device:CPU:0"):
            initial = tf.constant(0.125, shape=shape, name=f"{name}_initial")
            return tf.compat.v1.Variable(initial, name=name, use_resource=False)

    def conv(x: Any, name: str, filters: int) -> Any:
        with tf.name_scope(name):
            x = tf.nn.conv2d(x, variable("kernel", 3, 3, x.shape[-1], filters), 1, "SAME")
            return tf.nn.relu(tf.nn.bias_add(x, variable("bias", filters)))

    with tf.Graph().as_default() as graph:
        image = tf.compat.v1.placeholder(tf.float32, [None, 28, 28, 1], name="image")
        with tf.device("/device:GPU:0"):
            x = tf.nn.max_pool2d(conv(image, "stem", 8), 2, 2, "VALID", name="pool")
            with tf.name_scope("block"):
                x = tf.add(x, conv(conv(x, "conv1", 8), "conv2", 8), name="add")
        with tf.device("/device:GPU:1"):
            with tf.name_scope("head"):
                x = tf.matmul(tf.reshape(x, [-1, 14 * 14 * 8]), variable("kernel", 14 * 14 * 8, CLASSES))
                x = tf.nn.bias_add(x, variable("bias", CLASSES))
            tf.nn.softmax(x, name="probabilities")
        tf.compat.v1.global_variables_initializer()
    return graph.as_graph_def()


def onnx_convnet() -> onnx.ModelProto:
    """A classifier of the same kind, named as PyTorch's exporter would name it."""
    random = np.random.default_rng(0)
    nodes, weights = [], []

    def op(scope: str, op_type: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        name = f"{scope}/{op_type}"
        nodes.append(helper.make_node(op_type, inputs, [output or f"{name}_output_0"], name, **attributes))
        return nodes[-1].output[0]

    def parameters(scope: str, *shape: int) -> list[str]:
        module = scope.strip("/").replace("/", ".")
        for name, dims in ((f"{module}.weight", shape), (f"{module}.bias", shape[:1])):
            weights.append(numpy_helper.from_array(random.normal(0, 0.1, dims).astype(np.float32), name))
        return [weight.name for weight in weights[-2:]]

    def conv(scope: str, x: str, channels: int) -> str:
        x = op(scope, "Conv", x, *parameters(scope, 8, channels, 3, 3), kernel_shape=[3, 3], pads=[1] * 4)
        return op(scope, "Relu", x)

    x = op("/pool", "MaxPool", conv("/stem", "image", 1), kernel_shape=[2, 2], strides=[2, 2])
    x = op("/block", "Add", x, conv("/block/conv2", conv("/block/conv1", x, 8), 8))
    x = op("/head", "Flatten", op("/head", "GlobalAveragePool", x))
    x = op("/head", "Gemm", x, *parameters("/head", CLASSES, 8), transB=1)
    op("", "Softmax", x, output="probabilities", axis=1)
    inputs, outputs = [_floats("image", "batch", 1, 28, 28)], [_floats("probabilities", "batch", CLASSES)]
    return _model(helper.make_graph(nodes, "convnet", inputs, outputs, weights))


def onnx_recurrent() -> onnx.ModelProto:
    """A Loop that updates a state, with an If inside it. Both read values of the graphs around them."""
    node = helper.make_node
    halve = helper.make_graph(
        [node("Mul", ["activated", "half"], ["halved"], "halve")], "too_large", [], [_floats("halved", 1, 4)]
    )
    keep = helper.make_graph(
        [node("Identity", ["activated"], ["kept"], "keep")], "in_range", [], [_floats("kept", 1, 4)]
    )
    body = helper.make_graph(
        [
            node("MatMul", ["state", "weight"], ["mixed"], "mix"),
            node("Tanh", ["mixed"], ["activated"], "activate"),
            node("ReduceMax", ["activated"], ["peak"], "peak", keepdims=0),
            node("Greater", ["peak", "half"], ["large"], "compare"),
            node("If", ["large"], ["next_state"], "damp", then_branch=halve, else_branch=keep),
            node("Identity", ["running"], ["still_running"], "carry_on"),
        ],
        "step",
        [_scalar("index", TensorProto.INT64), _scalar("running", TensorProto.BOOL), _floats("state", 1, 4)],
        [_scalar("still_running", TensorProto.BOOL), _floats("next_state", 1, 4)],
    )
    graph = helper.make_graph(
        [
            node("Loop", ["steps", "", "initial"], ["final"], "recur", body=body),
            node("Softmax", ["final"], ["scores"], "normalize", axis=1),
        ],
        "recurrent",
        [_scalar("steps", TensorProto.INT64), _floats("initial", 1, 4)],
        [_floats("scores", 1, 4)],
        [
            numpy_helper.from_array(np.eye(4, dtype=np.float32), "weight"),
            numpy_helper.from_array(np.array(0.5, np.float32), "half"),
        ],
    )
    return _model(graph)


def _floats(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def _scalar(name: str, dtype: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, dtype, [])


def _model(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9, producer_name="graphdot examples")
    onnx.checker.check_model(model, full_check=True)
    return model


if __name__ == "__main__":
    onnx.save(onnx_convnet(), HERE / "convnet.onnx")
    onnx.save(onnx_recurrent(), HERE / "recurrent.onnx")
    (HERE / "convnet.pbtxt").write_text(str(tensorflow_convnet()), encoding="utf-8")
