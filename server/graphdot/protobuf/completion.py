"""What belongs at a cursor in protobuf text: a field's name, an op, an input, and so on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from graphdot.protobuf.cursor import Cursor, cursor_in
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.scanner import LOOKAHEAD_CHARACTERS
from graphdot.protobuf.schema import MessageType
from graphdot.protobuf.schemaless import FieldList
from graphdot.text.buffer import Buffer
from graphdot.text.span import Span

Wanted = Literal["field", "op", "input", "attribute", "attribute-value", "function", "constant"]


class Word(NamedTuple):
    """A field or a constant that may be written."""

    # A field's type, or what a constant means.
    detail: str = ""
    opens_message: bool = False
    # A snippet that is written in the word's place.
    template: str = ""


BOOLEANS = {"true": Word(), "false": Word()}


@dataclass(frozen=True)
class CompletionContext:
    kind: Wanted
    # What a choice replaces.
    span: Span
    # A place in the node that the cursor is in, which may be unclosed and so end before the cursor.
    anchor: int
    # Whether a string needs its quotes added.
    bare: bool = False
    # For `field` and `constant`.
    choices: Mapping[str, Word] = field(default_factory=dict)
    # For `field`: the name under which a whole node may be written here.
    node_field: str | None = None
    # The attribute whose value this is.
    attribute: str = ""


@dataclass(frozen=True)
class CompletionRules:
    """What a dialect's fields mean."""

    # By a message's type (without a schema, the field that holds it) and a field of it.
    wanted: Mapping[tuple[str, str], Wanted]
    node_fields: Sequence[str]
    # The field that holds an attribute, and its field with the attribute's name.
    attribute_fields: tuple[str, str] = ("", "")
    # The values of fields whose type does not list them.
    constants: Mapping[str, Mapping[str, Word]] = field(default_factory=dict)
    # The fields whose strings are tags and a name, joined by colons.
    tagged: Sequence[str] = ()
    # Where there is no schema.
    fields: FieldList = field(default_factory=lambda: FieldList({}))


def context_at(
    text: Buffer,
    pages: PagedText | None,
    offset: int,
    rules: CompletionRules,
    root: Sequence[MessageType] = (),
) -> CompletionContext | None:
    """`root` is the type of a text that has a schema and no pages yet."""
    start, types, listed = _reading_start(text, pages, offset) if pages else (0, root, "")
    read = text.slice(start, min(offset + LOOKAHEAD_CHARACTERS, len(text)))
    cursor = cursor_in(read, offset - start, listed)
    if cursor is None:
        return None
    owner: MessageType | None = types[max(len(types) - 1 - cursor.closed, 0)] if types else None
    for frame in cursor.frames:
        owner = owner.child(frame.name) if owner else None
    span = cursor.span.shifted(start)
    around = owner.name if owner else cursor.frames[-1].name if cursor.frames else ""
    if not cursor.field:
        return None if cursor.in_string else _field_context(owner, around, span, offset, rules)
    nodes = [frame.start + 1 for frame in cursor.frames if frame.name in rules.node_fields]
    anchor = start + nodes[-1] if nodes else offset
    attribute = _attribute_around(cursor, rules)
    if kind := rules.wanted.get((around, cursor.field)):
        if cursor.field in rules.tagged:
            span = Span(span.start + text.slice(*span).rfind(":") + 1, span.end)
        return CompletionContext(kind, span, anchor, not cursor.in_string, attribute=attribute)
    choices = _constants(owner.fields.get(cursor.field) if owner else None) or rules.constants.get(
        cursor.field
    )
    if not choices or cursor.in_string:
        return None
    return CompletionContext("constant", span, anchor, choices=choices, attribute=attribute)


def _reading_start(text: Buffer, pages: PagedText, offset: int) -> tuple[int, Sequence[MessageType], str]:
    """A block's start, the messages that are open there, and the field whose list is."""
    # The white space before the cursor may belong to the next block, while the one before is still open.
    before = text.slice(max(offset - LOOKAHEAD_CHARACTERS, 0), offset)
    last = offset - (len(before) - len(before.rstrip())) - 1
    around = [(block, at) for block, at in pages.all_between(last, last) if last < at + block.length]
    block, start = around[-1] if around else next(pages.blocks_between(last, offset))
    return start, block.place.types, block.name if block.continues_list else ""


def _field_context(
    owner: MessageType | None, around: str, span: Span, offset: int, rules: CompletionRules
) -> CompletionContext:
    if owner is None:
        listed = {name: Word("", is_message) for name, is_message in rules.fields.of(around).items()}
        return CompletionContext("field", span, offset, choices=listed)
    choices = {}
    for name, descriptor in owner.fields.items():
        of_type = descriptor.message_type or descriptor.enum_type
        detail = ("repeated " if name in owner.repeated else "") + (of_type.name if of_type else "")
        choices[name] = Word(detail, bool(descriptor.message_type))
    node_field = next((name for name in rules.node_fields if name in choices), None)
    # Where a node may be written, the cursor itself says in which graph.
    return CompletionContext("field", span, offset, choices=choices, node_field=node_field)


def _attribute_around(cursor: Cursor, rules: CompletionRules) -> str:
    holder, name_field = rules.attribute_fields
    frames = (frame for frame in reversed(cursor.frames) if frame.name == holder)
    return next((frame.strings.get(name_field, "") for frame in frames), "")


def _constants(descriptor: Any) -> Mapping[str, Word]:
    if descriptor is None:
        return {}
    if descriptor.enum_type:
        return {value.name: Word() for value in descriptor.enum_type.values}
    return BOOLEANS if descriptor.type == descriptor.TYPE_BOOL else {}
