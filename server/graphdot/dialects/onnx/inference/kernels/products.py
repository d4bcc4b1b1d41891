"""Matrix products: fused, quantised, and with packed weights."""

from __future__ import annotations

from functools import partial

from graphdot.dialects.onnx.inference.kernels.operands import (
    KernelRule,
    Operands,
    Sizes,
    Unsure,
    broadcast,
    with_size,
)


def _multiplied(left: Sizes, right: Sizes) -> Sizes:
    if not left or not right:
        raise Unsure
    columns = right[-1:] if len(right) > 1 else ()
    return (*broadcast(left[:-2], right[:-2]), *left[-2:-1], *columns)


def _matmul(node: Operands) -> list[Sizes]:
    return [_multiplied(node.shape(0), node.shape(1))]


def _fused_matmul(node: Operands) -> list[Sizes]:
    def factor(slot: int, letter: str) -> Sizes:
        shape = node.shape(slot)
        if node.attribute(f"transBatch{letter}") and len(shape) > 2:
            shape = (*shape[1:-1], shape[0], shape[-1])
        if node.attribute(f"trans{letter}") and len(shape) > 1:
            shape = (*shape[:-2], shape[-1], shape[-2])
        return shape

    return [_multiplied(factor(0, "A"), factor(1, "B"))]


def _gemm(node: Operands, right: int = 1) -> list[Sizes]:
    rows = node.shape(0, 2)[1 if node.attribute("transA") else 0]
    columns = node.shape(right, 2)[0 if node.attribute("transB") else 1]
    return [(rows, columns)]


def _packed(node: Operands) -> list[Sizes]:
    """The weights are a blob, so attributes give their sizes."""
    return [with_size(node.shape(0), -1, node.attribute("N" if node.attribute("transB", 1) else "K"))]


def _packed_projections(node: Operands, widths: tuple[str, ...]) -> list[Sizes]:
    """The last output is the input with its residual added."""
    shape = node.shape(0)
    return [*(with_size(shape, -1, node.attribute(width)) for width in widths), shape]


def _fp4(node: Operands) -> list[Sizes]:
    return [_multiplied(node.shape(0), node.values(2, 2))]


def _distances(node: Operands) -> list[Sizes]:
    return [(node.shape(0, 2)[0], node.shape(1, 2)[0])]


RULES: dict[str, KernelRule] = {
    "com.microsoft.CDist": _distances,
    "com.microsoft.DynamicQuantizeMatMul": _matmul,
    "com.microsoft.FusedGemm": _gemm,
    "com.microsoft.FusedMatMul": _fused_matmul,
    "com.microsoft.FusedMatMulActivation": _fused_matmul,
    "com.microsoft.GemmFastGelu": _matmul,
    "com.microsoft.GemmFloat8": _gemm,
    "com.microsoft.MatMulBnb4": _packed,
    "com.microsoft.MatMulFpQ4": _fp4,
    "com.microsoft.MatMulInteger16": _matmul,
    "com.microsoft.MatMulIntegerToFloat": _matmul,
    "com.microsoft.MatMulNBits": _packed,
    "com.microsoft.MatMulNBitsMlp": partial(_packed_projections, widths=("N",)),
    "com.microsoft.MatMulNBitsQkv": partial(_packed_projections, widths=("Nq", "Nkv", "Nkv")),
    "com.microsoft.QGemm": partial(_gemm, right=3),
    "com.microsoft.SparseToDenseMatMul": _gemm,
    "com.microsoft.TransposeMatMul": _fused_matmul,
}
