"""Sums, counts, normalizations and losses."""

from collections.abc import Sequence

from graphdot.dialects.keras.calls import Call, Known, ranked, table, typed
from graphdot.dialects.keras.operation_rules import RULES as COMMON
from graphdot.dialects.keras.operation_rules import same
from graphdot.inference.size_rules import axis_in, broadcast, product, replaced


def of_all_inputs(call: Call) -> Sequence[Known]:
    """Their shapes, broadcast together."""
    return [Known(broadcast(*(ranked(known.shape) for _, known in call.inputs)))]


def _complex(call: Call) -> Sequence[Known]:
    shape = broadcast(call.shape(), ranked(call.tensor(1, "imag").shape))
    return [Known(shape, "complex128" if call.inputs[0][1].dtype == "float64" else "complex64")]


def _crelu(call: Call) -> Sequence[Known]:
    shape = call.shape()
    axis = axis_in(call.option("axis", -1), len(shape))
    return [Known(replaced(shape, axis, product((shape[axis], 2))))]


def _fused_normalization(call: Call) -> Sequence[Known]:
    shape = call.shape()
    channels = shape[1 if call.option("data_format", "").startswith("NC") else -1]
    return [Known(shape), *[Known((channels,), "float32")] * 2]


def _segments(call: Call) -> Sequence[Known]:
    ids = ranked(call.tensor(1, "segment_ids").shape)
    return [Known((call.numbers(2, "num_segments", default=None), *call.shape()[len(ids) :]))]


def _bincount(call: Call) -> Sequence[Known]:
    least, most = (call.numbers(None, name, default=None) for name in ("minlength", "maxlength"))
    batch = call.shape()[:-1] if call.option("axis", 0) == -1 else ()
    weights = call.argument(None, "weights", default=Known(dtype=call.option("dtype", "int32")))
    return [Known((*batch, least if least == most else None), weights.dtype)]


def _approximate_top_k(call: Call) -> Sequence[Known]:
    shape = call.shape()
    count = call.option("k") if call.option("aggregate_to_topk", True) else None
    shape = replaced(shape, axis_in(call.option("reduction_dimension", -1), len(shape)), count)
    return [Known(shape), Known(shape, "int32")]


def _predictions(call: Call) -> Known:
    """A loss takes the labels first."""
    return call.tensor(0, "logits", "log_input", "output", "y_pred")


def _loss_of_each(call: Call) -> Sequence[Known]:
    return [Known(_predictions(call).shape, _predictions(call).dtype)]


def _loss_of_classes(call: Call) -> Sequence[Known]:
    scores = _predictions(call)
    shape = ranked(scores.shape)
    loss = Known(replaced(shape, axis_in(call.option("axis", -1), len(shape))), scores.dtype)
    # The op also gives the gradient.
    return [loss, Known(shape, scores.dtype)] if call.is_raw_op else [loss]


def _ctc_loss(call: Call) -> Sequence[Known]:
    scores = _predictions(call)
    return [Known((ranked(scores.shape)[call.option("logits_time_major", True)],), scores.dtype)]


RULES = table(
    {
        """clip_by_norm cumulative_logsumexp local_response_normalization LRN batch_normalization
        invert_permutation""": same,
        "add_n accumulate_n polyval betainc": of_all_inputs,
        "complex": _complex,
        "abs ComplexAbs": COMMON["Real"],
        "crelu": _crelu,
        "fused_batch_norm": _fused_normalization,
        "weighted_moments": COMMON["Moments"],
        "count_nonzero": lambda call: typed(COMMON["Sum"], call.option("dtype", "int64"))(call),
        "l2_loss global_norm compute_average_loss": lambda _: [Known(())],
        "zero_fraction": lambda _: [Known((), "float32")],
        "is_non_decreasing is_strictly_increasing": lambda _: [Known((), "bool")],
        "lbeta": lambda call: [Known(call.shape()[:-1])],
        "clip_by_global_norm": lambda call: [*(Known(each.shape) for each in call.tensors()), Known(())],
        """segment_max segment_mean segment_min segment_prod segment_sum unsorted_segment_max
        unsorted_segment_mean unsorted_segment_min unsorted_segment_prod unsorted_segment_sum
        unsorted_segment_sqrt_n""": _segments,
        "bincount": _bincount,
        "histogram_fixed_width": lambda call: [Known((call.numbers(2, "nbins", default=100),), "int32")],
        "histogram_fixed_width_bins": typed(same, "int32"),
        "confusion_matrix": lambda call: [
            Known((call.option("num_classes", None),) * 2, call.option("dtype", "int32"))
        ],
        "approx_top_k": _approximate_top_k,
        "in_top_k": lambda call: [Known(call.shape()[:1], "bool")],
        """sigmoid_cross_entropy_with_logits weighted_cross_entropy_with_logits log_poisson_loss
        backend.binary_crossentropy backend.binary_focal_crossentropy""": _loss_of_each,
        """softmax_cross_entropy_with_logits sparse_softmax_cross_entropy_with_logits categorical_crossentropy
        sparse_categorical_crossentropy categorical_focal_crossentropy hinge
        squared_hinge""": _loss_of_classes,
        "ctc_loss": _ctc_loss,
        "ctc_label_dense_to_sparse": same,
    }
)
