"""What kind of thing each op is, by its name in any dialect, so that pictures need not know dialects."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from graphdot.ir.attributes import Attribute, item_kind


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


INPUTS = _names("Placeholder PlaceholderV2 PlaceholderWithDefault _Arg _DeviceArg")
OUTPUTS = _names("_Retval _DeviceRetval")
LITERALS = _names("Const Constant HostConst")
VARIABLES = _names("Variable VariableV2 VarHandleOp")
STORES = LITERALS | VARIABLES
# The first input is the variable that they change.
ASSIGNMENTS = _names("Assign AssignAdd AssignSub AssignVariableOp AssignAddVariableOp AssignSubVariableOp")
# They set a variable up, or ask whether that was done.
INITIALIZATION = _names("Assign AssignVariableOp IsVariableInitialized VarIsInitializedOp")
# The output is the first input's value.
PASS_THROUGH = _names("Identity ReadVariableOp StopGradient Snapshot DisableCopyOnRead Enter RefEnter")
# They read only the shape of their input.
SHAPE_READERS = _names("Shape ShapeN Size Rank")
# They read only the dtype of their second input.
TYPE_READERS = _names("CastLike")
# It only waits for its control inputs.
BARRIER = "NoOp"
# They make a tensor of a given shape.
GENERATORS = _names(
    """ConstantOfShape Fill RandomUniform RandomStandardNormal TruncatedNormal
    StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2"""
)
# They pick elements of their first input.
SELECTIONS = _names("Gather GatherV2 GatherND GatherNd GatherElements ResourceGather Slice StridedSlice")
CHECKPOINTING = _names("Save SaveV2 SaveSlices Restore RestoreV2 RestoreSlice MergeV2Checkpoints")
SUMMARIES = _names(
    """ScalarSummary HistogramSummary ImageSummary AudioSummary AudioSummaryV2 TensorSummary TensorSummaryV2
    MergeSummary WriteSummary WriteScalarSummary WriteHistogramSummary WriteImageSummary"""
)
# They run one of their graphs.
BRANCHING = _names("If StatelessIf Case StatelessCase")
# They only run the function that an attribute names.
CALLS = _names("PartitionedCall StatefulPartitionedCall TPUPartitionedCall")

_ACTIVATIONS = _names(
    """Relu Relu6 LeakyRelu PRelu Elu Selu Celu Gelu FastGelu BiasGelu QuickGelu Sigmoid HardSigmoid HardSwish
    Swish Mish Tanh Softplus Softsign ThresholdedRelu Clip ClipByValue"""
)
_ARITHMETIC = _names(
    """Add AddV2 AddN BiasAdd Sub Mul Div RealDiv DivNoNan FloorDiv FloorMod Mod Pow Neg Abs Sign Sqrt Rsqrt
    Square SquaredDifference Reciprocal Exp Log Log1p Erf Sin Cos Tan Floor Ceil Round Maximum Minimum Equal
    NotEqual Less LessEqual LessOrEqual Greater GreaterEqual GreaterOrEqual And Or Xor Not LogicalAnd
    LogicalOr LogicalNot Where Select SelectV2"""
)
_REARRANGING = _names(
    """Reshape Flatten Squeeze Unsqueeze ExpandDims Transpose Concat ConcatV2 Pack Unpack Split SplitV Tile
    Expand BroadcastTo Cast CastLike Bitcast Range ZerosLike OnesLike BroadcastGradientArgs ConcatOffset"""
)
_QUANTIZATION = _names(
    """QuantizeLinear DequantizeLinear DynamicQuantizeLinear QuantizeV2 Dequantize Requantize
    QuantizeAndDequantizeV2 QuantizeAndDequantizeV4 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars"""
)
_REDUCTIONS = _names("Sum Prod Max Min All Any L2Loss ReduceSum ReduceProd ReduceMax ReduceMin")
# Each output element depends only on the input elements at the same place.
ELEMENTWISE = _ACTIVATIONS | _ARITHMETIC
# With constant inputs, these only prepare a constant. A layer on constant inputs is still a layer.
FOLDABLE = PASS_THROUGH | GENERATORS | SELECTIONS | _ARITHMETIC | _REARRANGING | _QUANTIZATION | _REDUCTIONS

_CATEGORIES = {
    "layer": _names(
        """Conv Conv2D Conv3D ConvTranspose ConvInteger QLinearConv FusedConv _FusedConv2D DeformConv
        DepthwiseConv2dNative Conv2DBackpropInput Conv2DBackpropFilter MatMul BatchMatMul BatchMatMulV2
        BatchMatMulV3 _FusedMatMul FusedMatMul FusedGemm MatMulInteger MatMulNBits QLinearMatMul Gemm Einsum
        LSTM GRU RNN BlockLSTM LSTMBlockCell GRUBlockCell CudnnRNN CudnnRNNV3 DynamicQuantizeLSTM Attention
        MultiHeadAttention GroupQueryAttention"""
    ),
    "activation": _ACTIVATIONS | _names("Softmax LogSoftmax Hardmax"),
    "normalization": _names(
        """BatchNormalization FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 LayerNormalization LRN
        InstanceNormalization GroupNormalization RMSNormalization LpNormalization SkipLayerNormalization
        SimplifiedLayerNormalization EmbedLayerNormalization Dropout"""
    ),
    "pooling": _names(
        """MaxPool MaxPoolV2 MaxPool3D AvgPool AvgPool3D AveragePool GlobalAveragePool GlobalMaxPool LpPool
        Mean Sum Prod Max Min All Any ArgMax ArgMin TopK TopKV2 ReduceMean ReduceSum ReduceProd ReduceMax
        ReduceMin ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp"""
    ),
    "arithmetic": _ARITHMETIC,
    "shape": _REARRANGING
    | SELECTIONS
    | SHAPE_READERS
    | _names(
        """Pad PadV2 MirrorPad Resize Upsample ResizeBilinear ResizeNearestNeighbor DepthToSpace SpaceToDepth
        SpaceToBatchND BatchToSpaceND OneHot ScatterND ScatterElements"""
    ),
    "quantization": _QUANTIZATION,
    "control": CALLS
    | _names(
        """If StatelessIf Case StatelessCase While StatelessWhile Loop Scan SequenceMap Switch RefSwitch Merge
        Enter RefEnter Exit NextIteration LoopCond NoOp Assert"""
    ),
    "data": STORES | ASSIGNMENTS | GENERATORS | CHECKPOINTING | SUMMARIES,
}
_CATEGORY_OF = {op: name for name, ops in _CATEGORIES.items() for op in ops}
CATEGORIES = (*_CATEGORIES, "other")
_TRAINING = re.compile(r"Grad(V\d)?$|Backprop|^(Resource)?(Sparse)?Apply[A-Z]")

# Attributes that change what an op computes, each with the values that are too ordinary to show.
_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("kernel_shape", "ksize", "axis", "axes", "perm", "equation", "mode", "direction"), ()),
    **dict.fromkeys(("hidden_size", "num_heads", "num_split", "block_size", "blocksize", "fused_ops"), ()),
    **dict.fromkeys(("activation", "activations", "squeeze_dims", "frame_name"), ()),
    **dict.fromkeys(("strides", "dilations", "group", "alpha", "beta"), (1,)),
    **dict.fromkeys(("pads", "transA", "transB", "transpose_a", "transpose_b", "adj_x", "adj_y"), (0,)),
    "padding": ("VALID",),
    "auto_pad": ("NOTSET",),
    "data_format": ("NHWC", "NDHWC"),
    "is_training": (0,),
}


_PLAIN_KINDS = ("int", "float", "bool", "string", "text")


class BodyPorts(NamedTuple):
    """For each input and output of a body, the owner's input or output that it stands for, or -1."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


def category(op: str) -> str:
    """One of `CATEGORIES`. A gradient goes with its op."""
    return _CATEGORY_OF.get(op) or _CATEGORY_OF.get(op.removesuffix("Grad"), "other")


def is_training(op: str) -> bool:
    """Whether it computes a gradient or applies one."""
    return bool(_TRAINING.search(op))


def telling_attributes(op: str, attributes: Mapping[str, Attribute]) -> list[tuple[str, Attribute]]:
    """Those worth a line in a picture. Of an op that is not listed here, any plain value may be."""
    unlisted = op not in _CATEGORY_OF and op not in PASS_THROUGH
    telling = []
    for name, attribute in attributes.items():
        values = attribute.items
        if name in _TELLING:
            if not all(value in _TELLING[name] for value in values):
                telling.append((name, attribute))
        elif unlisted and name[:1].islower() and any(values) and item_kind(attribute.kind) in _PLAIN_KINDS:
            telling.append((name, attribute))
    return telling


def is_call(op: str, attribute: str) -> bool:
    """Whether the op does nothing but run, once, the graph that `attribute` ("" for the op itself) names."""
    return not attribute or op in CALLS


def body_ports(op: str, attribute: str, owner_inputs: int, inputs: int, outputs: int) -> BodyPorts:
    """How a body with so many inputs and outputs is wired to its owner. An unknown op's is not."""
    if is_call(op, attribute):
        return BodyPorts(tuple(n if n < owner_inputs else -1 for n in range(inputs)), tuple(range(outputs)))
    if category(op) != "control":
        return BodyPorts((-1,) * inputs, (-1,) * outputs)
    # What the owner keeps for itself, such as a branch's condition, comes first.
    kept = 0 if op == "Loop" else max(owner_inputs - inputs, 0)
    # A Loop body's first output, and all of a While's `cond`, only say whether to go on.
    conditions = 1 if op == "Loop" else outputs if attribute == "cond" else 0
    return BodyPorts(
        tuple(n + kept if n + kept < owner_inputs else -1 for n in range(inputs)),
        tuple(max(n - conditions, -1) for n in range(outputs)),
    )
