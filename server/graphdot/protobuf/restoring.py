"""Gives a message that was read from text back what text cannot hold: unknown fields, and raw storage."""

from google.protobuf.unknown_fields import UnknownFieldSet

from graphdot.protobuf.pairing import content, paired
from graphdot.protobuf.pieces import copied
from graphdot.protobuf.printing import with_numbers
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import TensorFields, type_of_message


def restore(edited: Proto, original: Proto, fields: TensorFields) -> None:
    """Each part that the text left as it was becomes the original's again. Unknown fields are only added."""
    shown = with_numbers(original, fields)
    shown.DiscardUnknownFields()
    _restore(edited, original, shown, fields)


def unknown_bytes(message: Proto) -> int:
    known = copied(message)
    known.DiscardUnknownFields()
    return int(message.ByteSize() - known.ByteSize())


def _restore(edited: Proto, original: Proto, shown: Proto, fields: TensorFields) -> None:
    """`shown` is `original` as its text reads."""
    as_shown = content(shown)
    if content(original) == as_shown:
        return
    if content(edited) == as_shown:
        edited.CopyFrom(original)
        return
    of_type = type_of_message(original)
    if len(UnknownFieldSet(original)) and not len(UnknownFieldSet(edited)):
        edited.MergeFrom(copied(original, *(field.name for field, _ in original.ListFields())))
    if of_type.payload and getattr(original, fields.raw):
        fields.pack(edited)
    for field, value in edited.ListFields():
        child = of_type.child(field.name)
        if child is None:
            continue
        before, seen = getattr(original, field.name), getattr(shown, field.name)
        if field.name not in of_type.repeated:
            _restore(value, before, seen, fields)
        elif not child.is_map_entry:
            for new, old in paired(seen[:], value[:]).items():
                _restore(value[new], before[old], seen[old], fields)
        elif child.child("value"):
            keys, old_keys = _keys(value, seen), _keys(seen, value)
            pairs = paired([seen[key] for key in old_keys], [value[key] for key in keys])
            renamed = [(keys[new], old_keys[old]) for new, old in pairs.items()]
            for key, old_key in [*((key, key) for key in value if key in seen), *renamed]:
                _restore(value[key], before[old_key], seen[old_key], fields)


def _keys(entries: Proto, but_not_of: Proto) -> list[str]:
    return sorted(key for key in entries if key not in but_not_of)
