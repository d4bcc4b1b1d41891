"""Making, gathering, scattering and rearranging."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from graphdot.dialects.keras.calls import (
    Call,
    Known,
    Rule,
    as_list,
    as_tensor,
    literal_dtype,
    ranked,
    table,
    typed,
)
from graphdot.dialects.keras.operation_rules import MOST_PARTS, same, split_into
from graphdot.dialects.keras.operation_rules import RULES as COMMON
from graphdot.inference.size_rules import (
    Sizes,
    agreed,
    batch_to_space,
    broadcast,
    inserted,
    product,
    space_to_batch,
)
from graphdot.ir.types import dtype_bits


def _wanted(call: Call) -> Sizes:
    """The shape that the first argument spells."""
    return tuple(as_list(call.numbers(0)))


def _made(call: Call) -> Sequence[Known]:
    return [Known(_wanted(call), call.option("dtype", "float32"))]


def _drawn_for(name: str) -> Rule:
    """A sample of each distribution whose parameter is in this argument."""
    return lambda call: [
        Known((*_wanted(call), *ranked(call.tensor(1, name).shape)), call.option("dtype", "float32"))
    ]


def _fill(call: Call) -> Sequence[Known]:
    value = call.tensor(1, "value")
    return [Known(_wanted(call), value.dtype or literal_dtype(value.values))]


def _range(call: Call) -> Sequence[Known]:
    first, second = call.tensor(), call.argument(1, "limit", default=None)
    start, limit = (0, first.values) if second is None else (first.values, as_tensor(second).values)
    delta = call.numbers(2, "delta", default=1)
    count = None if None in (start, limit, delta) else max(math.ceil((limit - start) / delta), 0)
    usual = "float32" if float in map(type, (start, limit, delta)) else call.inputs[0][1].dtype
    return [Known((count,), call.option("dtype", usual))]


def _eye(call: Call) -> Sequence[Known]:
    rows = call.numbers(0)
    shape = (
        *call.numbers(None, "batch_shape", default=[]),
        rows,
        call.numbers(1, "num_columns", default=rows),
    )
    return [Known(shape, call.option("dtype", "float32"))]


def _linspace(call: Call) -> Sequence[Known]:
    ends = broadcast(call.shape(), ranked(call.tensor(1, "stop").shape))
    return [Known(inserted(ends, call.option("axis", 0), call.numbers(2, "num")))]


def _gather_nd(call: Call) -> Sequence[Known]:
    *places, depth = ranked(call.tensor(1, "indices").shape)
    return [Known((*places, *call.shape()[depth + call.option("batch_dims", 0) :]))]


def _embedding_lookup(call: Call) -> Sequence[Known]:
    return [Known((*ranked(call.tensor(1, "ids").shape), *call.shape()[1:]))]


def _boolean_mask(call: Call) -> Sequence[Known]:
    shape, axis, mask = call.shape(), call.option("axis", 0), ranked(call.tensor(1, "mask").shape)
    return [Known((*shape[:axis], None, *shape[axis + len(mask) :]))]


def _where(call: Call) -> Sequence[Known]:
    """Of a condition alone, it gives the places at which that holds."""
    if call.argument(1, "x", default=None) is None:
        return [Known((None, len(call.shape())), "int64")]
    chosen = call.tensor(1, "x")
    # The first version takes a vector for the rows of a matrix, and broadcasts nothing.
    is_first = call.option("function") in ("Select", "compat.v1.where")
    return [Known(chosen.shape, chosen.dtype or call.option("T", ""))] if is_first else COMMON["Where"](call)


def _ensure_shape(call: Call) -> Sequence[Known]:
    wanted = call.option("shape")
    pairs = zip(call.shape(len(wanted)), wanted, strict=True)
    return [Known(tuple(agreed(pair, f"the size {pair[0]} is not {pair[1]}") for pair in pairs))]


def _bitcast(call: Call) -> Sequence[Known]:
    shape, dtype = call.shape(), call.option("type")
    before, after = dtype_bits(call.tensor().dtype), dtype_bits(dtype)
    if not (before and after):
        return [Known(None, dtype)]
    return [
        Known(shape[:-1] if before < after else (*shape, before // after) if before > after else shape, dtype)
    ]


def _space_to_batch(call: Call) -> Sequence[Known]:
    amounts = list(chain(*call.numbers(2, "paddings")))
    return [Known(space_to_batch(call.shape(), call.numbers(1, "block_shape"), amounts))]


def _batch_to_space(call: Call) -> Sequence[Known]:
    crops = list(chain(*call.numbers(2, "crops")))
    return [Known(batch_to_space(call.shape(), call.numbers(1, "block_shape"), crops))]


def _partition(call: Call) -> Sequence[Known]:
    rest = call.shape()[len(ranked(call.tensor(1, "partitions").shape)) :]
    return [Known((None, *rest))] * min(int(call.option("num_partitions")), MOST_PARTS)


def _stitch(call: Call) -> Sequence[Known]:
    places, data = call.inputs[0][1], call.inputs[-1][1]
    return [Known((None, *ranked(data.shape)[len(ranked(places.shape)) :]), data.dtype)]


def _unique(call: Call) -> Sequence[Known]:
    index = call.option("out_idx", "int32")
    return [Known((None,)), Known(call.shape(1), index), Known((None,), index)]


def _broadcast_sizes(call: Call) -> Sequence[Known]:
    sizes = broadcast(_wanted(call), tuple(call.numbers(1, "shape_y")))
    return [Known((len(sizes),), values=list(sizes))]


def _size(call: Call) -> Sequence[Known]:
    shape = call.tensor().shape
    return [Known((), call.option("out_type", "int32"), None if shape is None else product(shape))]


def _categorical(call: Call) -> Sequence[Known]:
    dtype = call.option("dtype", call.option("output_dtype", "int64"))
    return [Known((call.shape(2)[0], call.numbers(1, "num_samples")), dtype)]


def _candidates(call: Call) -> Sequence[Known]:
    """The classes that are drawn, and how often the true and the drawn ones are expected."""
    drawn = (call.option("num_sampled"),)
    return [Known(drawn, "int64"), Known(call.shape(2), "float32"), Known(drawn, "float32")]


def _flattened_batch(call: Call) -> Sequence[Known]:
    batch, *others = call.shape()
    return [Known((batch, product(others)))]


def _sorted_search(call: Call) -> Sequence[Known]:
    return [Known(call.tensor(1, "values").shape, call.option("out_type", "int32"))]


RULES = table(
    {
        """reverse_sequence shuffle RandomShuffle tensor_scatter_nd_add tensor_scatter_nd_sub
        tensor_scatter_nd_max tensor_scatter_nd_min tensor_scatter_nd_update TensorScatterAdd TensorScatterSub
        TensorScatterMax TensorScatterMin TensorScatterUpdate""": same,
        "cast_to_floatx": typed(same, "float32"),
        """zeros ones Empty normal uniform truncated_normal stateless_normal stateless_uniform
        stateless_truncated_normal random_bernoulli RandomStandardNormal RandomUniform StatelessRandomNormal
        StatelessRandomUniform""": _made,
        "gamma stateless_gamma RandomGamma": _drawn_for("alpha"),
        "random.poisson RandomPoisson": _drawn_for("lam"),
        "categorical stateless_categorical Multinomial StatelessMultinomial": _categorical,
        """uniform_candidate_sampler log_uniform_candidate_sampler learned_unigram_candidate_sampler
        fixed_unigram_candidate_sampler""": _candidates,
        "fill": _fill,
        "range": _range,
        "eye": _eye,
        "linspace": _linspace,
        "rank": lambda call: [Known((), "int32", len(shape) if (shape := call.tensor().shape) else None)],
        "size": _size,
        "shape_n": lambda call: [COMMON["Shape"](replace(call, inputs=[each]))[0] for each in call.inputs],
        "broadcast_dynamic_shape BroadcastArgs": _broadcast_sizes,
        "identity_n": lambda call: [Known(known.shape, known.dtype) for _, known in call.inputs],
        "ensure_shape": _ensure_shape,
        "bitcast": _bitcast,
        "batch_flatten": _flattened_batch,
        "gather_nd": _gather_nd,
        "embedding_lookup": _embedding_lookup,
        "boolean_mask": _boolean_mask,
        "where Select": _where,
        "scatter_nd": lambda call: [
            Known(tuple(call.numbers(2, "shape")), call.tensor(1, "updates").dtype or "")
        ],
        "sequence_mask": lambda call: [
            Known((*call.shape(), call.numbers(1, "maxlen", default=None)), call.option("dtype", "bool"))
        ],
        "searchsorted LowerBound UpperBound": _sorted_search,
        "unique": lambda call: _unique(call)[:2],
        "unique_with_counts": _unique,
        "unravel_index": lambda call: [Known((len(call.numbers(1, "dims")), *call.shape()))],
        "space_to_batch_nd": _space_to_batch,
        "batch_to_space_nd": _batch_to_space,
        "dynamic_partition": _partition,
        "dynamic_stitch": _stitch,
        "SplitV": lambda call: split_into(call.shape(), call.numbers(2), call.numbers(1)),
    }
)
