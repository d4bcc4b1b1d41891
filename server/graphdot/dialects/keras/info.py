"""What each of Keras's layers and operations is."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import per_input, per_output
from graphdot.dialects.keras import costs, operation_costs
from graphdot.dialects.keras.catalogue import Family
from graphdot.dialects.keras.costs import activated
from graphdot.dialects.keras.options import within
from graphdot.dialects.kinds import OpRow, layer, op_table
from graphdot.ir.cost_rule import Application, CostRule, free
from graphdot.ir.count import Count
from graphdot.ir.op_info import OpInfo

_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("pool_size", "ksize", "size", "num_heads", "equation", "subscripts", "rate"), ()),
    **dict.fromkeys(("layer", "cell", "function", "max_value", "x1", "x2", "y", "key"), ()),
    **dict.fromkeys(("strides", "dilation_rate", "groups", "depth_multiplier"), (1,)),
    **dict.fromkeys(("go_backwards", "stateful", "use_causal_mask"), (False,)),
    **dict.fromkeys(("activation", "layer.activation"), ("linear",)),
    "padding": ("valid", "VALID"),
    "data_format": ("channels_last", "NWC", "NHWC", "NDHWC"),
    "merge_mode": ("concat",),
    "trainable": (True,),
    "dtype": ("float32",),
}
# It is a step of the model that costs nothing outside training.
_AUGMENTATION = OpInfo("data", cost=free)
_PASSING = OpInfo(cost=free, is_elementwise=True)


def op_info(family: Family, op: str) -> OpInfo:
    return _TABLES[family].get(op, _OTHER)


def layer_info(family: Family, op: str, roles: Sequence[str]) -> OpInfo:
    """A cost rule sees only shapes, and so cannot tell an attention's key from its mask."""
    info = op_info(family, op)
    return _KEYED_ATTENTION if info.cost is costs.projected_attention and "key" in roles else info


@functools.lru_cache(1024)
def function_info(op: str, function: str) -> OpInfo:
    """A wrapped TensorFlow function is its box's title, and so needs no line."""
    info = op_info("operation", op)
    return replace(info, telling={**info.telling, "function": (function,)})


def _ranked(names: str) -> str:
    return " ".join(dict.fromkeys(name.replace("#", rank) for name in names.split() for rank in "123"))


def _wrapped(op: Application, key: str = "layer") -> Count:
    rule = op_info("layer", op.attribute(key)).cost
    if rule is None:
        raise LookupError(key)
    return rule(op._replace(attributes=within(op.attributes, key)))


def _bidirectional(op: Application) -> Count:
    return _wrapped(op) + _wrapped(op, "backward_layer" if "backward_layer" in op.attributes else "layer")


def _pooling(rule: CostRule) -> OpInfo:
    return OpInfo("pooling", cost=rule)


def _arithmetic(rule: CostRule) -> OpInfo:
    return replace(kinds.ARITHMETIC, cost=rule)


_RECURRENT = ("LSTM", "GRU", "SimpleRNN", "RNN", "CuDNNLSTM", "CuDNNGRU")
AUGMENTATIONS = """RandomFlip RandomRotation RandomTranslation RandomZoom RandomShear RandomPerspective
    RandomElasticTransform RandomBrightness RandomContrast RandomHue RandomSaturation RandomSharpness
    RandomColorJitter RandomColorDegeneration RandomGrayscale RandomInvert RandomPosterization
    RandomGaussianBlur RandomErasing RandAugment AugMix MixUp CutMix Mosaic"""
_LAYERS: list[OpRow] = [
    ("Dense TernaryDense", layer(activated(costs.dense))),
    ("EinsumDense", layer(activated(costs.einsum_dense))),
    ("Embedding", layer(free)),
    ("ReversibleEmbedding", layer(lambda op: costs.dense(op) if op.attribute("reverse", False) else 0)),
    (_ranked("Conv#D LocallyConnected#D"), layer(activated(costs.convolution))),
    (_ranked("Conv#DTranspose"), layer(activated(costs.transposed_convolution))),
    (_ranked("DepthwiseConv#D"), layer(activated(costs.depthwise_convolution))),
    (_ranked("SeparableConv#D"), layer(activated(costs.separable_convolution))),
    (_ranked("ConvLSTM#D"), layer(costs.convolutional_lstm)),
    *((op, layer(costs.recurrent(op))) for op in _RECURRENT),
    ("Bidirectional", layer(_bidirectional)),
    ("TimeDistributed SpectralNormalization", layer(_wrapped)),
    ("MultiHeadAttention GroupedQueryAttention GroupQueryAttention", layer(costs.projected_attention)),
    ("Attention AdditiveAttention", layer(formulas.attention)),
    ("Dot", layer(costs.dot)),
    ("Activation", replace(kinds.ACTIVATION, cost=costs.activation)),
    ("ReLU LeakyReLU PReLU ELU ThresholdedReLU", kinds.ACTIVATION),
    ("Softmax", kinds.SOFTMAX),
    ("BatchNormalization SyncBatchNormalization Normalization Rescaling", kinds.BATCH_NORMALIZATION),
    ("LayerNormalization GroupNormalization", kinds.LAYER_NORMALIZATION),
    ("RMSNormalization", kinds.RMS_NORMALIZATION),
    ("UnitNormalization", OpInfo("normalization", cost=per_output(3))),
    (_ranked("MaxPooling#D AveragePooling#D"), _pooling(formulas.pooling("pool_size"))),
    (_ranked("GlobalAveragePooling#D AdaptiveMaxPooling#D AdaptiveAveragePooling#D"), _pooling(per_input(1))),
    (_ranked("GlobalMaxPooling#D"), _pooling(formulas.reduction())),
    ("Add Subtract Multiply Maximum Minimum", _arithmetic(formulas.variadic())),
    ("LayerScale", _arithmetic(per_output(1))),
    ("CustomScaleLayer", _arithmetic(per_output(2))),
    ("Average", _arithmetic(formulas.variadic(1))),
    # The batch is never resized, so an open first axis is always an input's.
    (_ranked("Flatten Reshape Permute RepeatVector Concatenate ZeroPadding#D Cropping#D"), kinds.PLACEMENT),
    ("UpSampling1D UpSampling3D CenterCrop RandomCrop", kinds.PLACEMENT),
    ("UpSampling2D Resizing", replace(kinds.PLACEMENT, cost=costs.resizing)),
    (_ranked("Dropout SpatialDropout#D AlphaDropout GaussianDropout GaussianNoise"), _PASSING),
    ("ActivityRegularization Identity Layer Masking AddLoss AddMetric StochasticDepth", _PASSING),
    (f"{AUGMENTATIONS} RandomHeight RandomWidth MaxNumBoundingBoxes", _AUGMENTATION),
    ("CategoryEncoding Discretization Hashing HashedCrossing", _AUGMENTATION),
    ("StringLookup IntegerLookup TextVectorization", _AUGMENTATION),
]

BINARY = """Add Subtract Multiply Divide TrueDivide DivideNoNan FloorDivide Mod Fmod Power FloatPower Maximum
    Fmax Minimum Fmin Arctan2 Hypot Logaddexp Logaddexp2 Heaviside Copysign Gcd Lcm Ldexp Nextafter Gammainc
    BitwiseAnd BitwiseOr BitwiseXor BitwiseLeftShift BitwiseRightShift LeftShift RightShift"""
COMPARISONS = "Equal NotEqual Greater GreaterEqual Less LessEqual Isclose LogicalAnd LogicalOr LogicalXor"
PREDICATES = "LogicalNot Isfinite Isinf Isnan Isneginf Isposinf Isreal Signbit"
_OPERATIONS: list[OpRow] = [
    (f"{BINARY} {COMPARISONS} {PREDICATES} Where", kinds.ARITHMETIC),
    (
        """Absolute Fabs Negative Square Sqrt Rsqrt Reciprocal Exp Exp2 Expm1 Log Log2 Log10 Log1p Cbrt Sign
        Erf Erfc Erfinv Lgamma I0 Sinc Deg2rad Rad2deg NanToNum Conjugate Sin Cos Tan Sinh Cosh Arcsin Arccos
        Arctan Arcsinh Arccosh Arctanh Floor Ceil Round Trunc Clip BitwiseInvert BitwiseNot
        Real Imag Angle""",
        kinds.ARITHMETIC,
    ),
    (
        """Relu Relu6 Sigmoid Tanh Silu Gelu LeakyRelu Elu Selu Celu Softplus Softsign LogSigmoid HardSigmoid
        HardSilu HardTanh HardShrink SoftShrink TanhShrink SparsePlus SparseSigmoid Squareplus Threshold
        ReLU""",
        kinds.ACTIVATION,
    ),
    ("Glu", OpInfo("activation", cost=per_input(1))),
    ("Softmax LogSoftmax", kinds.SOFTMAX),
    ("Normalize", OpInfo("normalization", cost=per_output(3))),
    ("BatchNorm", kinds.BATCH_NORMALIZATION),
    ("LayerNorm", kinds.LAYER_NORMALIZATION),
    ("RMSNorm", kinds.RMS_NORMALIZATION),
    ("Sum Nansum Max Amax Nanmax Min Amin Nanmin Prod Nanprod All Any Argmax Argmin", kinds.REDUCTION),
    ("Nanargmax Nanargmin CountNonzero", kinds.REDUCTION),
    ("Mean Average Nanmean", _pooling(per_input(1))),
    ("Std Var Nanstd Nanvar Logsumexp Norm Moments", _pooling(per_input(3))),
    ("Cumsum Cumprod Nancumsum Nancumprod Diff", replace(kinds.ARITHMETIC, is_elementwise=False)),
    ("TopK", kinds.TOP_K),
    ("Matmul", layer(costs.matrix_product)),
    ("Einsum", layer(operation_costs.einsum)),
    ("Dot Inner", layer(operation_costs.dot)),
    ("Tensordot", layer(operation_costs.tensordot)),
    ("Vdot", layer(per_input(2))),
    ("Outer Kron", layer(per_output(1))),
    ("DotProductAttention", layer(operation_costs.attention)),
    ("Conv", layer(operation_costs.convolution)),
    ("ConvTranspose", layer(operation_costs.transposed_convolution)),
    ("DepthwiseConv", layer(operation_costs.depthwise_convolution)),
    ("SeparableConv", layer(operation_costs.separable_convolution)),
    ("MaxPool AveragePool", _pooling(operation_costs.pooling)),
    ("AdaptiveMaxPool AdaptiveAveragePool", _pooling(per_input(1))),
    ("FakeQuantWithMinMaxVars", OpInfo(cost=per_output(4), is_elementwise=True)),
    ("Reshape Ravel Transpose Swapaxes Moveaxis ExpandDims Squeeze Rearrange", kinds.RESHAPE),
    ("Concatenate Stack Split Unstack Tile Repeat BroadcastTo", kinds.CONCATENATION),
    ("Append Hstack Vstack Dstack ColumnStack Hsplit Vsplit Dsplit ArraySplit", kinds.CONCATENATION),
    ("GetItem Slice Take TakeAlongAxis", kinds.SELECTION),
    ("Pad PadImages CropImages ExtractPatches ExtractSequences Unfold", kinds.PADDING),
    ("Flip Roll Tril Triu OneHot DepthToSpace SpaceToDepth", kinds.PLACEMENT),
    ("Fliplr Flipud Rot90 Diag Diagflat Diagonal SliceUpdate", kinds.PLACEMENT),
    ("Resize", replace(kinds.PADDING, cost=costs.resizing)),
    (
        "Cast SaturateCast OnesLike ZerosLike FullLike EmptyLike",
        replace(kinds.REARRANGEMENT, is_elementwise=True),
    ),
    ("Copy StopGradient ConvertToTensor Array", _PASSING),
    ("Shape", kinds.SHAPE_READER),
]


def _table(rows: list[OpRow], telling: dict[str, tuple[object, ...]]) -> dict[str, OpInfo]:
    """Every layer has plain options, such as `trainable`, that are not worth a line."""
    return {op: replace(info, shows_plain_attributes=False) for op, info in op_table(rows, telling).items()}


_OTHER = OpInfo(telling=_TELLING)
_TABLES: dict[Family, dict[str, OpInfo]] = {
    "layer": _table(_LAYERS, _TELLING),
    "operation": _table(_OPERATIONS, {**_TELLING, "axis": ()}),
    "custom": {},
}
_KEYED_ATTENTION = replace(
    op_info("layer", "MultiHeadAttention"), cost=lambda op: costs.projected_attention(op, key_slot=2)
)
