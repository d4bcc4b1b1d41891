"""Finds a layer's shape rule, and gives its results their dtypes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from graphdot.dialects.keras import (
    algebra_rules,
    array_rules,
    catalogue,
    image_rules,
    layer_rules,
    operation_rules,
    signal_rules,
    spatial_rules,
)
from graphdot.dialects.keras.calls import Call, Known, Rule, literal_dtype
from graphdot.dialects.keras.info import op_info
from graphdot.dialects.keras.members import Layer
from graphdot.dialects.keras.options import DATA_TYPES, DISTRIBUTED
from graphdot.inference.size_rules import NO_RESULT, Mismatch, Unknown, product
from graphdot.limits import MAX_NESTING

_LAYER_RULES = layer_rules.RULES | spatial_rules.RULES
# TensorFlow's functions of these names take other arguments, or give other results.
_KERAS_3_RULES = image_rules.RULES | signal_rules.RULES | algebra_rules.RULES | array_rules.RULES
_WITH_TWO_RESULTS = "FFT FFT2 IFFT2 RFFT STFT Eig Eigh LuFactor Qr Slogdet Histogram CTCDecode"
# With integers for an input, these give floats. The other layers keep them.
_FLOAT_CATEGORIES = ("layer", "normalization")
_FLOAT_LAYERS = ("Resizing", "CenterCrop", "RandomCrop")


def outputs_of(node: Layer, inputs: Sequence[Known]) -> Sequence[Known]:
    """Empty where no rule tells. Raises `Mismatch`."""
    given = list(zip(node.roles, inputs, strict=True))
    data = len(given) - node.weight_count
    with suppress(*NO_RESULT, RecursionError):
        call = Call(node.family, node.op, node.options, given[:data], dict(given[data:]))
        outputs = _distributed(call, call.option(DISTRIBUTED, 0))
        # A damaged file may give a rule anything for a size.
        sizes = [size for known in outputs for size in known.shape or ()]
        if all(size is None or (type(size) is int and 0 <= size < 2**63) for size in sizes):
            return [replace(k, dtype=k.dtype or None if isinstance(k.dtype, str) else None) for k in outputs]
    return ()


def output_count(node: Layer) -> int:
    """As far as its options tell, whatever its inputs are."""
    options = node.options
    if node.family == "operation" and node.op in _WITH_TWO_RESULTS.split():
        return 2
    if node.family == "operation" and node.op == "SVD" and _is_set(node, "compute_uv"):
        return 3
    if node.computation == ("operation", "Split") or (
        node.family == "operation" and "indices_or_sections" in options
    ):
        stated = (options.get(name) for name in ("indices_or_sections", "num_or_size_splits", "num_split"))
        parts = next(filter(None, stated), None)
        if parts and parts.kind in ("int", "list(int)"):
            return len(parts.value) + (node.family == "operation") if parts.is_list else int(parts.value)
    if node.computation in (("operation", "TopK"), ("operation", "Moments")) or _is_set(
        node, "return_attention_scores"
    ):
        return 2
    if node.op == "Bidirectional" or _is_set(node, "return_state"):
        with suppress(Mismatch):
            return len(outputs_of(node, [Known()] * len(node.roles)))
    return 1


def _is_set(node: Layer, option: str) -> bool:
    return option in node.options and node.options[option].value is True


def _distributed(call: Call, time_axes: int) -> Sequence[Known]:
    """The steps join the batch, and are parted from it again."""
    if not time_axes:
        return _applied(call)
    steps = call.inputs[0][1].shape
    if steps is None or len(steps) <= time_axes or time_axes > MAX_NESTING:
        raise Unknown
    end = time_axes + 1
    inputs = [
        (role, replace(known, shape=known.shape and (product(known.shape[:end]), *known.shape[end:])))
        for role, known in call.inputs
    ]
    outputs = _applied(replace(call, inputs=inputs))
    return [replace(known, shape=known.shape and (*steps[:end], *known.shape[1:])) for known in outputs]


def _applied(call: Call) -> Sequence[Known]:
    if call.family == "layer" and call.op in ("TimeDistributed", "SpectralNormalization"):
        return _distributed(call.wrapped("layer"), int(call.op == "TimeDistributed"))
    if call.family == "layer" and call.op == "Pipeline":
        for key in (key for key in call.options if key.startswith("layers.") and key.count(".") == 1):
            call = replace(call, inputs=[("inputs", _applied(call.wrapped(key))[0])])
        return [call.inputs[0][1]]
    function = catalogue.wrapped_function(call.op, call.options)
    family, op = catalogue.computation(call.family, call.op, function)
    rule: Rule | None = None
    if call.is_tensorflow:
        # Few models need these.
        from graphdot.dialects.keras.tensorflow_rules.lookup import rule_of

        rule = rule_of(function) or _common_rule(op)
    elif family == "operation":
        rule = _KERAS_3_RULES.get(op) or _common_rule(op)
    elif family == "layer":
        rule = _LAYER_RULES.get(op)
    if rule is None:
        raise Unknown
    usual = _layer_dtype(call) if family == "layer" else _operation_dtype(call, op)
    return [replace(known, dtype=usual) if known.dtype is None else known for known in rule(call)]


def _common_rule(op: str) -> Rule | None:
    is_elementwise = op_info("operation", op).is_elementwise
    return operation_rules.RULES.get(op, operation_rules.same if is_elementwise else None)


def _layer_dtype(call: Call) -> str | None:
    """A policy is a dtype, `mixed_float16`, or one such as `int8_from_float32` for a quantized layer."""
    given = call.inputs[0][1].dtype
    makes_floats = op_info("layer", call.op).category in _FLOAT_CATEGORIES or call.op in _FLOAT_LAYERS
    if not (makes_floats or "float" in str(given)):
        return given if op_info("layer", call.op).category != "data" else None
    return str(call.option("dtype", "float32")).rpartition("_")[2]


def _operation_dtype(call: Call, op: str) -> str | None:
    given = next((known.dtype for _, known in call.inputs), None)
    if op in ("All", "Any"):
        return "bool"
    if call.is_tensorflow:
        return _tensorflow_dtype(call, given)
    return given if "float" in str(given) or op_info("operation", op).category == "shape" else None


def _tensorflow_dtype(call: Call, given: str | None) -> str | None:
    """That of its data, which may be a literal. Its first tensor is then something else, such as indices."""
    if call.is_raw_op:
        return next((call.option(name) for name in DATA_TYPES if name in call.options), given)
    if not call.inputs or call.inputs[0][0].startswith("inputs"):
        return given
    own = literal_dtype(call.argument(0))
    return given if "float" in own and "float" in str(given) else own
