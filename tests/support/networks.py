"""Small networks as each of PyTorch's exporters writes them, or with no names at all."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_message

NAMINGS = ("dynamo", "traced", "none")


class Network:
    """`modules` are lists of (name, class), outermost first."""

    def __init__(self, naming="dynamo"):
        self.naming = naming
        self.nodes, self.weights, self.inputs, self.outputs = [], [], [], []

    def input(self, name, shape, dtype=TensorProto.FLOAT):
        self.inputs.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def output(self, value, dtype=TensorProto.FLOAT):
        self.outputs.append(helper.make_tensor_value_info(value, dtype, None))

    def weight(self, value, name=None):
        name = name or f"val_{len(self.weights)}"
        value = np.ones(value, np.float32) if isinstance(value, tuple) else value
        self.weights.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def op(self, op, inputs, modules=(), *, output=None, name=None, **attributes):
        number = len(self.nodes)
        parts = [part for part, _ in modules]
        if name is None:
            traced = "/".join(["", *parts, f"{op}_{number}"])
            name = {"dynamo": f"node_{op.lower()}_{number}", "traced": traced, "none": ""}[self.naming]
        output = output or (f"{name}_output_0" if name.startswith("/") else f"t{number}")
        node = helper.make_node(op, inputs, [output], name, **attributes)
        if name.startswith("node_"):
            paths = ["", *(".".join(parts[: n + 1]) for n in range(len(parts))), op.lower()]
            classes = ["net.Net", *(f"net.{kind}" for _, kind in modules), f"aten.{op.lower()}.default"]
            node.metadata_props.add(key="pkg.torch.onnx.name_scopes", value=str(paths))
            node.metadata_props.add(key="pkg.torch.onnx.class_hierarchy", value=str(classes))
        self.nodes.append(node)
        return output

    def linear(self, x, modules, name, size=(8, 8)):
        inside = [*modules, (name, "Linear")]
        product = self.op("MatMul", [x, self.weight(size)], inside)
        return self.op("Add", [product, self.weight(size[1:])], inside)

    def block(self, x, modules, *, activation="Relu", hidden=16, residual=True, extra=None, **attributes):
        """A residual perceptron. `extra` is added inside it, as a mask is."""
        y = self.linear(x, modules, "up", (8, hidden))
        y = self.op(activation, [y], [*modules, ("act", activation)], **attributes)
        y = self.linear(y, modules, "down", (hidden, 8))
        y = self.op("Add", [y, extra], modules) if extra else y
        return self.op("Add", [x if residual else y, y], modules)

    def proto(self):
        graph = helper.make_graph(self.nodes, "net", self.inputs, self.outputs, self.weights)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def analysis(self):
        return Analysis(read_message(self.proto()))


def blocks(count, naming="dynamo", odd=None, **oddity):
    """A chain of equal blocks, but for the one at `odd`."""
    net = Network(naming)
    x = net.linear(net.input("x", ["batch", 8]), [], "stem")
    x = net.op("Tanh", [x])
    for n in range(count):
        x = net.block(x, [(f"blocks.{n}", "Block")], **(oddity if n == odd else {}))
    net.output(net.op("Softmax", [x], output="y"))
    return net
