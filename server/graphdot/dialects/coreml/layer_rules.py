"""The shapes of a neural network's layers.

The older ones count their axes from the end: channels, height and width, with a sequence and a batch before.
"""

from collections.abc import Sequence
from typing import Any

from graphdot.dialects.coreml import geometry
from graphdot.dialects.coreml.calls import Call, Rule
from graphdot.dialects.coreml.geometry import Window
from graphdot.dialects.coreml.program_rules import same
from graphdot.inference import size_rules
from graphdot.inference.size_rules import Mismatch, Sizes, Unknown, agreed, broadcast, inserted, product

_AXES = {"C": -3, "H": -2, "W": -1}
_SIDES = ("Depth", "Height", "Width")
_EDGES = ("Front", "Back", "Top", "Bottom", "Left", "Right")


def _whole(numbers: Sequence[Any]) -> list[Any]:
    """Sizes that layers compute are floats."""
    return [None if number is None else int(number) for number in numbers]


def _given(call: Call, slot: int, name: str) -> list[Any]:
    """An input takes the place of the parameter."""
    return _whole(call.sizes(slot)) if call.has(slot) else call.sizes(name, ())


def _window(call: Call, taps: Sizes) -> Window:
    padding, pads = call.option("padding", "valid"), call.numbers("paddingAmounts", [0] * 4)
    if padding == "includeLastPixel":
        pads = [pads[0], pads[0], pads[1], pads[1]]
    strides, dilations = call.numbers("stride", (1, 1)), call.numbers("dilationFactor", (1, 1))
    return Window(taps, strides, dilations, None if padding == "same" else pads)


def _convolution(call: Call) -> list[Sizes]:
    (*outer, channels, height, width), taken = call.shape(), call.option("kernelChannels")
    window = _window(call, call.shape(1)[2:] if call.has(1) else tuple(call.numbers("kernelSize", (3, 3))))
    if call.has(1):
        return [(*outer, call.shape(1)[0], *window.places((height, width)))]
    if call.option("isDeconvolution"):
        geometry.check_channels(channels, taken)
        sizes = call.sizes("outputShape", window._replace(dilations=(1, 1)).spread((height, width)))
        return [(*outer, call.option("outputChannels"), *sizes)]
    geometry.check_channels(channels, taken * (call.option("nGroups") or 1))
    return [(*outer, call.option("outputChannels"), *window.places((height, width)))]


def _pooling(call: Call) -> list[Sizes]:
    shape = call.shape()
    if call.option("globalPooling"):
        return [(*shape[:-2], 1, 1)]
    window = _window(call, tuple(call.numbers("kernelSize", (3, 3))))
    rounds_up = call.option("padding", "valid") == "includeLastPixel"
    return [(*shape[:-2], *window.places(shape[-2:], rounds_up=rounds_up))]


def _window_3d(call: Call) -> Window:
    padding = call.option("paddingType")
    pads = [call.option(f"customPadding{edge}") * (padding == "CUSTOM") for edge in _EDGES]
    taps, strides, dilations = (
        [call.option(name + side, 1) or 1 for side in _SIDES] for name in ("kernel", "stride", "dilation")
    )
    return Window(taps, strides, dilations, None if padding == "SAME" else pads)


def _convolution_3d(call: Call) -> list[Sizes]:
    shape, window = call.shape(), _window_3d(call)
    geometry.check_channels(shape[-4], call.option("inputChannels"))
    if call.option("isDeconvolution"):
        sizes = tuple(call.sizes("outputShape", window.spread(shape[-3:]))[-3:])
    else:
        sizes = window.places(shape[-3:])
    return [(*shape[:-4], call.option("outputChannels"), *sizes)]


def _inner_product(call: Call) -> list[Sizes]:
    shape, made, taken = call.shape(), call.option("outputChannels"), call.option("inputChannels")
    given = product(shape[-3:]) if len(shape) > 3 else shape[-1]
    agreed((given, taken), f"the input has {given} features, and the weight takes {taken}")
    return [(*shape[:-3], made, 1, 1) if len(shape) > 3 else (*shape[:-1], made)]


def _batched_product(call: Call) -> list[Sizes]:
    if call.has(1):
        flags = call.option("transposeA"), call.option("transposeB")
        a, b = call.shape(0), call.shape(1)
        return [size_rules.matrix_product(a, b, *flags) or (1,)]
    weight = call.option("weightMatrixFirstDimension"), call.option("weightMatrixSecondDimension")
    return [size_rules.matrix_product(call.shape(), weight, False, False)]


def _recurrent(directions: int) -> Rule:
    def rule(call: Call) -> list[Sizes]:
        (steps, batch, features, *_), units = call.shape(), call.option("outputVectorSize")
        taken = call.option("inputVectorSize")
        agreed((features, taken), f"the input has {features} features, and the weight takes {taken}")
        steps = steps if call.option("sequenceOutput", False) else 1
        return [(steps, batch, directions * units, 1, 1), *[(1, batch, units, 1, 1)] * 4]

    return rule


def _batchnorm(call: Call) -> list[Sizes]:
    if len(call.shape()) >= 3:
        geometry.check_channels(call.shape()[-3], call.option("channels"))
    return [call.shape()]


def _reduction(call: Call) -> list[Sizes]:
    axes = range(len(call.shape())) if call.option("reduceAll") else call.numbers("axes")
    return [geometry.reduced(call.shape(), axes, call.option("keepDims")) or (1,)]


def _arg_reduction(call: Call) -> list[Sizes]:
    return [geometry.reduced(call.shape(), [call.option("axis")], not call.option("removeDim")) or (1,)]


def _reshape(call: Call) -> list[Sizes]:
    shape, wanted = call.shape(), call.numbers("targetShape")
    if len(wanted) == 3:
        return [(*shape[:-3], *geometry.reshaped(shape[-3:], wanted))]
    steps, *rest = geometry.reshaped((shape[0], *shape[-3:]), wanted)
    return [(steps, shape[1], *rest)]


def _permute(call: Call) -> list[Sizes]:
    steps, batch, *rest = call.shape()
    steps, *rest = geometry.transposed((steps, *rest), call.numbers("axis", range(4)))
    return [(steps, batch, *rest)]


def one_slice(call: Call) -> slice:
    return slice(call.option("startIndex"), call.option("endIndex"), call.option("stride") or 1)


def _slice(call: Call) -> list[Sizes]:
    axis, part = _AXES[call.option("axis")[0]], one_slice(call)
    return [geometry.resized(call.shape(), axis, *geometry.sliced((call.shape()[axis],), [part]))]


def static_slices(call: Call) -> list[slice | int | None]:
    """Further inputs, in this order, take the place of the parameters."""
    names = ("beginIds", "endIds", "strides", "beginMasks", "endMasks", "squeezeMasks")
    # A parameter may have five numbers, whatever the rank.
    rank = len(call.shape())
    begins, ends, *others = (_given(call, slot, name)[:rank] for slot, name in enumerate(names, 1))
    if any(None in each for each in others):
        raise Unknown
    return geometry.slices(begins, ends, *others)


def _crop(call: Call) -> list[Sizes]:
    if call.has(1):
        return [(*call.shape()[:-2], *call.shape(1)[-2:])]
    return [geometry.padded(call.shape(), call.numbers("cropAmounts", ()), -1)]


def _constant_pad(call: Call) -> list[Sizes]:
    shape, amounts = call.shape(), _given(call, 1, "padAmounts")
    if not call.option("padToGivenOutputSizeMode"):
        return [geometry.padded(shape, amounts)]
    rows = zip(shape, amounts[::2], amounts[1::2], strict=True)
    return [tuple(None if size is None or None in wanted else max([size, *wanted]) for size, *wanted in rows)]


def _reorganize(call: Call) -> list[Sizes]:
    move = geometry.to_depth if call.option("mode") == "SPACE_TO_DEPTH" else geometry.to_space
    return [move(call.shape(), call.option("blockSize"))]


def _upsample(call: Call) -> list[Sizes]:
    factors = call.numbers("fractionalScalingFactor", call.numbers("scalingFactor", (1, 1)))
    return [geometry.scaled(call.shape(), factors)]


def _crop_resize(call: Call) -> list[Sizes]:
    (*_, batch, depth, _, _), regions = call.shape(), call.shape(1)
    if regions[2] is None:
        raise Unknown
    return [(regions[0], batch if regions[2] == 4 else 1, depth, *call.numbers("targetSize", (1, 1)))]


def _squeeze(call: Call) -> list[Sizes]:
    return [
        geometry.squeezed(call.shape(), None if call.option("squeezeAll") else call.numbers("axes")) or (1,)
    ]


def _split(call: Call) -> list[Sizes]:
    shape, axis, sizes = call.shape(), call.option("axis"), call.sizes("splitSizes", ())
    whole = shape[axis]
    if not sizes and whole and whole % call.outputs:
        raise Unknown
    return geometry.split(shape, axis, sizes, call.outputs)


def range_bounds(call: Call) -> list[Any]:
    """The start, the end and the step."""
    named = {1: "startValue", 0: "endValue", 2: "stepSizeValue"}
    return [call.sizes(slot if call.has(slot) else name)[0] for slot, name in named.items()]


def _suppression(call: Call) -> list[Sizes]:
    (batch, _, _), (_, _, classes) = call.shape(), call.shape(1)
    (most,) = _given(call, 4, "maxBoxes")
    return [(batch, most, 4), (batch, most, classes), (batch, most), (batch,)]


def _embedding(call: Call) -> list[Sizes]:
    if product(call.shape()[-3:]) not in (1, None):
        raise Mismatch("its last three sizes must be 1")
    return [(*call.shape()[:-3], call.option("outputChannels"), 1, 1)]


def _concat(call: Call) -> list[Sizes]:
    return [size_rules.concatenated(call.shapes(), -5 if call.option("sequenceConcat") else -3)]


def _sliding_windows(call: Call) -> list[Sizes]:
    return [geometry.windows(call.shape(), *map(call.option, ("axis", "windowSize", "step")))]


def _reduce(call: Call) -> list[Sizes]:
    return [geometry.reduced(call.shape(), [_AXES[letter] for letter in call.option("axis")], True)]


def _top_k(call: Call) -> list[Sizes]:
    return [geometry.resized(call.shape(), call.option("axis"), *_given(call, 1, "K"))] * 2


def _one_hot(call: Call) -> list[Sizes]:
    return [inserted(call.shape(), call.option("axis"), *_given(call, 1, "oneHotVectorSize"))]


_SAME = """activation softmax softmaxND layerNormalization mvn l2normalize lrn scale bias copy cumSum argSort
    reverse reverseSeq scatter scatterND scatterAlongAxis matrixBandPart lowerTriangular upperTriangular
    fillLike randomNormalLike randomUniformLike randomBernoulliLike"""
_RANDOM = ("randomNormal", "randomUniform", "randomBernoulli")
_REDUCTIONS = ("Sum", "Prod", "Max", "Min", "Mean", "L1", "L2", "LogSum", "LogSumExp", "SumSquare")
RULES: dict[str, Rule] = {
    **dict.fromkeys(_SAME.split(), same),
    **{f"reduce{name}": _reduction for name in _REDUCTIONS},
    **{f"{name}Static": lambda call: [tuple(call.numbers("outputShape"))] for name in _RANDOM},
    **{f"{name}Dynamic": lambda call: [tuple(_whole(call.sizes(0)))] for name in (*_RANDOM, "fill")},
    **dict.fromkeys(("argMax", "argMin"), _arg_reduction),
    **dict.fromkeys(("uniDirectionalLSTM", "gru", "simpleRecurrent"), _recurrent(1)),
    **dict.fromkeys(("loadConstant", "loadConstantND"), lambda call: [tuple(call.numbers("shape"))]),
    **dict.fromkeys(
        ("rangeStatic", "rangeDynamic"), lambda call: [geometry.range_length(*range_bounds(call))]
    ),
    **dict.fromkeys(
        ("reshapeStatic", "reshapeDynamic", "rankPreservingReshape"),
        lambda call: [geometry.reshaped(call.inputs[0].shape, _given(call, 1, "targetShape"))],
    ),
    **dict.fromkeys(
        ("broadcastToStatic", "broadcastToDynamic"),
        lambda call: [broadcast(call.shape(), tuple(_given(call, 1, "targetShape")))],
    ),
    **dict.fromkeys(
        ("sliceStatic", "sliceDynamic"),
        lambda call: [geometry.sliced(call.shape(), static_slices(call)) or (1,)],
    ),
    "NonMaximumSuppression": _suppression,
    "batchedMatmul": _batched_product,
    "batchnorm": _batchnorm,
    "biDirectionalLSTM": _recurrent(2),
    "broadcastToLike": lambda call: [broadcast(*call.shapes())],
    "categoricalDistribution": lambda call: [(*call.shape()[:-1], call.option("numSamples"))],
    "concat": _concat,
    "concatND": lambda call: [size_rules.concatenated(call.shapes(), call.option("axis"))],
    "constantPad": _constant_pad,
    "convolution": _convolution,
    "convolution3d": _convolution_3d,
    "crop": _crop,
    "cropResize": _crop_resize,
    "dot": lambda call: [geometry.resized(broadcast(*call.shapes()), -3, 1)],
    "embedding": _embedding,
    "embeddingND": lambda call: [(*call.shape()[:-1], call.option("embeddingSize"))],
    "expandDims": lambda call: [geometry.expanded(call.shape(), call.numbers("axes"))],
    "fillStatic": lambda call: [tuple(call.numbers("targetShape"))],
    "flatten": lambda call: [(*call.shape()[:-3], product(call.shape()[-3:]), 1, 1)],
    "flattenTo2D": lambda call: [geometry.flattened(call.shape(), call.option("axis"))],
    "gather": lambda call: [geometry.resized(call.shape(), call.option("axis"), *call.shape(1))],
    "gatherAlongAxis": lambda call: [call.shape(1)],
    "gatherND": lambda call: [geometry.gathered_nd(call.shape(), call.shape(1), 0) or (1,)],
    "getShape": lambda call: [(len(call.shape()),)],
    "globalPooling3d": lambda call: [(*call.shape()[:-3], 1, 1, 1)],
    "innerProduct": _inner_product,
    "oneHot": _one_hot,
    "padding": lambda call: [geometry.padded(call.shape(), call.numbers("paddingAmounts", ()))],
    "permute": _permute,
    "pooling": _pooling,
    "pooling3d": lambda call: [(*call.shape()[:-3], *_window_3d(call).places(call.shape()[-3:]))],
    "reduce": _reduce,
    "reorganizeData": _reorganize,
    "reshape": _reshape,
    "reshapeLike": lambda call: [geometry.reshaped(call.inputs[0].shape, call.shape(1))],
    "resizeBilinear": lambda call: [(*call.shape()[:-2], *call.numbers("targetSize", (1, 1)))],
    "sequenceRepeat": lambda call: [
        geometry.tiled(call.shape(), (call.option("nRepetitions") or 1, 1, 1, 1, 1))
    ],
    "slice": _slice,
    "sliceBySize": lambda call: [geometry.resized(call.shape(), call.option("axis"), call.option("size"))],
    "slidingWindows": _sliding_windows,
    "split": lambda call: geometry.split(call.shape(), -3, (), call.outputs),
    "splitND": _split,
    "squeeze": _squeeze,
    "stack": lambda call: [geometry.stacked(call.shapes(), call.option("axis"))],
    "tile": lambda call: [geometry.tiled(call.shape(), _given(call, 1, "reps"))],
    "topK": _top_k,
    "transpose": lambda call: [geometry.transposed(call.shape(), call.numbers("axes"))],
    "upsample": _upsample,
    "whereNonZero": lambda call: [(None, len(call.shape()))],
}
