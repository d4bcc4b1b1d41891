"""The message that a sound text holds, with every element that it spells out."""

from collections.abc import Sequence

from graphdot.protobuf.blocks import Block, Matched
from graphdot.protobuf.build import build
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.parser import MAX_PAYLOAD_CHARACTERS, Parser
from graphdot.protobuf.printing import LEFT_OUT
from graphdot.protobuf.schema import MessageType, Proto
from graphdot.protobuf.tensors import tensors_in
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span


def whole_message(pages: PagedText) -> Proto:
    """A tensor with only the comment for a weight has `omitted`: the length in bytes, if that is stated,
    and as its `field` the fingerprint, if there is one.
    """
    open_messages = [pages.root.type.new()]
    for block in (block for page in pages.pages for block in page.blocks):
        message = open_messages[-1]
        if block.kind == "open":
            inner = getattr(message, block.name)
            open_messages.append(inner.add() if block.name in block.place.type.repeated else inner)
            open_messages[-1].SetInParent()
        elif block.kind == "close":
            open_messages.pop()
        else:
            message.MergeFrom(_fragment(block))
    return open_messages[0]


def _fragment(block: Block) -> Proto:
    text = block.text
    # The quick way drops an empty name, which ONNX tells from none.
    has_empty_name = isinstance(block, Matched) and '""' in text
    if "left out" not in text and not has_empty_name and not block.graphs:
        fragment = block.fragment
        if len(text) <= MAX_PAYLOAD_CHARACTERS or not any(
            h.tensor.HasField("omitted") for h in tensors_in(fragment)
        ):
            return fragment
    parser = Parser(text, block.place.types, skips_payloads=False)
    fields = parser.parse_items(block.name) if block.continues_list else parser.parse_one()
    _note_comments(text, fields, block.place.type)
    fragment = build(fields, block.place.type, [])
    for tensor, *_ in tensors_in(fragment):
        if tensor.HasField("omitted") and (comment := LEFT_OUT.match(text, tensor.omitted.offset)):
            tensor.omitted.length = int(comment[1].replace(",", "")[:18] or 0) if comment[2] == "bytes" else 0
            tensor.omitted.field = comment[3] or ""
    return fragment


def _note_comments(text: str, fields: Sequence[Field], owner: MessageType) -> None:
    """Gives each tensor that has such a comment, and no elements, a payload that was passed over there."""
    for field in fields:
        of_type = owner.child(field.name)
        if of_type is None or field.kind != "message":
            continue
        if not of_type.payload:
            _note_comments(text, field.children, of_type)
        elif not any(child.name in of_type.payload for child in field.children) and (
            comment := LEFT_OUT.search(text, *field.span)
        ):
            span = Span(*comment.span())
            field.children = [*field.children, Field(min(of_type.payload), span, "skipped", span)]
