"""Finds the weights that a text leaves out: in its model's file, or among those that a save dropped."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from graphdot.caching import lazy
from graphdot.ir.graph import Model
from graphdot.ir.types import ValueType, dtype_bits
from graphdot.limits import MAX_LOADED_TENSOR_BYTES
from graphdot.protobuf import encoding, wire
from graphdot.protobuf.fingerprints import fingerprints_of
from graphdot.protobuf.pieces import Piece, copied
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import Held, TensorFields, has_elements, tensors_in, type_of_message
from graphdot.storage.sources import Source
from graphdot.storage.streams import Joined, Stream
from graphdot.storage.versions import FileVersion
from graphdot.text.wording import quoted


class Found(NamedTuple):
    # What the offsets of the message's weights now count in.
    source: Source
    # A sentence for each weight that was not found.
    missing: list[str]
    notes: list[str]


def find_weights(
    edited: Proto, original: Model, fields: TensorFields, kept: Callable[[str], Path | None]
) -> Found:
    """Points each tensor of `whole_message` to its weight. `kept` gives the file of a dropped one."""
    return _Finder(edited, original, fields, kept).run()


def dropped_weights(original: Model, edited: Model) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The fingerprint and the whole tensor of each weight that only `original` has."""
    used = {tensor.omitted.offset for tensor, *_ in tensors_in(edited.proto) if tensor.HasField("omitted")}
    fingerprints = fingerprints_of(original)
    for offset, held in fingerprints.weights.items():
        if offset not in used:
            runs = encoding.Encoder().binary(Piece(held.tensor, original.main))
            yield fingerprints.full(offset), encoding.chunks(runs)


class _Finder:
    def __init__(
        self, edited: Proto, original: Model, fields: TensorFields, kept: Callable[[str], Path | None]
    ) -> None:
        assert original.source
        self._type_of = fields.type_of
        self._kept = kept
        self._tensors = list(tensors_in(edited))
        self._original = fingerprints_of(original)
        self._at = {held.place: held for held in self._original.tensors}
        self._parts = [Stream.whole(original.source)]
        self._replaced: list[str] = []
        self._guesses: list[str] = []

    def run(self) -> Found:
        missing = []
        for held in self._tensors:
            if self._lacks_elements(held) and (complaint := self._fill(held)):
                held.tensor.ClearField("omitted")
                missing.append(f"the weight {quoted(held.label)} {complaint}")
        notes = [
            f"The file has other values for {quoted(label)} than the text was made from, and those are kept."
            for label in self._replaced[:1]
        ]
        return Found(
            Joined(self._parts) if self._parts[1:] else self._parts[0].source, missing, notes + self._guesses
        )

    def _lacks_elements(self, held: Held) -> bool:
        """Also where its comment is gone, as after a tool has formatted the text."""
        tensor, of_type = held.tensor, self._type_of(held.tensor)
        if tensor.HasField("omitted"):
            return True
        if _has_values(tensor) or not of_type.size:
            return False
        if held.place in self._at:
            return _has_values(self._at[held.place].tensor)
        # TensorFlow writes zeros so, and some models come without their weights.
        return of_type not in self._empty_types and _bits(of_type) > 8 * MAX_LOADED_TENSOR_BYTES

    @lazy
    def _empty_types(self) -> set[ValueType]:
        return {self._type_of(t) for t, *_ in self._original.tensors if not _has_values(t)}

    @lazy
    def _renamed(self) -> list[Held]:
        """The weights at places that the text no longer has."""
        places = {held.place for held in self._tensors}
        return [held for held in self._original.weights.values() if held.place not in places]

    def _fill(self, held: Held) -> str:
        tensor, wanted = held.tensor, self._type_of(held.tensor)
        fingerprint = tensor.omitted.field
        donor = self._by_fingerprint(fingerprint, held.place) if fingerprint else None
        if donor is None and (named := self._at.get(held.place)) and has_elements(named.tensor):
            donor = named.tensor
            self._replaced += [held.label] if fingerprint else []
        if donor is None and not fingerprint:
            alike = [other for other in self._renamed if self._type_of(other.tensor) == wanted]
            if len(alike) > 1:
                return (
                    f"could be {quoted(alike[0].label)} or {quoted(alike[1].label)}, since its comment"
                    " does not say which; edit a text that `graphdot text` prints now"
                )
            for other in alike:
                donor = other.tensor
                self._guesses.append(f"{quoted(held.label)} is taken to be the weight {quoted(other.label)}.")
        if donor is None:
            return "is not in the model's file; give its values, or copy the comment of the weight that it is"
        stored = self._type_of(donor)
        if stored.dtype != wanted.dtype or stored.size != wanted.size:
            return f"is stored as {stored.describe()}, which cannot become {wanted.describe()}"
        payload = {*type_of_message(donor).payload, "omitted"}
        tensor.ClearField("omitted")
        elements = copied(
            donor, *(field.name for field, _ in donor.ListFields() if field.name not in payload)
        )
        elements.DiscardUnknownFields()
        tensor.MergeFrom(elements)
        return ""

    def _by_fingerprint(self, fingerprint: str, place: tuple[str, ...]) -> Proto | None:
        if found := self._original.find(fingerprint, place):
            return found.tensor
        path = self._kept(fingerprint)
        if path is None:
            return None
        part = Stream.whole(FileVersion(path))
        with part.source.open() as file:
            tensor = wire.read_without_weights(file, 0, part.length, type_of_message(self._tensors[0].tensor))
        tensor.omitted.offset += sum(earlier.length for earlier in self._parts)
        self._parts.append(part)
        return tensor


def _has_values(tensor: Proto) -> bool:
    """In itself, or in a file that it names."""
    return has_elements(tensor) or len(getattr(tensor, "external_data", ())) > 0


def _bits(of_type: ValueType) -> int:
    return (of_type.size or 0) * (dtype_bits(of_type.dtype) or 8)
