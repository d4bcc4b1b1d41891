"""What belongs at a cursor, in each text dialect: a field's name, an op, an input, and so on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from graphdot.formats.document import TextDocument
from graphdot.formats.pipelines.fields import TRITON_TYPES, known_fields
from graphdot.formats.readers import ROOTS
from graphdot.syntax.cursor import Cursor, cursor_in
from graphdot.syntax.scanner import LOOKAHEAD_CHARACTERS
from graphdot.syntax.schema import MessageType, message_type
from graphdot.text.span import Span

SlotKind = Literal["field", "op", "input", "attribute", "attribute-value", "function", "constant"]


@dataclass(frozen=True)
class Slot:
    kind: SlotKind
    # What a choice replaces.
    span: Span
    # A place in the node that the cursor is in, which may be unclosed and so end before the cursor.
    anchor: int
    # Whether a string needs its quotes added.
    bare: bool = False
    # For `field`: each name with its type, and whether it opens a message. For `constant`: each with a note.
    choices: Mapping[str, tuple[str, bool]] = field(default_factory=dict)
    # For `field`: the name under which a whole node may be written here.
    node_field: str | None = None
    # The attribute whose value this is.
    attribute: str = ""


_KINDS: dict[tuple[str, str], SlotKind] = {
    ("NodeDef", "op"): "op",
    ("NodeProto", "op_type"): "op",
    **dict.fromkeys([("NodeDef", "input"), ("RetEntry", "value"), ("TensorInfo", "name")], "input"),
    **dict.fromkeys(
        [("NodeProto", "input"), ("FunctionProto", "output"), ("ValueInfoProto", "name")], "input"
    ),
    **dict.fromkeys([("node", "input_stream"), ("", "output_stream"), ("input_map", "value")], "input"),
    **dict.fromkeys([("AttrEntry", "key"), ("AttributeProto", "name")], "attribute"),
    **dict.fromkeys([("AttrValue", "s"), ("ListValue", "s"), ("AttributeProto", "s")], "attribute-value"),
    ("NameAttrList", "name"): "function",
}
_NODE_FIELDS = ("node", "node_def")

_BOOLEANS = {"true": ("", False), "false": ("", False)}

_ONNX_SLOTS: list[tuple[SlotKind, re.Pattern[str]]] = [
    (
        "attribute-value",
        re.compile(r"=\s*[\w.]+\s*(?:\([^()]*\)\s*)?<(?:[^<>]*,)?\s*(?P<attribute>\w+)\s*=\s*$"),
    ),
    ("attribute", re.compile(r"=\s*[\w.]+\s*(?:\([^()]*\)\s*)?<(?:[^<>\[]*(?:\[[^\]]*\])?[^<>\[]*,)*\s*$")),
    ("input", re.compile(r"(?:=\s*[\w.:]+|>)\s*(?<!=>)(?<!=> )\([^()]*$")),
    ("op", re.compile(r"^[^<(]*=\s*(?:\w+\.)*$")),
    ("field", re.compile(r"^\s*$")),
]


def slot_at(document: TextDocument, offset: int) -> Slot | None:
    """An empty text is taken to be the start of a GraphDef."""
    if document.is_onnx_syntax:
        return _onnx_slot(document, offset)
    start, types = _reading_start(document, offset)
    cursor = cursor_in(
        document.text.slice(start, min(offset + LOOKAHEAD_CHARACTERS, len(document.text))), offset - start
    )
    if cursor is None:
        return None
    owner: MessageType | None = types[max(len(types) - 1 - cursor.closed, 0)] if types else None
    for frame in cursor.frames:
        owner = owner.child(frame.name) if owner else None
    nodes = [frame.start + 1 for frame in cursor.frames if frame.name in (*_NODE_FIELDS, "step")]
    span = cursor.span.shifted(start)
    anchor = start + nodes[-1] if nodes else offset
    context = owner.name if owner else cursor.frames[-1].name if cursor.frames else ""
    if not cursor.field:
        names = _fields(owner) if owner else _unschemed(document.detection.kind, context)
        node_field = next((name for name in _NODE_FIELDS if owner and name in names), None)
        # Where a node may be written, the cursor itself says in which graph.
        return None if cursor.in_string else Slot("field", span, offset, choices=names, node_field=node_field)
    attribute = next(
        (
            f.strings.get("key" if f.name == "attr" else "name", "")
            for f in reversed(cursor.frames)
            if f.name in ("attr", "attribute")
        ),
        "",
    )
    if kind := _KINDS.get((context, cursor.field)):
        if cursor.field.endswith("_stream"):
            span = Span(span.start + document.text.slice(*span).rfind(":") + 1, span.end)
        return Slot(kind, span, anchor, not cursor.in_string, attribute=attribute)
    choices = _constants(owner.fields.get(cursor.field) if owner else None, cursor)
    return (
        Slot("constant", span, anchor, choices=choices, attribute=attribute)
        if choices and not cursor.in_string
        else None
    )


def _reading_start(document: TextDocument, offset: int) -> tuple[int, Sequence[MessageType]]:
    if document.pages is None:
        begun = document.detection.kind == "other" and "{" not in document.text.slice(
            0, min(offset, LOOKAHEAD_CHARACTERS)
        )
        return 0, ROOTS["graphdef"].types if begun else ()
    # The white space before the cursor may belong to the next block, while the one before is still open.
    before = document.text.slice(max(offset - LOOKAHEAD_CHARACTERS, 0), offset)
    last = offset - (len(before) - len(before.rstrip())) - 1
    block, start = next(document.pages.blocks_between(last, offset))
    return start, block.place.types


def _fields(owner: MessageType) -> dict[str, tuple[str, bool]]:
    named = {name: (f.message_type or f.enum_type, f) for name, f in owner.fields.items()}
    return {
        name: (
            ("repeated " if name in owner.repeated else "") + (of.name if of else ""),
            bool(f.message_type),
        )
        for name, (of, f) in named.items()
    }


def _unschemed(kind: str, context: str) -> dict[str, tuple[str, bool]]:
    return {name: ("", is_message) for name, is_message in known_fields(kind, context).items()}


def _constants(descriptor: Any, cursor: Cursor) -> Mapping[str, tuple[str, bool]]:
    if descriptor is None:
        triton = dict.fromkeys(TRITON_TYPES, ("", False))
        return {"data_type": triton, "back_edge": _BOOLEANS, "optional": _BOOLEANS}.get(cursor.field, {})
    if descriptor.enum_type:
        return {value.name: ("", False) for value in descriptor.enum_type.values}
    if descriptor.name in ("elem_type", "data_type", "key_type"):
        return {
            str(number): (name, False)
            for name, number in message_type("onnx.TensorProto").new.DataType.items()
        }
    return _BOOLEANS if descriptor.type == descriptor.TYPE_BOOL else {}


def _onnx_slot(document: TextDocument, offset: int) -> Slot | None:
    line = re.split(r"[\r\n{]", document.text.slice(max(offset - LOOKAHEAD_CHARACTERS, 0), offset))[-1]
    quoted = line.count('"') % 2 == 1
    typed = line.rpartition('"')[2] if quoted else re.split(r"\W", line)[-1]
    before = line[: len(line) - len(typed) - quoted]
    if re.search(r"#|//", re.sub(r'"[^"]*"', "", before)):
        return None
    after = document.text.slice(offset, min(offset + 200, len(document.text)))
    rest = re.match(r'[^"\n]*(?=")|' if quoted else r"\w*", after)
    span = Span(offset - len(typed), offset + (rest.end() if rest else 0))
    anchor = offset - len(line.lstrip())
    for kind, pattern in _ONNX_SLOTS:
        if match := pattern.search(before):
            attribute = match.groupdict().get("attribute", "")
            return Slot(
                kind,
                span,
                anchor,
                not quoted and kind == "attribute-value",
                node_field="",
                attribute=attribute,
            )
    return None
