"""Finds the tensors in a message, and turns a small one's raw bytes into a list of numbers and back."""

import functools
import math
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphdot.ir.types import ValueType
from graphdot.protobuf.schema import MessageType, Proto, as_text, message_type


class Listing(NamedTuple):
    """The field that lists the elements of a dtype, and the `struct` code of one in raw bytes."""

    field: str
    code: str


@dataclass(frozen=True)
class TensorFields:
    """Where a dialect's tensor message keeps its elements."""

    raw: str
    # By the dtype's name.
    listings: Mapping[str, Listing]
    type_of: Callable[[Proto], ValueType]

    def unpack(self, tensor: Proto) -> None:
        """Lists its raw bytes as numbers, where these give the same bytes again."""
        data, of_type = getattr(tensor, self.raw), self.type_of(tensor)
        listing = self.listings.get(of_type.dtype or "")
        if not (data and listing) or len(data) != (of_type.size or 0) * struct.calcsize(listing.code):
            return
        layout = f"<{of_type.size}{listing.code}"
        numbers = struct.unpack(layout, data)
        # Text has one NaN, and bytes have many.
        plain = [math.nan if number != number else number for number in numbers]
        if struct.pack(layout, *plain) == data and not getattr(tensor, listing.field):
            tensor.ClearField(self.raw)
            getattr(tensor, listing.field).extend(numbers)

    def pack(self, tensor: Proto) -> None:
        """The reverse. Numbers that do not fit the dtype or the shape stay as they are."""
        of_type = self.type_of(tensor)
        listing = self.listings.get(of_type.dtype or "")
        if not listing or getattr(tensor, self.raw) or not getattr(tensor, listing.field):
            return
        try:
            data = struct.pack(f"<{of_type.size}{listing.code}", *getattr(tensor, listing.field))
        except struct.error:
            return
        tensor.ClearField(listing.field)
        setattr(tensor, self.raw, data)


class Held(NamedTuple):
    """A tensor, with the fields and the names on the way to it."""

    tensor: Proto
    place: tuple[str, ...]
    # The name of the tensor, or of the node that holds it.
    label: str


def type_of_message(message: Proto) -> MessageType:
    return message_type(message.DESCRIPTOR.full_name)


def name_of(message: Proto) -> str:
    """What tells a message from the others in its list. It may be empty."""
    fields = type_of_message(message).fields
    if "signature" in fields:
        return as_text(message.signature.name)
    if "values" in fields and "indices" in fields:
        return as_text(message.values.name)
    name = next((getattr(message, field) for field in ("name", "key") if field in fields), "")
    if not name and "op_type" in fields:
        name = next(filter(None, message.output), "")
    return as_text(name) if isinstance(name, str | bytes) else ""


def has_elements(tensor: Proto) -> bool:
    return tensor.HasField("omitted") or any(getattr(tensor, f) for f in type_of_message(tensor).payload)


def tensors_in(message: Proto, place: tuple[str, ...] = (), label: str = "") -> Iterator[Held]:
    """The parsers have limited how deep this goes."""
    of_type = type_of_message(message)
    if of_type.payload:
        yield Held(message, place, label or name_of(message))
        return
    for name in _leading_to_tensors(of_type):
        value = getattr(message, name)
        if name not in of_type.repeated:
            if message.HasField(name):
                yield from tensors_in(value, (*place, name), label)
        elif hasattr(value, "keys"):
            for key in sorted(value):
                yield from tensors_in(value[key], (*place, name, str(key)), label)
        else:
            for item in value:
                own = name_of(item)
                yield from tensors_in(
                    item, (*place, name, own), label if name == "attribute" else own or label
                )


@functools.cache
def _leading_to_tensors(of_type: MessageType) -> Sequence[str]:
    return [name for name in of_type.fields if (child := of_type.child(name)) and _reaches_tensor(child)]


@functools.cache
def _reaches_tensor(of_type: MessageType) -> bool:
    found = [of_type]
    for outer in found:
        for name in outer.fields:
            if (child := outer.child(name)) and child not in found:
                found.append(child)
    return any(inner.payload for inner in found)
