"""The FLOPs of each op type, in any dialect. A multiply-add is two.

Where TensorFlow's profiler has a rule for an op, the rule here gives the same number.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from graphdot.ir.attributes import Attribute
from graphdot.ops import traits

Dims = tuple[int, ...]


class Application(NamedTuple):
    """A node's attributes, and the sizes of its data inputs and outputs: None where they are not known."""

    attributes: Mapping[str, Attribute]
    inputs: Sequence[Dims | None]
    outputs: Sequence[Dims | None]

    def input(self, slot: int = 0) -> Dims:
        return _known(self.inputs[slot])

    def output(self) -> Dims:
        return _known(self.outputs[0])

    def attribute(self, name: str, default: Any = None) -> Any:
        given = self.attributes.get(name)
        if (given is None and default is None) or (given and given.kind == "reference"):
            raise LookupError(name)
        return given.value if given else default

    @property
    def is_typed(self) -> bool:
        """Tells TensorFlow's `Sum`, `Max`, `Min` and `Conv` from the different ONNX ops of these names."""
        return "T" in self.attributes


Rule = Callable[[Application], int]


def flops(rule: Rule, application: Application) -> int | None:
    """None if a size or an attribute is missing, or is of a kind that the op cannot take."""
    try:
        count = rule(application)
    except (LookupError, TypeError, ValueError, ZeroDivisionError, AttributeError):
        return None
    return count if isinstance(count, int) and count >= 0 else None


def free(op: Application) -> int:
    """The rule of ops that only store, move or convert values."""
    return 0


def _known(dims: Dims | None) -> Dims:
    if dims is None:
        raise LookupError("a size is not known")
    return dims


def _per_output(count: int) -> Rule:
    return lambda op: count * math.prod(op.output())


def _per_input(count: int) -> Rule:
    return lambda op: count * math.prod(op.input())


def _reduction(per_input: int, per_output: int) -> Rule:
    return lambda op: max(per_input * math.prod(op.input()) + per_output * math.prod(op.output()), 0)


def _variadic(op: Application) -> int:
    return (len(op.inputs) - 1) * math.prod(op.output())


def _reduction_or_variadic(op: Application) -> int:
    return _reduction(1, -1)(op) if op.is_typed else _variadic(op)


def _product(op: Application) -> int:
    flags = ("transpose_a", "adj_x", "transA")
    transposed = any(op.attribute(name, 0) for name in flags)
    return 2 * math.prod(op.output()) * op.input()[-2 if transposed else -1]


def _einsum(op: Application) -> int:
    terms = op.attribute("equation").partition("->")[0].replace(" ", "").split(",")
    sizes: dict[str | int, int] = {}
    for slot, term in enumerate(terms):
        dims, (before, _, after) = op.input(slot), term.partition("...")
        # Broadcast dimensions line up from the right.
        labels: list[str | int] = [*before, *range(len(before) + len(after) - len(dims), 0), *after]
        for label, size in zip(labels, dims, strict=True):
            sizes[label] = max(sizes.get(label, 0), size)
    loops, results = math.prod(sizes.values()), math.prod(op.output())
    return (len(terms) - 1) * loops + (loops if loops > results else 0)


def _filters_first(slot: int) -> Rule:
    """The filter is out × in/groups × window."""
    return lambda op: 2 * math.prod(op.output()) * math.prod(op.input(slot)[1:])


def _filters_last(op: Application) -> int:
    """The filter is window × in/groups × out."""
    return 2 * math.prod(op.output()) * math.prod(op.input(1)[:-1])


def _window(op: Application) -> int:
    name = "ksize" if "ksize" in op.attributes else "kernel_shape"
    return int(math.prod(op.attribute(name))) * math.prod(op.output())


def _recurrent(pointwise: int) -> Rule:
    """Both products of every gate at every step, and `pointwise` operations for each hidden unit."""

    def rule(op: Application) -> int:
        weights, recurrence = op.input(1), op.input(2)
        per_step = 2 * (math.prod(weights) + math.prod(recurrence))
        return math.prod(op.input()[:2]) * (per_step + pointwise * recurrence[0] * recurrence[2])

    return rule


_BY_RULE: list[tuple[str, Rule]] = [
    (
        """MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 _FusedMatMul Gemm FusedGemm FusedMatMul
        MatMulInteger MatMulNBits QLinearMatMul DynamicQuantizeMatMul MatMulIntegerToFloat""",
        _product,
    ),
    ("Einsum", _einsum),
    ("Conv", lambda op: _filters_last(op) if op.is_typed else _filters_first(1)(op)),
    ("ConvInteger FusedConv DeformConv", _filters_first(1)),
    ("QLinearConv", _filters_first(3)),
    ("Conv2D Conv3D _FusedConv2D", _filters_last),
    ("DepthwiseConv2dNative", lambda op: 2 * math.prod(op.output()) * math.prod(op.input(1)[:2])),
    ("ConvTranspose", lambda op: 2 * math.prod(op.input()) * math.prod(op.input(1)[1:])),
    (
        "Conv2DBackpropInput Conv3DBackpropInputV2",
        lambda op: 2 * math.prod(op.input(2)) * math.prod(op.input(1)[:-1]),
    ),
    (
        "Conv2DBackpropFilter Conv3DBackpropFilterV2",
        lambda op: 2 * math.prod(op.input(2)) * math.prod(op.output()[:-1]),
    ),
    ("RNN", _recurrent(1)),
    ("GRU", _recurrent(8)),
    ("LSTM", _recurrent(9)),
    ("MaxPool MaxPool3D AvgPool AvgPool3D AveragePool", _window),
    ("Sum Max Min", _reduction_or_variadic),
    ("AddN", _variadic),
    ("Mean", lambda op: math.prod(op.input()) if op.is_typed else _variadic(op) + math.prod(op.output())),
    ("ReduceMean GlobalAveragePool CumSum Cumsum", _per_input(1)),
    (
        "Prod All Any ArgMax ArgMin BiasAddGrad GlobalMaxPool ReduceSum ReduceProd ReduceMax ReduceMin",
        _reduction(1, -1),
    ),
    ("ReduceL1 ReduceSumSquare", _reduction(2, -1)),
    ("ReduceL2", _per_input(2)),
    ("L2Loss", _reduction(3, -1)),
    ("Softmax LogSoftmax", _per_input(5)),
    ("Rsqrt SquaredDifference BatchNormalization", _per_output(2)),
    ("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", _per_output(2)),
    ("QuantizeLinear DequantizeLinear QuantizeV2 Dequantize", _per_output(2)),
    ("LpNormalization", _per_output(3)),
    ("RMSNormalization SimplifiedLayerNormalization DynamicQuantizeLinear", _per_output(4)),
    ("LayerNormalization InstanceNormalization GroupNormalization", _per_output(7)),
    ("SkipLayerNormalization", _per_output(8)),
    ("ReluGrad Relu6Grad IsNaN IsNan IsInf", _per_output(1)),
    ("AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp", lambda op: math.prod(op.input(1))),
    (
        """NoOp Assert Reshape Flatten Squeeze Unsqueeze ExpandDims Transpose Concat ConcatV2 Pack Unpack
        Split SplitV Tile Expand BroadcastTo Cast CastLike Bitcast Range ZerosLike OnesLike Pad PadV2
        MirrorPad DepthToSpace SpaceToDepth SpaceToBatchND BatchToSpaceND OneHot ResizeNearestNeighbor
        Reverse ReverseV2 Trilu IdentityN EnsureShape PreventGradient Dropout Switch RefSwitch Merge Exit
        NextIteration BroadcastGradientArgs ConcatOffset ShardedFilename StringJoin SequenceAt
        SequenceConstruct SequenceEmpty SequenceInsert SequenceLength SplitToSequence ConcatFromSequence
        LoopCond _SwitchN ScatterND TensorListReserve TensorListFromTensor TensorListGetItem TensorListSetItem
        TensorListStack TensorListLength TensorListPushBack TensorListPopBack EmptyTensorList""",
        free,
    ),
]
_MOVING = (
    traits.INPUTS
    | traits.OUTPUTS
    | traits.STORES
    | traits.INITIALIZATION
    | traits.PASS_THROUGH
    | traits.SHAPE_READERS
    | traits.GENERATORS
    | traits.SELECTIONS
    | traits.CHECKPOINTING
    | traits.SUMMARIES
)
RULES: dict[str, Rule] = {
    **dict.fromkeys(traits.ELEMENTWISE, _per_output(1)),
    **dict.fromkeys(_MOVING, free),
    **{op: rule for ops, rule in _BY_RULE for op in ops.split()},
}
