"""A stack of layers, before and after an optimizer has fused each one's activation."""

import numpy as np
from onnx import helper

from tests.support.models import floats, onnx_model


def blocks(*, fused, input_name="x"):
    nodes, value, weights = [], input_name, {"c": np.float32(0.5)}
    for n in range(6):
        weights[f"w{n}"] = floats(8, 8, seed=n)
        h, out = f"h{n}", f"y{n}"
        steps = [("Div", [h, "c"], f"a{n}"), ("Erf", [f"a{n}"], f"b{n}"), ("Add", [f"b{n}", "c"], f"d{n}")]
        steps += [("Mul", [h, f"d{n}"], f"e{n}"), ("Sub", [f"e{n}", "c"], out)]
        steps = [("MatMul", [value, f"w{n}"], h), *([("Gelu", [h], out)] if fused else steps)]
        nodes += [helper.make_node(op, inputs, [result], f"/layer.{n}/{op}") for op, inputs, result in steps]
        value = out
    if fused:
        del weights["c"]
    return onnx_model(nodes, {input_name: [1, 8]}, {value: [1, 8]}, weights, opset=20)
