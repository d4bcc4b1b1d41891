"""What each OpenVINO op is."""

import math
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import per_output
from graphdot.dialects.kinds import OpRow, layer, op_table
from graphdot.ir.cost_rule import Application, CostRule
from graphdot.ir.count import Count
from graphdot.ir.op_info import UNKNOWN_OP, OpInfo

_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("axis", "kernel", "levels", "hidden_size", "equation", "min", "max", "variable_id"), ()),
    **dict.fromkeys(("destination_type", "num_groups", "block_size"), ()),
    **dict.fromkeys(("strides", "dilations"), (1,)),
    **dict.fromkeys(("pads_begin", "pads_end", "transpose_a", "causal"), (0,)),
    "auto_pad": ("explicit", "valid"),
    "direction": ("forward",),
}
# MVN leaves the scale and the shift of a layer normalization to other layers.
_MVN_FLOPS = kinds.LAYER_NORMALIZATION_FLOPS - 2


def op_info(op: str) -> OpInfo:
    return _TABLE.get(op, UNKNOWN_OP)


def _recurrent(weights: int, pointwise: int, *, is_cell: bool) -> OpInfo:
    """`weights` is the input W, which R follows. Both have each direction's."""

    def rule(op: Application) -> Count:
        recurrence = op.input(weights + 1)
        units = recurrence[-1] * (1 if is_cell else recurrence[0])
        products = math.prod(op.input(weights)) + math.prod(recurrence)
        return formulas.recurrent_flops(math.prod(op.input()[:-1]), products, units, pointwise)

    return layer(rule, settings=tuple(range(1, weights)))


def _interpolation(op: Application) -> Count:
    mode = op.attribute("mode", "nearest")
    return 0 if mode == "nearest" else formulas.interpolation(4 if "cubic" in mode else 2)(op)


def _pooling(rule: CostRule) -> OpInfo:
    return OpInfo("pooling", cost=rule)


_ROWS: list[OpRow] = [
    ("Convolution BinaryConvolution", layer(formulas.convolution(slice(1, None)))),
    ("GroupConvolution", layer(formulas.convolution(slice(2, None)))),
    ("DeformableConvolution", layer(formulas.convolution(slice(1, None), filter_slot=2))),
    ("ConvolutionBackpropData", layer(formulas.transposed_convolution(slice(1, None)))),
    ("GroupConvolutionBackpropData", layer(formulas.transposed_convolution(slice(2, None)))),
    ("MatMul", layer(formulas.matrix_product("transpose_a"))),
    ("Einsum", layer(formulas.einsum)),
    ("ScaledDotProductAttention", layer(formulas.attention, settings=(3, 4))),
    ("LSTMSequence", _recurrent(4, formulas.LSTM_FLOPS, is_cell=False)),
    ("GRUSequence", _recurrent(3, formulas.GRU_FLOPS, is_cell=False)),
    ("RNNSequence", _recurrent(3, formulas.RNN_FLOPS, is_cell=False)),
    ("LSTMCell", _recurrent(3, formulas.LSTM_FLOPS, is_cell=True)),
    ("GRUCell", _recurrent(2, formulas.GRU_FLOPS, is_cell=True)),
    ("RNNCell", _recurrent(2, formulas.RNN_FLOPS, is_cell=True)),
    (
        """EmbeddingBagOffsets EmbeddingBagOffsetsSum EmbeddingBagPacked EmbeddingBagPackedSum
        EmbeddingSegmentsSum GroupedMatMul SparseAttention""",
        layer(None),
    ),
    ("Relu PRelu Elu Gelu Sigmoid Tanh HSigmoid HSwish Mish SoftPlus SoftSign Clamp", kinds.ACTIVATION),
    ("Swish Selu HardSigmoid", replace(kinds.ACTIVATION, settings=(1, 2))),
    ("Softmax LogSoftmax", kinds.SOFTMAX),
    ("BatchNormInference", kinds.BATCH_NORMALIZATION),
    ("GroupNormalization", kinds.LAYER_NORMALIZATION),
    ("MVN", OpInfo("normalization", cost=per_output(_MVN_FLOPS))),
    ("NormalizeL2 GRN", OpInfo("normalization", cost=per_output(3))),
    ("LRN", OpInfo("normalization")),
    ("MaxPool AvgPool", _pooling(formulas.pooling("kernel"))),
    ("AdaptiveAvgPool AdaptiveMaxPool", _pooling(formulas.per_input(1))),
    ("ReduceSum ReduceProd ReduceMax ReduceMin ReduceLogicalAnd ReduceLogicalOr", kinds.REDUCTION),
    ("ReduceMean", replace(kinds.REDUCTION, cost=formulas.per_input(1))),
    ("ReduceL1 ReduceL2", replace(kinds.REDUCTION, cost=formulas.reduction(2))),
    ("ROIAlign ROIAlignRotated ROIPooling PSROIPooling DeformablePSROIPooling", OpInfo("pooling")),
    ("TopK", kinds.TOP_K),
    (
        """Add Subtract Multiply Divide Power Maximum Minimum Mod FloorMod Equal NotEqual Greater GreaterEqual
        Less LessEqual LogicalAnd LogicalOr LogicalXor LogicalNot Xor BitwiseAnd BitwiseOr BitwiseXor
        BitwiseNot BitwiseLeftShift BitwiseRightShift Select Abs Acos Acosh Asin Asinh Atan Atanh Ceiling Cos
        Cosh Erf ErfInv Exp Floor Log Negative Round Sign Sin Sinh Sqrt Tan IsFinite IsInf IsNaN""",
        kinds.ARITHMETIC,
    ),
    ("SquaredDifference", replace(kinds.ARITHMETIC, cost=per_output(2))),
    ("CumSum", replace(kinds.ARITHMETIC, is_elementwise=False)),
    ("FakeQuantize FakeConvert", replace(kinds.QUANTIZATION, settings=(1, 2, 3, 4), spreads_integers=True)),
    ("Convert", replace(kinds.REARRANGEMENT, is_elementwise=True)),
    ("ConvertLike", replace(kinds.REARRANGEMENT, reads_dtype=True, settings=(1,))),
    ("Identity", kinds.PASS_THROUGH),
    ("ReadValue Assign ConvertPromoteTypes", kinds.MOVE),
    ("ShapeOf", kinds.SHAPE_READER),
    ("Reshape Squeeze Unsqueeze Transpose", kinds.RESHAPE),
    ("Gather GatherElements GatherND Slice StridedSlice", kinds.SELECTION),
    ("Concat Split VariadicSplit Tile Broadcast", kinds.CONCATENATION),
    ("Range", kinds.RANGE),
    ("Eye", kinds.GENERATOR),
    ("Reverse Roll ScatterElementsUpdate ScatterNDUpdate ScatterUpdate SliceScatter", kinds.REARRANGEMENT),
    ("ReverseSequence ShuffleChannels DepthToSpace SpaceToDepth ReorgYolo OneHot", kinds.PLACEMENT),
    ("BatchToSpace SpaceToBatch ExtractImagePatches", kinds.PADDING),
    ("Pad", replace(kinds.PADDING, settings=(3,))),
    ("Interpolate", replace(kinds.PADDING, cost=_interpolation, settings=(1, 2, 3))),
    ("NonMaxSuppression NMSRotated", replace(kinds.SEARCH, settings=(2, 3, 4, 5))),
    ("NonZero Unique MatrixNms MulticlassNms GenerateProposals", kinds.SEARCH),
    ("If", kinds.BRANCH),
    ("Loop TensorIterator", kinds.LOOP),
]
_TABLE = op_table(_ROWS, _TELLING)
# A Subtract or a Multiply that restores a compressed weight. Its zero points or scales are no parameters.
DECOMPRESSION = replace(_TABLE["Multiply"], category="quantization", settings=(1,))
