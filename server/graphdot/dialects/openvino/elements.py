"""XML as a tree of elements that know where they lie in the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from graphdot.dialects.text_form import Unparsable
from graphdot.ir.faults import SyntaxFault
from graphdot.limits import MAX_NESTING, too_deep
from graphdot.text.buffer import Buffer
from graphdot.text.span import Span

_ATTRIBUTE = re.compile(r"""\s+([^\s=<>]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_TAG = re.compile(r"""<[^\s/>]+(?:[^>"']|"[^"]*"|'[^']*')*>""")


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    start: int
    # Where its closing tag starts, or where it ends if it has none.
    close: int = 0
    children: list["Element"] = field(default_factory=list)
    # The text of each of its `<dim>`s. They are half of all elements, so they get no object.
    dims: list[str] = field(default_factory=list)

    def first(self, tag: str) -> "Element | None":
        return next((child for child in self.children if child.tag == tag), None)

    def within(self, container: str, tag: str) -> list["Element"]:
        return [
            each
            for child in self.children
            if child.tag == container
            for each in child.children
            if each.tag == tag
        ]

    def walk(self) -> Iterator["Element"]:
        pending = [self]
        while pending:
            element = pending.pop()
            yield element
            pending += reversed(element.children)

    def opening(self, text: str) -> Span:
        found = _TAG.match(text, self.start)
        return Span(self.start, found.end() if found else self.start)

    def extent(self, text: str) -> Span:
        opening = self.opening(text)
        is_empty = text.startswith("/>", opening.end - 2)
        return opening if is_empty else Span(self.start, text.index(">", self.close) + 1)

    def places(self, text: str) -> dict[str, tuple[Span, Span]]:
        """Those of each attribute's name and of its value, without the quotes."""
        places, at = {}, self.start + 1 + len(self.tag)
        while found := _ATTRIBUTE.match(text, at):
            places[found[1]] = Span(*found.span(1)), Span(*found.span(found.lastindex or 2))
            at = found.end()
        return places


def parse(text: str) -> Element:
    """The root. Raises `Unparsable` at the first error, and at the declaration of an entity."""
    data = text.encode("utf-8", "replace")
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    stack = [Element("", {}, 0)]
    offset = _Offsets(data).of if len(data) != len(text) else int
    written: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        written.clear()
        if tag != "dim":
            element = Element(tag, attributes, offset(parser.CurrentByteIndex))
            stack[-1].children.append(element)
            stack.append(element)
            if len(stack) > MAX_NESTING:
                raise too_deep()

    def end(tag: str) -> None:
        if tag == "dim":
            stack[-1].dims.append("".join(written))
        else:
            stack.pop().close = offset(parser.CurrentByteIndex)

    def refuse_entity(*_: object) -> None:
        raise _fault(
            text, offset(parser.CurrentByteIndex), "it declares an entity, and none is ever expanded"
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = written.append, refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        at = Buffer(text).offset(error.lineno - 1, error.offset)
        raise _fault(text, at, _explained(expat.errors.messages[error.code], stack[-1].tag)) from None
    return stack[0].children[0]


def _explained(message: str, open_tag: str) -> str:
    errors = expat.errors
    if open_tag and message in (errors.XML_ERROR_NO_ELEMENTS, errors.XML_ERROR_UNCLOSED_TOKEN):
        return f"the file ends inside <{open_tag}>; it may be cut short"
    return f"this does not close <{open_tag}>" if message == errors.XML_ERROR_TAG_MISMATCH else message


def _fault(text: str, at: int, message: str) -> Unparsable:
    return Unparsable("XML", SyntaxFault(Span(at, min(at + 1, len(text))), message))


class _Offsets:
    """Turns ascending offsets in bytes into offsets in characters."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._bytes = self._characters = 0

    def of(self, at: int) -> int:
        self._characters += len(self._data[self._bytes : at].decode())
        self._bytes = at
        return self._characters
