"""Checks that an ONNX tensor's data fits its dtype and shape."""

import math

from graphdot.dialects.onnx.schema import PAYLOAD_FIELDS, data_field
from graphdot.dialects.onnx.values import read_tensor
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.types import dtype_bits
from graphdot.protobuf.tensor_sizes import Amount, amount_held

# Raw data counts, even where a typed field is given too.
_FIELDS = sorted(PAYLOAD_FIELDS, key=lambda field: (field != "raw_data", field))
# Elements of these widths are packed into bytes in `int32_data` too.
_PACKED_BITS = (2, 4)


def tensor_complaint(graph: Graph, member: Member, tensor: Tensor) -> str:
    """What is wrong with a tensor of `member`, if anything. Only text may leave out a weight's data."""
    proto, dtype = tensor.stored, tensor.type.dtype
    if tensor.sparse:
        parts = (tensor_complaint(graph, member, read_tensor(part)) for part in (proto.values, proto.indices))
        return next(filter(None, parts), "")
    if any(size < 0 for size in proto.dims):
        return "a constant cannot have a negative dimension"
    if dtype is None or proto.HasField("segment"):
        return ""
    size = math.prod(proto.dims)
    bits = dtype_bits(dtype)
    amount = _amount(graph, member, tensor)
    if amount is None:
        is_missing = size and not tensor.payload and graph.model.text is None
        return f"a tensor of {tensor.type.describe()} has no data" if is_missing else ""
    own_field = data_field(proto.data_type)
    if amount.field != own_field and not (amount.is_raw and bits):
        return f"values of {dtype} belong in {own_field}, not in {amount.field}"
    if bits and (amount.is_raw or bits in _PACKED_BITS):
        needed = (size * bits + 7) // 8
    else:
        needed = 2 * size if dtype.startswith("complex") else size
    misfit = amount.misfit(needed)
    return misfit and f"a tensor of {tensor.type.describe()} {misfit}"


def _amount(graph: Graph, member: Member, tensor: Tensor) -> Amount | None:
    payload = tensor.payload
    if payload and payload.location:
        # Without a length, or with one of 0, a runtime reads as much as the shape needs.
        return Amount("external_data", payload.length, payload.length) if payload.length > 0 else None
    # Where only some of its strings were loaded, their number is not known.
    if payload and (payload.field == "string_data" or payload.field not in _FIELDS):
        return None
    return next(filter(None, (amount_held(graph, member, tensor.stored, field) for field in _FIELDS)), None)
