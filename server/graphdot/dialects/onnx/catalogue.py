"""What a user may write in a graph: the ops on offer, and the usual values of their attributes."""

from collections.abc import Callable, Sequence
from functools import partial

from graphdot.dialects.onnx.signatures import find_signature, op_names
from graphdot.ir.graph import Graph
from graphdot.ir.signature import OpSignature

# ONNX's schemas give these in prose only, and later opsets add to them, so they are offered but not enforced.
_CHOICES = {
    "auto_pad": "NOTSET SAME_UPPER SAME_LOWER VALID",
    "direction": "forward reverse bidirectional",
    "BitShift.direction": "LEFT RIGHT",
    "Resize.mode": "nearest linear cubic",
    "Pad.mode": "constant reflect edge wrap",
    "DepthToSpace.mode": "DCR CRD",
    "RoiAlign.mode": "avg max",
    "Gelu.approximate": "none tanh",
    "nearest_mode": "round_prefer_floor round_prefer_ceil floor ceil",
    "keep_aspect_ratio_policy": "stretch not_larger not_smaller",
    "Resize.coordinate_transformation_mode": (
        "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
    ),
    "padding_mode": "zeros border reflection",
    "ScatterND.reduction": "none add mul max min",
    "ScatterElements.reduction": "none add mul max min",
    "post_transform": "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT",
}


def offered_ops(graph: Graph, domain: str | None) -> dict[str, Callable[[], OpSignature | None]]:
    offered: dict[str, Callable[[], OpSignature | None]] = {}
    for own in [*graph.root.body.versions, ""] if domain is None else [domain]:
        opset = graph.version(own)
        offered |= {op: partial(find_signature, own, op, opset) for op in op_names(own, opset)}
    return offered


def attribute_choices(signature: OpSignature, name: str) -> Sequence[str]:
    spec = signature.attributes.get(name)
    if spec is None or signature.since_version is None:
        return spec.allowed if spec else ()
    return _choices(signature.name, name)


def in_proper_case(op: str, name: str, value: str) -> str | None:
    """The choice from which `value` differs only by its capitals."""
    return next(
        (choice for choice in _choices(op, name) if choice != value and choice.lower() == value.lower()), None
    )


def _choices(op: str, name: str) -> list[str]:
    return (_CHOICES.get(f"{op}.{name}") or _CHOICES.get(name, "")).split()
