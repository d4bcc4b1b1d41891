"""Ops that work on each element, normalise, or rearrange."""

from __future__ import annotations

import math
from functools import partial

from graphdot.dialects.onnx.inference.kernels.operands import (
    UNKNOWN,
    KernelRule,
    Operands,
    Sizes,
    Unsure,
    axis_of,
    best_known,
    broadcast,
    like_first,
    with_size,
)
from graphdot.dialects.onnx.inference.kernels.shaping import named_range

# ONNX Runtime registers these in ONNX's own domain.
_UNCHANGED = """Affine ImageScaler MeanVarianceNormalization MemcpyFromHost MemcpyToHost ParametricSoftplus
    Scale ScaledTanh ThresholdedRelu"""
_UNCHANGED_IN_ITS_DOMAIN = """BiasAdd BiasGelu BiasSoftmax BranchwiseRMSNorm DecoderAttention DequantizeLinear
    DequantizeWithOrder FastGelu GatedAdd GatedRMSNorm Gelu GroupNorm HyperConnectionPostMix Inverse
    LongformerAttention MRotaryEmbedding MoE MurmurHash3 QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QMoE
    QuantizeLinear QuantizeWithOrder QuickGelu RotaryEmbedding SampleOp ScaledSiLU Trilu"""


def _two_like_first(node: Operands) -> list[Sizes]:
    return [node.shape(0)] * 2


def _like_second(node: Operands) -> list[Sizes]:
    return [node.shape(1)]


def _broadcast(node: Operands, slots: tuple[int, ...]) -> list[Sizes]:
    return [broadcast(*map(node.shape, slots))]


def _layer_normalization(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    kept = shape[: axis_of(shape, node.attribute("axis", -1))]
    statistics = (*kept, *[1] * (len(shape) - len(kept)))
    return [shape, statistics, statistics]


def _skip_normalization(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    statistics = with_size(shape, -1, 1)
    return [shape, statistics, statistics, shape]


def _halved(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    return [with_size(shape, -1, shape[-1] // 2)]


def _mean(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    axes = {axis_of(shape, axis) for axis in node.attribute("axes")}
    if node.attribute("keepdims"):
        return [tuple(1 if axis in axes else size for axis, size in enumerate(shape))]
    return [tuple(size for axis, size in enumerate(shape) if axis not in axes)]


def _quantised_concat(node: Operands) -> list[Sizes]:
    """After the output's scale and zero point, each part comes with its own."""
    slots = range(2, len(node.inputs), 3)
    rank = max(node.rank(slot) or 0 for slot in slots)
    columns = list(zip(*(node.shape(slot, rank) for slot in slots)))
    shape = tuple(best_known(*sizes) for sizes in columns)
    axis = node.attribute("axis")
    return [with_size(shape, axis, sum(columns[axis]))]


def _expand_dims(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    axis = axis_of((*shape, 1), node.constant(1)[0])
    return [(*shape[:axis], 1, *shape[axis:])]


def _gather_nd(node: Operands) -> list[Sizes]:
    *leading, depth = node.shape(1)
    if not isinstance(depth, int):
        raise Unsure
    return [(*leading, *node.shape(0)[depth:])]


def _gather_quantised(node: Operands) -> list[Sizes]:
    data, dtype = node.shape(0), node.inputs[0].dtype
    if dtype is None:
        raise Unsure
    if dtype == "uint8":
        # Bytes hold several elements each, along the last axis.
        data = with_size(data, -1, data[-1] * (8 // node.attribute("bits", 4)))
    return [with_size(data, node.attribute("gather_axis", 0), *node.shape(1))]


def _gather_packed(node: Operands) -> list[Sizes]:
    return [(*node.shape(1), node.attribute("K"))]


def _pad(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    pads = node.values(1, 2 * len(shape))
    return [tuple(size + before + after for size, before, after in zip(shape, pads, pads[len(shape) :]))]


def _dynamic_slice(node: Operands) -> list[Sizes]:
    shape = list(node.shape(0))
    if not all(fact.is_constant for slot, fact in enumerate(node.inputs) if slot and node.has(slot)):
        return [(UNKNOWN,) * len(shape)]
    starts = node.constant(1)
    ends = node.constant(2)
    for axis, start, end in zip(node.constant(3) if node.has(3) else range(len(starts)), starts, ends):
        size = shape[axis]
        shape[axis] = len(range(size)[start:end]) if isinstance(size, int) else UNKNOWN
    return [tuple(shape)]


def _range(node: Operands) -> list[Sizes]:
    if not all(fact.is_constant for slot, fact in enumerate(node.inputs) if node.has(slot)):
        return [(UNKNOWN,)]
    (start,), (limit,) = node.constant(0), node.constant(1)
    (delta,) = node.constant(2) if node.has(2) else (1,)
    return [(max(math.ceil((limit - start) / delta), 0),)]


def _standard_range(node: Operands) -> list[Sizes]:
    """The kernel counts the steps in float64, and the standard in the inputs' own dtype."""
    if not all(fact.is_constant for fact in node.inputs):
        return named_range(node)
    if node.inputs[0].dtype != "float32":
        raise Unsure
    return _range(node)


def _unique(node: Operands) -> list[Sizes]:
    return [(UNKNOWN,), node.shape(0, 1), (UNKNOWN,)]


def _tokens(node: Operands) -> list[Sizes]:
    return [(*node.shape(0), UNKNOWN)]


def _word_embedding(node: Operands) -> list[Sizes]:
    return [(node.shape(0, 2)[0], node.shape(1, 4)[0])]


def _merged_tokens(node: Operands) -> list[Sizes]:
    length = UNKNOWN if node.has(3) else node.shape(1, 1)[0]
    return [(length,), node.shape(2)]


def _alignment(node: Operands) -> list[Sizes]:
    return [(2, UNKNOWN)]


RULES: dict[str, KernelRule] = {
    **dict.fromkeys(_UNCHANGED.split(), like_first),
    **{f"com.microsoft.{op}": like_first for op in _UNCHANGED_IN_ITS_DOMAIN.split()},
    "DynamicSlice": _dynamic_slice,
    # Opset 18's has no shape function, and a scale for each group, which that of opset 21 refuses.
    "GroupNormalization": like_first,
    "LayerNormalization": _layer_normalization,
    "Range": _standard_range,
    "SimplifiedLayerNormalization": _layer_normalization,
    "com.microsoft.BiasDropout": _two_like_first,
    "com.microsoft.BiasSplitGelu": _halved,
    "com.microsoft.BifurcationDetector": _merged_tokens,
    "com.microsoft.DynamicTimeWarping": _alignment,
    "com.microsoft.EngramGate": _two_like_first,
    "com.microsoft.ExpandDims": _expand_dims,
    "com.microsoft.GatherBlockQuantized": _gather_quantised,
    "com.microsoft.GatherND": _gather_nd,
    "com.microsoft.GatherPacked": _gather_packed,
    "com.microsoft.LinearAttentionGate": _two_like_first,
    "com.microsoft.NGramRepeatBlock": _like_second,
    "com.microsoft.Pad": _pad,
    "com.microsoft.QLinearAdd": partial(_broadcast, slots=(0, 3)),
    "com.microsoft.QLinearConcat": _quantised_concat,
    "com.microsoft.QLinearMul": partial(_broadcast, slots=(0, 3)),
    "com.microsoft.QLinearReduceMean": _mean,
    "com.microsoft.QLinearWhere": partial(_broadcast, slots=(0, 1, 4)),
    "com.microsoft.Range": _range,
    "com.microsoft.SkipGroupNorm": _two_like_first,
    "com.microsoft.SkipLayerNormalization": _skip_normalization,
    "com.microsoft.SkipSimplifiedLayerNormalization": _skip_normalization,
    "com.microsoft.Tokenizer": _tokens,
    "com.microsoft.Unique": _unique,
    "com.microsoft.WordConvEmbedding": _word_embedding,
}
