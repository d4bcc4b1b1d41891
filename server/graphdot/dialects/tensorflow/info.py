"""What each TensorFlow op is."""

import functools
import math
import re
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import per_input, per_output
from graphdot.dialects.kinds import OpRow, layer, op_table
from graphdot.dialects.tensorflow.signatures import op_names
from graphdot.ir.cost_rule import Application, free
from graphdot.ir.count import Count, largest
from graphdot.ir.op_info import OpInfo

_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("ksize", "axis", "axes", "equation", "mode", "direction", "num_split"), ()),
    **dict.fromkeys(("block_size", "fused_ops", "squeeze_dims", "frame_name"), ()),
    **dict.fromkeys(("strides", "dilations", "alpha", "beta"), (1,)),
    **dict.fromkeys(("transpose_a", "transpose_b", "adj_x", "adj_y", "is_training"), (0,)),
    "padding": ("VALID",),
    "data_format": ("NHWC", "NDHWC"),
}
_TRAINING = re.compile(r"Grad(V\d)?$|Backprop")
_UPDATE = re.compile(r"(Resource)?(Sparse)?Apply[A-Z]")

# A filter is window × in/groups × out, and a depthwise one is window × in × multiplier.
_FILTER_AXES = slice(None, -1)
_DEPTHWISE_AXES = slice(None, 2)
_INPUT_GRADIENT = formulas.transposed_convolution(_FILTER_AXES, data_slot=2)
_FLOW = OpInfo("control", cost=free)


def _filter_gradient(op: Application) -> Count:
    return 2 * math.prod(op.input(2)) * math.prod(op.output()[_FILTER_AXES])


def _resize_area(op: Application) -> Count:
    """A multiply-add for each element of the larger image."""
    return 2 * largest([math.prod(op.input()), math.prod(op.output())])


_ROWS: list[OpRow] = [
    # Layers
    ("Conv Conv2D Conv3D _FusedConv2D", layer(formulas.convolution(_FILTER_AXES))),
    ("DepthwiseConv2dNative", layer(formulas.convolution(_DEPTHWISE_AXES))),
    ("Conv2DBackpropInput", layer(_INPUT_GRADIENT)),
    ("Conv2DBackpropFilter", layer(_filter_gradient)),
    ("Conv3DBackpropInputV2", OpInfo(cost=_INPUT_GRADIENT)),
    ("Conv3DBackpropFilterV2", OpInfo(cost=_filter_gradient)),
    ("MatMul _FusedMatMul", layer(formulas.matrix_product("transpose_a"))),
    ("BatchMatMul BatchMatMulV2 BatchMatMulV3", layer(formulas.matrix_product("adj_x"))),
    ("Einsum", layer(formulas.einsum)),
    ("BlockLSTM LSTMBlockCell GRUBlockCell CudnnRNN CudnnRNNV3", layer(None)),
    # Activations and normalization
    ("Relu Relu6 LeakyRelu Elu Selu Sigmoid Tanh Softplus Softsign ClipByValue", kinds.ACTIVATION),
    ("Softmax LogSoftmax", kinds.SOFTMAX),
    ("ReluGrad Relu6Grad", OpInfo("activation", cost=per_output(1))),
    ("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", kinds.BATCH_NORMALIZATION),
    ("LRN", OpInfo("normalization")),
    # Pooling and reductions
    ("MaxPool MaxPool3D AvgPool AvgPool3D", OpInfo("pooling", cost=formulas.pooling("ksize"))),
    ("MaxPoolV2", OpInfo("pooling")),
    ("Sum Prod Max Min All Any", kinds.REDUCTION),
    ("Mean", OpInfo("pooling", cost=per_input(1))),
    ("ArgMax ArgMin", OpInfo("pooling", cost=formulas.reduction())),
    ("L2Loss", OpInfo(cost=formulas.reduction(3), is_foldable=True)),
    ("TopK TopKV2", kinds.TOP_K),
    # Arithmetic
    (
        """Add AddV2 BiasAdd Sub Mul Div RealDiv DivNoNan FloorDiv FloorMod Mod Pow Neg Abs Sign Sqrt Square
        Reciprocal Exp Log Log1p Erf Sin Cos Tan Floor Ceil Round Maximum Minimum Equal NotEqual Less
        LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalNot Select SelectV2""",
        kinds.ARITHMETIC,
    ),
    ("Rsqrt SquaredDifference", replace(kinds.ARITHMETIC, cost=per_output(2))),
    ("AddN", replace(kinds.ARITHMETIC, cost=formulas.variadic())),
    ("Where", replace(kinds.ARITHMETIC, is_elementwise=False, sizing="values")),
    ("BiasAddGrad", OpInfo("arithmetic", cost=formulas.reduction())),
    ("IsNan IsInf", OpInfo(cost=per_output(1))),
    ("Cumsum", OpInfo(cost=per_input(1))),
    ("QuantizeV2 Dequantize", kinds.QUANTIZATION),
    (
        """Requantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV4 FakeQuantWithMinMaxArgs
        FakeQuantWithMinMaxVars""",
        OpInfo("quantization", is_foldable=True),
    ),
    # Shapes
    ("Shape ShapeN Size Rank", kinds.SHAPE_READER),
    ("Reshape Squeeze ExpandDims Transpose", kinds.RESHAPE),
    # OpenCV adds it to the text graphs that it reads.
    ("Flatten", kinds.RESHAPE),
    ("Concat ConcatV2 Split SplitV Tile", kinds.CONCATENATION),
    ("Gather GatherV2 GatherNd ResourceGather Slice StridedSlice", kinds.SELECTION),
    (
        "Pack Unpack BroadcastTo Cast Bitcast ZerosLike OnesLike BroadcastGradientArgs ConcatOffset",
        kinds.REARRANGEMENT,
    ),
    ("Range", kinds.RANGE),
    ("Pad PadV2", kinds.PADDING),
    ("MirrorPad DepthToSpace SpaceToDepth OneHot ResizeNearestNeighbor", kinds.PLACEMENT),
    ("SpaceToBatchND BatchToSpaceND", replace(kinds.PLACEMENT, sizing="values")),
    ("ResizeBilinear", OpInfo("shape", cost=formulas.interpolation(2))),
    ("ResizeBicubic", OpInfo("shape", cost=formulas.interpolation(4))),
    ("ResizeArea", OpInfo("shape", cost=_resize_area)),
    (
        """Unique DynamicPartition CropAndResize NonMaxSuppression NonMaxSuppressionV3 NonMaxSuppressionV4
        NonMaxSuppressionV5""",
        kinds.SEARCH,
    ),
    # Data
    (
        "Placeholder PlaceholderV2 PlaceholderWithDefault _Arg _DeviceArg",
        OpInfo(cost=free, is_input=True, sizing="batch"),
    ),
    ("_Retval _DeviceRetval", OpInfo(cost=free, is_output=True)),
    (
        """IteratorGetNext IteratorGetNextSync IteratorGetNextAsOptional QueueDequeue QueueDequeueV2
        QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2""",
        OpInfo(sizing="batch"),
    ),
    ("Const HostConst", kinds.LITERAL),
    (
        """Fill RandomUniform RandomStandardNormal TruncatedNormal StatelessRandomUniformV2
        StatelessRandomNormalV2 StatelessTruncatedNormalV2""",
        kinds.GENERATOR,
    ),
    ("Variable VariableV2 VarHandleOp", OpInfo("data", cost=free, is_variable=True)),
    ("ReadVariableOp", replace(kinds.PASS_THROUGH, reads_variable=True)),
    ("Assign AssignVariableOp", OpInfo("data", cost=free, assigns=True, initializes=True)),
    (
        "AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp",
        OpInfo("data", cost=per_input(1, slot=1), assigns=True),
    ),
    ("IsVariableInitialized VarIsInitializedOp", OpInfo(cost=free, initializes=True)),
    (
        "Save SaveV2 SaveSlices Restore RestoreV2 RestoreSlice MergeV2Checkpoints",
        OpInfo("data", cost=free, is_bookkeeping=True),
    ),
    (
        """ScalarSummary HistogramSummary ImageSummary AudioSummary AudioSummaryV2 TensorSummary
        TensorSummaryV2 MergeSummary WriteSummary WriteScalarSummary WriteHistogramSummary
        WriteImageSummary""",
        OpInfo("data", cost=free, is_bookkeeping=True, summarizes=True),
    ),
    ("Identity StopGradient Snapshot DisableCopyOnRead", kinds.PASS_THROUGH),
    (
        """Reverse ReverseV2 IdentityN EnsureShape PreventGradient ShardedFilename StringJoin _SwitchN
        TensorListReserve TensorListFromTensor TensorListGetItem TensorListSetItem TensorListStack
        TensorListLength TensorListPushBack TensorListPopBack EmptyTensorList""",
        kinds.MOVE,
    ),
    # Control
    ("PartitionedCall StatefulPartitionedCall TPUPartitionedCall", kinds.CALL),
    ("If StatelessIf Case StatelessCase", kinds.BRANCH),
    ("While StatelessWhile", replace(kinds.LOOP, conditions={"cond": 1}, carries_all_inputs=True)),
    ("Enter RefEnter", replace(kinds.PASS_THROUGH, category="control", loop_depth_change=1)),
    ("Exit RefExit", replace(_FLOW, loop_depth_change=-1)),
    ("Switch RefSwitch Merge NextIteration LoopCond Assert", _FLOW),
    ("NoOp", replace(_FLOW, is_barrier=True)),
]
_TABLE = op_table(_ROWS, _TELLING)
_UNKNOWN = OpInfo(telling=_TELLING)


@functools.lru_cache(maxsize=4096)
def op_info(op: str) -> OpInfo:
    """Gradients, optimizers' updates and tables are too many to list, and are told by their names."""
    info = _TABLE.get(op, _UNKNOWN)
    is_gradient = bool(_TRAINING.search(op))
    is_update = bool(_UPDATE.match(op))
    is_table = "HashTable" in op
    # A function may have any name.
    if not (is_gradient or is_update or is_table) or op not in op_names():
        return info
    return replace(
        info,
        # A gradient goes with its op.
        category=_TABLE.get(op.removesuffix("Grad"), info).category,
        is_training=is_gradient or is_update,
        applies_gradient=is_update,
        is_table=is_table,
    )
