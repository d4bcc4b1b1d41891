"""What each of ONNX Runtime's own ops is."""

import math
from collections.abc import Mapping
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import one_each, per_output
from graphdot.dialects.kinds import OpRow, layer
from graphdot.dialects.onnx import attention
from graphdot.dialects.onnx import standard_ops as standard
from graphdot.dialects.onnx.standard_ops import QLINEAR_SETTINGS
from graphdot.ir.cost_rule import Application, CostRule, ParameterRule
from graphdot.ir.count import Count
from graphdot.ir.op_info import OpInfo

# The scale and the zero point of the one input, and those of the output.
_UNARY_SETTINGS = (1, 2, 3, 4)
_PRODUCT = formulas.matrix_product()
_CONVOLUTION = formulas.convolution(standard.FILTER_AXES)


def _fused(rule: CostRule, addend_slot: int | None = None) -> CostRule:
    """With the activation that an attribute names, and the sum with one more input."""

    def fused(op: Application) -> Count:
        steps = ("activation" in op.attributes) + (addend_slot is not None and op.has(addend_slot))
        return rule(op) + steps * math.prod(op.output())

    return fused


def _transposed_product(op: Application) -> Count:
    """`transBatchA` first moves the first axis to the place before the last."""
    row_axis = 0 if op.attribute("transBatchA", 0) else -2
    return 2 * math.prod(op.output()) * op.input()[row_axis if op.attribute("transA", 0) else -1]


def _matrix_size(columns: str) -> ParameterRule:
    """The blocks of a packed matrix may be padded, so its attributes tell its size."""
    return lambda op, elements, bits: int(op.attribute("K") * op.attribute(columns))


def _packed_products(columns: Mapping[int, str]) -> OpInfo:
    """Several products of one input. Each weight is followed by its scales."""

    def rule(op: Application) -> Count:
        return 2 * math.prod(op.input()) * sum(op.attribute(name) for name in columns.values())

    quantized = {slot: _matrix_size(name) for slot, name in columns.items()}
    return layer(rule, tuple(slot + 1 for slot in columns), quantized)


def _experts(weights: Mapping[int, ParameterRule]) -> CostRule:
    """Each token goes through the matrices of `k` experts. The first axis of each weight is the expert."""

    def rule(op: Application) -> Count:
        given = [slot for slot in weights if op.has(slot)]
        per_expert = sum(weights[slot](op, math.prod(op.input(slot)[1:]), 8) for slot in given)
        return 2 * math.prod(op.input()[:-1]) * int(op.attribute("k", 1)) * per_expert

    return rule


def _embedding(op: Application) -> Count:
    """Sums two or three embeddings, and normalizes that."""
    return (kinds.LAYER_NORMALIZATION_FLOPS + 1 + op.has(1)) * math.prod(op.output())


_EXPERT_WEIGHTS = {
    slot: formulas.packed(f"{name}_expert_weight_bits", "expert_weight_bits", default=4)
    for slot, name in ((2, "fc1"), (5, "fc2"), (8, "fc3"))
}
_SKIP_NORMALIZATION = OpInfo("normalization", cost=per_output(kinds.LAYER_NORMALIZATION_FLOPS + 1))

IN_DEFAULT_DOMAIN: list[OpRow] = [
    ("SimplifiedLayerNormalization", kinds.RMS_NORMALIZATION),
    ("MemcpyFromHost MemcpyToHost", kinds.MOVE),
]

_MICROSOFT: list[OpRow] = [
    # Convolutions and products
    ("FusedConv NhwcConv NhwcFusedConv", layer(_fused(_CONVOLUTION, addend_slot=3))),
    ("CausalConvWithState", standard.CONVOLUTION),
    ("QLinearConv", standard.QLINEAR_CONVOLUTION),
    ("ConvTransposeWithDynamicPads", standard.TRANSPOSED_CONVOLUTION),
    ("FusedGemm FusedMatMul FusedMatMulActivation TransposeMatMul", layer(_fused(_transposed_product))),
    ("GemmFastGelu", layer(lambda op: _PRODUCT(op) + math.prod(op.output()))),
    ("GemmFloat8", layer(_transposed_product, (3, 4, 5))),
    ("QGemm", layer(_transposed_product, (1, 2, 4, 5, 7, 8), {6: one_each})),
    ("MatMulInteger16", layer(_PRODUCT)),
    ("DynamicQuantizeMatMul MatMulBlockQuantizedFp8Weight", layer(_PRODUCT, (2, 3))),
    ("MatMulIntegerToFloat", layer(_PRODUCT, (2, 3, 4, 5))),
    ("QOrderedMatMul", layer(_PRODUCT, (1, 3, 4, 7))),
    ("MatMulNBits MatMulBnb4", layer(_PRODUCT, (2, 3, 4), {1: _matrix_size("N")})),
    ("MatMulBlockQuantizedFp4Weight", layer(_PRODUCT, (2, 3, 4), {1: formulas.packed(default=4)})),
    ("MatMulNBitsMlp", _packed_products({3: "N", 6: "N"})),
    ("MatMulNBitsQkv", _packed_products({3: "Nq", 6: "Nkv", 9: "Nkv"})),
    ("MoE", layer(_experts(dict.fromkeys((2, 4, 6), one_each)))),
    ("QMoE", layer(_experts(_EXPERT_WEIGHTS), (3, 6, 9, 11, 12, 13, *range(15, 21)), _EXPERT_WEIGHTS)),
    ("DynamicQuantizeLSTM", layer(standard.recurrent(formulas.LSTM_FLOPS, hidden_axis=1), (8, 9, 10, 11))),
    # Attention
    ("Attention DecoderMaskedSelfAttention", layer(attention.with_projections(past_slot=4))),
    ("QAttention", layer(attention.with_projections(past_slot=8), (3, 4, 6, 7))),
    ("MultiHeadAttention", layer(attention.multi_head(past_slot=6))),
    ("DecoderMaskedMultiHeadAttention", layer(attention.multi_head(past_slot=5))),
    ("GroupQueryAttention", layer(attention.group_query, (7, 8, 12, 13))),
    ("LinearAttention", layer(attention.linear)),
    # The values of their inputs say which keys each query meets.
    ("PackedAttention PackedMultiHeadAttention LongformerAttention", layer(None)),
    ("PagedAttention", layer(None, (8, 9, 14, 15))),
    ("SparseAttention", layer(None, (9, 10))),
    ("RotaryEmbedding MRotaryEmbedding", replace(standard.ROTATION, settings=(2, 3))),
    # Activations and normalization
    ("Gelu FastGelu BiasGelu QuickGelu QOrderedGelu", kinds.ACTIVATION),
    ("BiasSplitGelu SwiGLU", standard.GATED_ACTIVATION),
    ("QLinearSigmoid QLinearLeakyRelu", replace(kinds.ACTIVATION, settings=_UNARY_SETTINGS)),
    ("BiasSoftmax", kinds.SOFTMAX),
    ("QLinearSoftmax", replace(kinds.SOFTMAX, settings=_UNARY_SETTINGS)),
    ("GroupNorm QOrderedLayerNormalization", kinds.LAYER_NORMALIZATION),
    ("SkipLayerNormalization SkipGroupNorm", _SKIP_NORMALIZATION),
    ("SkipSimplifiedLayerNormalization", OpInfo("normalization", cost=per_output(5))),
    ("GatedRMSNorm", OpInfo("normalization", cost=per_output(6))),
    (
        "EmbedLayerNormalization QEmbedLayerNormalization",
        OpInfo("normalization", cost=_embedding, settings=tuple(range(8, 18))),
    ),
    ("BiasDropout", OpInfo("normalization", cost=lambda op: op.has(2) * math.prod(op.output()))),
    # Pooling and arithmetic
    ("NhwcMaxPool MaxpoolWithMask", standard.POOLING),
    ("QLinearAveragePool", replace(standard.POOLING, settings=_UNARY_SETTINGS)),
    ("QLinearGlobalAveragePool QLinearReduceMean", replace(standard.MEAN, settings=_UNARY_SETTINGS)),
    ("BiasAdd", kinds.ARITHMETIC),
    ("QLinearAdd QLinearMul", replace(kinds.ARITHMETIC, settings=QLINEAR_SETTINGS)),
    ("QLinearWhere", replace(kinds.ARITHMETIC, settings=(2, 3, 5, 6, 7, 8))),
    ("QuantizeLinear", kinds.QUANTIZATION),
    ("DequantizeLinear", standard.DEQUANTIZATION),
    # Shapes and control
    ("ExpandDims", kinds.RESHAPE),
    ("QLinearConcat", kinds.CONCATENATION),
    ("GatherND", kinds.SELECTION),
    (
        "GatherBlockQuantized",
        replace(kinds.SELECTION, settings=(2, 3), quantized={0: formulas.packed("bits", default=4)}),
    ),
    ("RelativePositionBias", replace(kinds.PLACEMENT, sizing="values")),
    ("Range", kinds.RANGE),
    ("Pad", kinds.PADDING),
    ("Trilu", kinds.MOVE),
    ("Unique CropAndResize", kinds.SEARCH),
    ("BeamSearch GreedySearch Sampling WhisperBeamSearch", OpInfo("control")),
]

# The channels of these ops' tensors lie in blocks.
_NCHWC: list[OpRow] = [
    ("Conv", layer(_fused(_CONVOLUTION, addend_slot=3))),
    ("MaxPool AveragePool", standard.POOLING),
    ("GlobalAveragePool", standard.MEAN),
    ("GlobalMaxPool", standard.MAXIMUM),
    ("Upsample", standard.RESIZE),
    ("ReorderInput ReorderOutput", kinds.PLACEMENT),
]

BY_DOMAIN = {"com.microsoft": _MICROSOFT, "com.microsoft.nchwc": _NCHWC}
