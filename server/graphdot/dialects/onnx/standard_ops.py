"""What each op of ONNX's default domain is."""

import math
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import one_each, per_input, per_output
from graphdot.dialects.kinds import OpRow, layer
from graphdot.dialects.onnx import attention
from graphdot.ir.cost_rule import Application, CostRule, free
from graphdot.ir.count import Count
from graphdot.ir.op_info import OpInfo

# A filter is out × in/groups × window, and that of a transposed convolution in × out/groups × window.
FILTER_AXES = slice(1, None)
# The scale and the zero point of two inputs, each after its input, and then those of the output.
QLINEAR_SETTINGS = (1, 2, 4, 5, 6, 7)

CONVOLUTION = layer(formulas.convolution(FILTER_AXES))
QLINEAR_CONVOLUTION = layer(formulas.convolution(FILTER_AXES, filter_slot=3), QLINEAR_SETTINGS, {8: one_each})
TRANSPOSED_CONVOLUTION = layer(formulas.transposed_convolution(FILTER_AXES))
POOLING = OpInfo("pooling", cost=formulas.pooling("kernel_shape"))
MEAN = OpInfo("pooling", cost=per_input(1))
MAXIMUM = OpInfo("pooling", cost=formulas.reduction())
DEQUANTIZATION = replace(kinds.QUANTIZATION, quantized={0: one_each})
# An activation of one input, times the other.
GATED_ACTIVATION = OpInfo("activation", cost=per_output(2))
# Two products and a sum for each element. Its tables of sines and cosines are not learnt.
ROTATION = OpInfo("arithmetic", cost=per_output(3), settings=(1, 2))

_INTERPOLATIONS: dict[str, CostRule] = {
    "nearest": free,
    "linear": formulas.interpolation(2),
    "bilinear": formulas.interpolation(2),
    "cubic": formulas.interpolation(4),
}
RESIZE = OpInfo(
    "shape", cost=lambda op: _INTERPOLATIONS[op.attribute("mode", "nearest")](op), settings=(1, 2)
)


def recurrent(pointwise: int, hidden_axis: int = 2) -> CostRule:
    """`hidden_axis` is that of the recurrence weights."""

    def rule(op: Application) -> Count:
        directions = op.input(2)[0]
        hidden = op.input(2)[hidden_axis]
        weights = math.prod(op.input(1)) + math.prod(op.input(2))
        return formulas.recurrent_flops(math.prod(op.input()[:2]), weights, directions * hidden, pointwise)

    return rule


def _short_time_transform(op: Application) -> Count:
    """The customary 5·N·log₂N of a fast Fourier transform, for each frame."""
    batch, frames, bins, _ = op.output()
    length = op.input(2)[0] if op.has(2) else 2 * (bins - 1) if op.attribute("onesided", 1) else bins
    if not isinstance(length, int):
        raise LookupError("the length of a frame is not a number")
    return batch * frames * round(5 * length * math.log2(length))


ROWS: list[OpRow] = [
    # Layers
    ("Conv DeformConv CausalConvWithState", CONVOLUTION),
    ("ConvInteger", replace(CONVOLUTION, settings=(2, 3))),
    ("QLinearConv", QLINEAR_CONVOLUTION),
    ("ConvTranspose", TRANSPOSED_CONVOLUTION),
    ("MatMul", layer(formulas.matrix_product())),
    ("MatMulInteger", layer(formulas.matrix_product(), (2, 3))),
    ("QLinearMatMul", layer(formulas.matrix_product(), QLINEAR_SETTINGS)),
    ("Gemm", layer(formulas.matrix_product("transA"))),
    ("Einsum", layer(formulas.einsum)),
    ("RNN", layer(recurrent(formulas.RNN_FLOPS))),
    ("GRU", layer(recurrent(formulas.GRU_FLOPS))),
    ("LSTM", layer(recurrent(formulas.LSTM_FLOPS))),
    ("Attention", layer(attention.standard)),
    ("LinearAttention", layer(attention.linear)),
    ("RotaryEmbedding", ROTATION),
    ("STFT", OpInfo(cost=_short_time_transform, settings=(2,))),
    # Activations and normalization
    (
        """Relu LeakyRelu PRelu Elu Selu Celu Gelu Sigmoid HardSigmoid HardSwish Swish Mish Tanh Softplus
        Softsign ThresholdedRelu Clip""",
        kinds.ACTIVATION,
    ),
    ("SwiGLU GeGLU", GATED_ACTIVATION),
    ("Softmax LogSoftmax", kinds.SOFTMAX),
    ("Hardmax", OpInfo("activation")),
    ("BatchNormalization", kinds.BATCH_NORMALIZATION),
    ("LpNormalization", OpInfo("normalization", cost=per_output(3))),
    ("RMSNormalization", kinds.RMS_NORMALIZATION),
    ("LayerNormalization InstanceNormalization GroupNormalization", kinds.LAYER_NORMALIZATION),
    ("LRN", OpInfo("normalization")),
    ("Dropout", OpInfo("normalization", cost=free)),
    # Pooling and reductions
    ("MaxPool AveragePool", POOLING),
    ("GlobalAveragePool ReduceMean", MEAN),
    ("GlobalMaxPool ArgMax ArgMin", MAXIMUM),
    ("ReduceSum ReduceProd ReduceMax ReduceMin", kinds.REDUCTION),
    ("ReduceL1 ReduceSumSquare", OpInfo("pooling", cost=formulas.reduction(2))),
    ("ReduceL2", OpInfo("pooling", cost=per_input(2))),
    ("LpPool ReduceLogSumExp", OpInfo("pooling")),
    ("TopK", kinds.TOP_K),
    # Arithmetic
    (
        """Add Sub Mul Div Mod Pow Neg Abs Sign Sqrt Reciprocal Exp Log Log1p Erf Sin Cos Tan Floor Ceil Round
        Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor Not Where
        Asin Acos Atan Sinh Cosh Asinh Acosh Atanh""",
        kinds.ARITHMETIC,
    ),
    ("Sum Max Min", replace(kinds.ARITHMETIC, cost=formulas.variadic())),
    ("Mean", replace(kinds.ARITHMETIC, cost=formulas.variadic(1))),
    ("IsNaN IsInf", OpInfo(cost=per_output(1))),
    ("CumSum", OpInfo(cost=per_input(1))),
    ("QuantizeLinear", kinds.QUANTIZATION),
    ("DequantizeLinear", DEQUANTIZATION),
    ("DynamicQuantizeLinear", replace(kinds.QUANTIZATION, cost=per_output(4), setting_outputs=(1, 2))),
    # Shapes
    ("Shape Size", kinds.SHAPE_READER),
    ("Reshape Flatten Squeeze Unsqueeze Transpose", kinds.RESHAPE),
    ("Concat Split Tile Expand", kinds.CONCATENATION),
    ("Gather GatherND GatherElements Slice", kinds.SELECTION),
    ("Cast Pack Unpack", kinds.REARRANGEMENT),
    ("CastLike", replace(kinds.REARRANGEMENT, reads_dtype=True)),
    ("Range", kinds.RANGE),
    ("Pad", kinds.PADDING),
    ("DepthToSpace SpaceToDepth OneHot ScatterND", kinds.PLACEMENT),
    ("ScatterElements", OpInfo("shape")),
    ("Resize Upsample", RESIZE),
    ("NonZero", replace(kinds.SEARCH, cost=per_input(1))),
    ("Compress", replace(kinds.SEARCH, cost=free)),
    ("Unique RoiAlign NonMaxSuppression", kinds.SEARCH),
    # Data and control
    ("Constant", kinds.LITERAL),
    ("ConstantOfShape", replace(kinds.GENERATOR, stands_for_weight=True)),
    ("RandomUniform RandomNormal", kinds.GENERATOR),
    ("RandomUniformLike RandomNormalLike", OpInfo("data", cost=free)),
    ("Identity", kinds.PASS_THROUGH),
    (
        """Trilu SequenceAt SequenceConstruct SequenceEmpty SequenceInsert SequenceLength SplitToSequence
        ConcatFromSequence""",
        kinds.MOVE,
    ),
    ("If", kinds.BRANCH),
    ("Loop", replace(kinds.LOOP, conditions={"body": 1})),
    ("Scan SequenceMap", kinds.LOOP),
]
