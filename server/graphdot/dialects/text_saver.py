"""Makes one model of an edited text and the binary whose weights it leaves out."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from graphdot.errors import Refused
from graphdot.ir.graph import Model
from graphdot.protobuf import binary
from graphdot.protobuf.left_out import dropped_weights, find_weights
from graphdot.protobuf.pairing import content
from graphdot.protobuf.restoring import restore, unknown_bytes
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import TensorFields, tensors_in, type_of_message

# Among the things that a save dropped: the message as it was, for the fields in it that no text shows.
_EARLIER = "earlier"


class Rejoined(NamedTuple):
    # The original itself if the text changes nothing.
    model: Model
    # A sentence for each weight that was not found, and that `model` therefore lacks.
    missing: list[str]
    notes: list[str]


@dataclass(frozen=True)
class TextSaver:
    readers: binary.Readers
    fields: TensorFields

    def as_binary(self, message: Proto, like: Model) -> Model:
        """`message` is the `whole` of the text `like`. Comments for weights mean nothing there."""
        for tensor, *_ in tensors_in(message):
            tensor.ClearField("omitted")
        read = binary.read_message(binary.serialized(message), message.DESCRIPTOR.full_name, self.readers)
        return replace(read, path=like.path, files=like.files, companion=like.companion)

    def rejoined(self, message: Proto, original: Model, kept: Callable[[str], Iterable[Path]]) -> Rejoined:
        """`message` is the `whole` of a text. `kept` finds what was `dropped`, by how its name starts."""
        kinds = [each.DESCRIPTOR.name for each in (message, original.proto)]
        if message.DESCRIPTOR is not original.proto.DESCRIPTOR:
            raise Refused(f"the text holds a {kinds[0]}, and the model is a {kinds[1]}")
        found = find_weights(message, original, self.fields, lambda name: next(iter(kept(name)), None))
        restore(message, original.proto, self.fields)
        if content(message) == content(original.proto) and not found.missing:
            return Rejoined(original, [], found.notes)
        for path in kept(_EARLIER):
            restore(message, type_of_message(message).new.FromString(path.read_bytes()), self.fields)
        model = binary.model_of(message, self.readers, like=replace(original, source=found.source))
        return Rejoined(model, found.missing, found.notes)

    def dropped(self, original: Model, edited: Model) -> Iterator[tuple[str, Iterable[bytes]]]:
        """What to keep, by name, so that the text of `original` can be saved again over `edited`."""
        yield from dropped_weights(original, edited)
        if unknown_bytes(edited.proto) < unknown_bytes(original.proto):
            data = content(original.proto)
            yield f"{_EARLIER}-{hashlib.sha256(data).hexdigest()[:16]}", [data]
