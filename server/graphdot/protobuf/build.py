"""Turns a syntax tree into a protobuf message, and says where the two do not fit."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from graphdot.ir.faults import NEVER_CLOSED, SyntaxFault
from graphdot.protobuf import tokens
from graphdot.protobuf.schema import MessageType, Proto, message_type
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span
from graphdot.text.spelling import closest
from graphdot.text.wording import quoted

_BOOLEANS = {
    "true": True,
    "True": True,
    "t": True,
    "1": True,
    "false": False,
    "False": False,
    "f": False,
    "0": False,
}
_INTEGER_RANGES = {
    FieldDescriptor.CPPTYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.CPPTYPE_INT64: range(-(2**63), 2**63),
    FieldDescriptor.CPPTYPE_UINT32: range(2**32),
    FieldDescriptor.CPPTYPE_UINT64: range(2**64),
}


def build(fields: Sequence[Field], of_type: MessageType, faults: list[SyntaxFault]) -> Proto:
    """The message, with all that fits the schema. What does not is added to `faults`.

    Every `message` value of a repeated message field, and every `string` value of a repeated string field,
    gives exactly one element, so the two can be paired by index.
    """
    message = of_type.new()
    _fill(message, fields, of_type, faults)
    return message


def string_value(field: Field) -> str:
    """The text of a string or a word, for dialects that have no schema."""
    return _bytes(field, []).decode(errors="replace") if field.kind == "string" else field.text


def repeated_fault(name: str, span: Span) -> SyntaxFault:
    return SyntaxFault(span, f"{quoted(name)} is given twice, but takes one value")


def unknown_word(span: Span, word: str, choices: Iterable[str], what: str) -> SyntaxFault:
    """For a field or an enum value that is not among `choices`. Only a likely misspelling is an error."""
    choices = list(choices)
    # A known name with more words around it is how schemas grow, and is no slip of the fingers.
    near = closest(word, [c for c in choices if not (word.startswith(f"{c}_") or word.endswith(f"_{c}"))])
    if near:
        return SyntaxFault(
            span, f"{quoted(word)} is not {what}; did you mean '{near}'?", "unknown-field", "error", near
        )
    message = (
        f"{quoted(word)} is not {what} that GraphDot knows, and is ignored; it may come from a newer version"
    )
    return SyntaxFault(span, message, "unknown-field", "warning")


def _fill(message: Proto, fields: Sequence[Field], of_type: MessageType, faults: list[SyntaxFault]) -> None:
    given: dict[str, str] = {}
    for field in fields:
        descriptor = of_type.fields.get(field.name)
        if descriptor is None:
            if of_type.full_name == "google.protobuf.Any" and "/" in field.name:
                _fill_any(message, field, faults)
            elif field.kind != "missing" and not (faults and faults[-1].span == field.name_span):
                faults.append(
                    unknown_word(field.name_span, field.name, of_type.fields, f"a field of {of_type.name}")
                )
            continue
        if field.kind == "missing":
            continue
        if field.kind == "skipped":
            message.omitted.offset, message.omitted.field = field.span.start, field.name
            message.omitted.length = field.span.end - field.span.start
            continue
        repeated = field.name in of_type.repeated
        if not repeated:
            _note_given(field, descriptor, given, faults)
        if child_type := of_type.child(field.name):
            _fill_child(message, field, child_type, repeated, faults)
        elif (value := _scalar(field, descriptor, faults)) is not None:
            if repeated:
                getattr(message, field.name).append(value)
            else:
                setattr(message, field.name, value)


def _note_given(field: Field, descriptor: Any, given: dict[str, str], faults: list[SyntaxFault]) -> None:
    slot = descriptor.containing_oneof.name + "()" if descriptor.containing_oneof else field.name
    if field.listed:
        faults.append(SyntaxFault(field.name_span, f"{quoted(field.name)} takes one value, not a list"))
    elif given.get(slot) == field.name:
        faults.append(repeated_fault(field.name, field.name_span))
    elif slot in given:
        faults.append(
            SyntaxFault(
                field.name_span, f"{quoted(field.name)} cannot be given along with {quoted(given[slot])}"
            )
        )
    given[slot] = field.name


def _fill_child(
    message: Proto, field: Field, of_type: MessageType, repeated: bool, faults: list[SyntaxFault]
) -> None:
    if field.kind != "message":
        faults.append(SyntaxFault(field.span, f"{quoted(field.name)} takes a message in braces"))
        return
    target = getattr(message, field.name)
    if of_type.is_map_entry:
        entry = build(field.children, of_type, faults)
        if of_type.child("value"):
            target[entry.key].CopyFrom(entry.value)
        else:
            target[entry.key] = entry.value
        return
    if repeated:
        target = target.add()
    target.SetInParent()
    _fill(target, field.children, of_type, faults)


def _fill_any(message: Proto, field: Field, faults: list[SyntaxFault]) -> None:
    message.type_url = field.name[1:-1].encode(errors="replace")
    # Any type may stand here, so one that the pool lacks is no fault.
    with contextlib.suppress(KeyError):
        packed_type = message_type(message.type_url.rpartition("/")[2])
        message.value = build(field.children, packed_type, faults).SerializeToString()


def _scalar(field: Field, descriptor: Any, faults: list[SyntaxFault]) -> Any:
    kind = descriptor.cpp_type
    value: Any = None
    if kind == FieldDescriptor.CPPTYPE_STRING:
        if field.kind == "string":
            return (
                _bytes(field, faults)
                if descriptor.type == FieldDescriptor.TYPE_BYTES
                else _text(field, faults)
            )
        expected = "a string in quotes"
    elif kind == FieldDescriptor.CPPTYPE_ENUM:
        if field.kind == "word":
            return _enum(field, descriptor.enum_type, faults)
        expected = f"a name of {descriptor.enum_type.name}, without quotes"
    elif kind == FieldDescriptor.CPPTYPE_BOOL:
        value, expected = _BOOLEANS.get(field.text), "true or false"
    elif kind in _INTEGER_RANGES:
        value, expected = tokens.parse_integer(field.text), "a whole number"
        if value is not None and value not in (limits := _INTEGER_RANGES[kind]):
            value, expected = None, f"a whole number from {limits[0]} to {limits[-1]}"
    else:
        value, expected = tokens.parse_float(field.text), "a number"
    if value is not None and field.kind == "word":
        return value
    replacement = (
        f'"{field.text}"' if kind == FieldDescriptor.CPPTYPE_STRING and field.kind == "word" else None
    )
    faults.append(SyntaxFault(field.span, f"{quoted(field.name)} takes {expected}", replacement=replacement))
    return None


def _bytes(field: Field, faults: list[SyntaxFault]) -> bytes:
    try:
        return tokens.unescape(field.text)
    except ValueError as error:
        faults.append(SyntaxFault(field.span, str(error)))
        return field.text.encode(errors="replace")


def _text(field: Field, faults: list[SyntaxFault]) -> str:
    data = _bytes(field, faults)
    try:
        return data.decode()
    except UnicodeDecodeError:
        faults.append(
            SyntaxFault(field.span, f"the escapes in this {quoted(field.name)} do not spell UTF-8 text")
        )
        return data.decode(errors="replace")


def _enum(field: Field, enum: Any, faults: list[SyntaxFault]) -> int | None:
    if field.text in enum.values_by_name:
        return int(enum.values_by_name[field.text].number)
    number = tokens.parse_integer(field.text)
    if number is not None and (
        number in enum.values_by_number or (not enum.is_closed and abs(number) < 2**31)
    ):
        return number
    faults.append(unknown_word(field.span, field.text, enum.values_by_name, f"a value of {enum.name}"))
    return None


def build_with_faults(
    text: str, fields: Sequence[Field], of_type: MessageType, syntax_faults: Sequence[SyntaxFault]
) -> tuple[Proto, list[SyntaxFault]]:
    """The message and all faults. On a line with a syntax error, what else does not fit is noise."""
    misfits: list[SyntaxFault] = []
    message = build(fields, of_type, misfits)
    if syntax_faults and misfits:
        lines = {text.rfind("\n", 0, fault.span.start) for fault in syntax_faults}
        misfits = [fault for fault in misfits if text.rfind("\n", 0, fault.span.start) not in lines]
        # An unclosed message takes in fields that were meant for the one around it.
        unclosed = min((f.span.start for f in syntax_faults if NEVER_CLOSED in f.message), default=len(text))
        misfits = [fault for fault in misfits if fault.span.start < unclosed]
    return message, [*syntax_faults, *misfits]
