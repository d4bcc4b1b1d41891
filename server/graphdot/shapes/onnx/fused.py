"""ONNX Runtime's fused and quantised ops that have the shape of a standard op."""

from __future__ import annotations

from typing import NamedTuple

import onnx

from graphdot.shapes.facts import Facts, at


class Equivalent(NamedTuple):
    op_type: str
    # The inputs that the standard op takes.
    slots: tuple[int, ...]
    # The input whose dtype the output has. If the node omits that one, the output is float32.
    typed_like: int = 0

    def standard(self, node: onnx.NodeProto, inputs: Facts) -> tuple[onnx.NodeProto, Facts]:
        """The standard node, with inputs of a dtype that it takes."""
        names = [f"i{slot}" for slot in self.slots]
        standard = onnx.NodeProto(op_type=self.op_type, input=names, output=["o0"], attribute=node.attribute)
        return standard, tuple(at(inputs, slot)._replace(dtype="float32", value=None) for slot in self.slots)

    def dtype(self, node: onnx.NodeProto, inputs: Facts) -> str | None:
        given = self.typed_like < len(node.input) and node.input[self.typed_like]
        return inputs[self.typed_like].dtype if given else "float32"


_EQUIVALENTS = {
    "FusedConv": Equivalent("Conv", (0, 1)),
    "FusedGemm": Equivalent("Gemm", (0, 1)),
    "DynamicQuantizeMatMul": Equivalent("MatMul", (0, 1)),
    "MatMulIntegerToFloat": Equivalent("MatMul", (0, 1), typed_like=2),
    "QGemm": Equivalent("Gemm", (0, 3), typed_like=8),
    **dict.fromkeys(["QLinearAdd", "QLinearMul"], Equivalent("Add", (0, 3))),
    **dict.fromkeys(["QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax"], Equivalent("Identity", (0,))),
}


def equivalent(domain: str, op_type: str) -> Equivalent | None:
    return _EQUIVALENTS.get(op_type) if domain == "com.microsoft" else None
