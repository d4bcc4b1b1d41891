"""Shape rules of the layers that merge, reshape, recur, attend or encode."""

from collections.abc import Sequence

from graphdot.dialects.keras import costs
from graphdot.dialects.keras.calls import Call, Known, as_list, ranked, table
from graphdot.dialects.keras.info import AUGMENTATIONS
from graphdot.dialects.keras.operation_rules import joined, reshaped, same
from graphdot.dialects.keras.spatial_rules import Image
from graphdot.inference.size_rules import (
    Mismatch,
    Size,
    Sizes,
    Unknown,
    agreed,
    axis_in,
    broadcast,
    einsum,
    product,
    replaced,
    total,
)

# The projections of an attention layer, in the order of its inputs.
_ATTENDED = ("query", "value", "key")


def _check_width(size: Size, kernel: Known | None) -> None:
    # A quantized kernel may be packed.
    if kernel and kernel.shape and "float" in str(kernel.dtype) and size not in (None, kernel.shape[0]):
        raise Mismatch(f"the input has {size} features, and the kernel takes {kernel.shape[0]}")


def _dense(call: Call) -> Sequence[Known]:
    *others, width = call.shape()
    _check_width(width, call.weights.get("kernel"))
    return [Known((*others, call.option("units")))]


def _einsum_dense(call: Call) -> Sequence[Known]:
    equation, kernel = call.option("equation"), call.weights.get("kernel")
    if kernel and "float" in str(kernel.dtype):
        return [Known(einsum(equation, [call.shape(), ranked(kernel.shape)]))]
    # A quantized kernel may be packed.
    sizes = costs.einsum_kernel(equation, call.shape(), as_list(call.option("output_shape")))
    return [Known(einsum(equation, [call.shape(), sizes]))]


def _embedding(call: Call) -> Sequence[Known]:
    if call.option("reverse", False):
        return [Known((*call.shape()[:-1], call.option("input_dim")))]
    return [Known((*call.shape(), call.option("output_dim")))]


def _normalization(call: Call) -> Sequence[Known]:
    shape, axes = call.shape(), as_list(call.option("axis", -1))
    weight = call.weights.get("moving_mean") or call.weights.get("gamma")
    if weight and weight.shape and len(axes) == len(weight.shape) == 1:
        size = shape[axis_in(axes[0], len(shape))]
        agreed(
            (size, weight.shape[0]), f"the input has {size} channels, and the weights have {weight.shape[0]}"
        )
    return [Known(shape)]


def _operands(call: Call) -> list[Sizes | None]:
    return [known.shape for role, known in call.inputs if not role.startswith("mask")]


def _merging(call: Call) -> Sequence[Known]:
    """Keras lines up the axes after the batch from the right."""
    shapes = list(map(ranked, _operands(call)))
    batch = broadcast(*(shape[:1] for shape in shapes))
    return [Known((*batch, *broadcast(*(shape[1:] for shape in shapes))))]


def _concatenation(call: Call) -> Sequence[Known]:
    return [Known(joined(_operands(call), call.option("axis", -1)))]


def _dot(call: Call) -> Sequence[Known]:
    first, second = map(ranked, _operands(call))
    axes = as_list(call.option("axes"))
    one, other = axis_in(axes[0], len(first)), axis_in(axes[-1], len(second))
    agreed((first[one], second[other]), f"sizes {first[one]} and {second[other]} must be equal")
    shape = (*replaced(first, one), *replaced(second, other)[1:])
    return [Known(shape if len(shape) > 1 else (*shape, 1))]


def _batch(call: Call) -> Size:
    return (call.inputs[0][1].shape or (None,))[0]


def _count(call: Call) -> Size:
    """The elements of one sample."""
    shape = call.inputs[0][1].shape
    return None if shape is None else product(shape[1:])


def _reshape(call: Call) -> Sequence[Known]:
    return [Known((_batch(call), *reshaped(_count(call), call.option("target_shape"))))]


def _permute(call: Call) -> Sequence[Known]:
    order = call.option("dims")
    shape = call.shape(len(order) + 1)
    return [Known((shape[0], *(shape[axis] for axis in order)))]


def _repeat_vector(call: Call) -> Sequence[Known]:
    batch, width = call.shape(2)
    return [Known((batch, call.option("n"), width))]


def _sequence(call: Call, steps: Sizes, output: Sizes, states: Sequence[Sizes]) -> list[Known]:
    """`steps` has the batch and the time. The other shapes are without either."""
    batch = steps[1:] if call.option("time_major", False) else steps[:1]
    first = (*(steps if call.option("return_sequences", False) else batch), *output)
    returned = states if call.option("return_state", False) else ()
    return [Known(first), *(Known((*batch, *state)) for state in returned)]


def _states(cells: Sequence[tuple[str, int]]) -> list[Sizes]:
    return [(units,) for cell, units in cells for _ in range(2 if cell == "LSTMCell" else 1)]


def _recurrent(call: Call) -> Sequence[Known]:
    *steps, width = call.shape(3)
    cells = costs.cells(call.op, call.options)
    _check_width(width, call.weights.get("kernel"))
    states = _states(cells)
    return _sequence(call, tuple(steps), states[-1], states)


def _convolutional_lstm(call: Call) -> Sequence[Known]:
    image = Image(call, batch_axes=2)
    image.taking(-2)
    state = image.shaped(image.slid("kernel_size"), call.option("filters"))[2:]
    return _sequence(call, image.batch, state, [state, state])


def _bidirectional(call: Call) -> Sequence[Known]:
    backward = "backward_layer" if "backward_layer" in call.options else "layer"
    one, other = call.wrapped("layer", "forward/"), call.wrapped(backward, "backward/")
    (first, *states), (second, *more) = RULES[one.op](one), RULES[other.op](other)
    mode = call.option("merge_mode", None)
    if mode == "concat":
        first = Known(joined([first.shape, second.shape], -1))
    return [first, *([] if mode else [second]), *states, *more]


def _projected_attention(call: Call) -> Sequence[Known]:
    given = {role: known.shape for role, known in call.inputs if role in _ATTENDED}
    for role, shape in given.items():
        _check_width(shape[-1] if shape else None, call.weights.get(f"{role}/kernel"))
    query = ranked(given["query"])
    output = Known((*query[:-1], *as_list(call.option("output_shape", query[-1]))))
    if not call.option("return_attention_scores", False):
        return [output]
    heads = call.option("num_heads", None) or call.option("num_query_heads")
    value = given["value"]
    return [output, Known((query[0], heads, query[1], value[1]) if value and len(query) == 3 else None)]


def _attention(call: Call) -> Sequence[Known]:
    query, value, *_ = map(ranked, _operands(call))
    scores = [Known((*query[:-1], value[-2]))] if call.option("return_attention_scores", False) else []
    return [Known((*query[:-1], value[-1])), *scores]


def _lambda(call: Call) -> Sequence[Known]:
    """Keras takes its author's word for the shape."""
    stated = call.option("output_shape")
    if not isinstance(stated, list):
        raise Unknown
    return [Known((_batch(call), *stated), "")]


def _encoded(call: Call, shape: Sizes, depth: Size) -> Sequence[Known]:
    mode = call.option("output_mode", "int")
    if mode == "int":
        # The versions of Keras differ in the integers of a Discretization.
        return [Known(shape, "" if call.op == "Discretization" else "int64")]
    kept = shape if mode == "one_hot" and shape[-1:] != (1,) else shape[:-1]
    return [Known((*kept, depth), "float32")]


def _binned(call: Call) -> Sequence[Known]:
    bounds = call.option("bin_boundaries", None)
    depth = call.option("num_tokens", None) or (
        call.option("num_bins") if bounds is None else len(bounds) + 1
    )
    return _encoded(call, call.shape(), depth)


def _vocabulary(call: Call) -> Size:
    size: Size = call.option(
        "max_tokens" if call.option("pad_to_max_tokens", False) else "vocabulary_size", None
    )
    return size


def _lookup(call: Call) -> Sequence[Known]:
    if call.option("invert", False):
        return [Known(call.shape(), "string" if call.op == "StringLookup" else "int64")]
    return _encoded(call, call.shape(), _vocabulary(call))


def _text_vectorization(call: Call) -> Sequence[Known]:
    if call.option("output_mode") == "int":
        return [Known((_batch(call), call.option("output_sequence_length", None)), "int64")]
    return [Known((_batch(call), _vocabulary(call)), "float32")]


def _mel_spectrogram(call: Call) -> Sequence[Known]:
    *batch, samples = call.shape()
    frames = total((samples and samples // call.option("sequence_stride"), 1))
    return [Known((*batch, call.option("num_mel_bins"), frames))]


def _cell(call: Call) -> Sequence[Known]:
    """Its output, and then its states."""
    state = Known((call.shape(2)[0], call.option("units")))
    return [state] * (3 if call.op == "LSTMCell" else 2)


def _stacked_cells(call: Call) -> Sequence[Known]:
    batch, cells = call.shape(2)[0], costs.cells(call.op, call.options)
    return [Known((batch, *state)) for state in (_states(cells)[-1], *_states(cells))]


def _augmentation(call: Call) -> Sequence[Known]:
    """Images may come in a dict, with their labels and boxes."""
    given = [known for role, known in call.inputs if role.startswith("inputs")]
    return [Known(known.shape, known.dtype) for known in given] if len(given) > 1 else same(call)


def _most_boxes(call: Call) -> Sequence[Known]:
    """The keys of a dict are sorted, so the boxes and their labels are first."""
    outputs = list(_augmentation(call))
    for port, known in enumerate(outputs[:2] if len(outputs) > 2 else ()):
        outputs[port] = Known(replaced(ranked(known.shape), 1, call.option("max_number")), known.dtype)
    return outputs


RULES = table(
    {
        """Activation ReLU LeakyReLU PReLU ELU ThresholdedReLU Softmax RMSNormalization UnitNormalization
        Dropout SpatialDropout#D AlphaDropout GaussianDropout GaussianNoise ActivityRegularization Identity
        Layer Masking Rescaling Normalization AutoContrast Equalization Solarization AddLoss AddMetric
        ContrastLimitedAdaptiveHistogramEqualization LayerScale StochasticDepth""": same,
        AUGMENTATIONS: _augmentation,
        "MaxNumBoundingBoxes": _most_boxes,
        "BatchNormalization SyncBatchNormalization LayerNormalization GroupNormalization": _normalization,
        "Dense TernaryDense": _dense,
        "EinsumDense": _einsum_dense,
        "Embedding ReversibleEmbedding": _embedding,
        "Add Subtract Multiply Average Maximum Minimum CustomScaleLayer": _merging,
        "Concatenate": _concatenation,
        "Dot": _dot,
        "Flatten": lambda call: [Known((_batch(call), _count(call)))],
        "Reshape": _reshape,
        "Permute": _permute,
        "RepeatVector": _repeat_vector,
        "LSTM GRU SimpleRNN RNN CuDNNLSTM CuDNNGRU": _recurrent,
        "LSTMCell GRUCell SimpleRNNCell": _cell,
        "StackedRNNCells": _stacked_cells,
        "ConvLSTM#D": _convolutional_lstm,
        "Bidirectional": _bidirectional,
        "MultiHeadAttention GroupedQueryAttention GroupQueryAttention": _projected_attention,
        "Attention AdditiveAttention": _attention,
        "Lambda": _lambda,
        "TorchModuleWrapper": lambda call: [Known(tuple(call.option("output_shape")), "")],
        "CategoryEncoding Discretization Hashing HashedCrossing": _binned,
        "StringLookup IntegerLookup": _lookup,
        "TextVectorization": _text_vectorization,
        "MelSpectrogram": _mel_spectrogram,
    }
)
