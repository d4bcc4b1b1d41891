"""The XML, as a form of text."""

from collections.abc import Callable, Iterator

from graphdot.dialects.openvino import elements
from graphdot.dialects.openvino.reader import read_net
from graphdot.dialects.openvino.weights import weights_of
from graphdot.dialects.text_form import Syntax, TextForm, with_text
from graphdot.errors import Refused
from graphdot.ir.graph import Model
from graphdot.protobuf.pages import PagedText
from graphdot.text.buffer import Buffer
from graphdot.text.span import Span


class Xml(TextForm):
    # Its layers are wired by ids, in another part of the text.
    refers_by_name = False

    def read(self, text: Buffer, pages: PagedText | None, syntax: Callable[[], Syntax]) -> Model:
        whole = str(text)
        model, faults = read_net(elements.parse(whole), whole)
        return with_text(model, text, lambda: [faults])

    def locate(self, model: Model) -> None:
        weights_of(model).locate(model)

    def parse(self, text: str) -> Syntax:
        return Syntax([], [])

    def containers(self, text: Buffer) -> Iterator[Span]:
        whole = str(text)
        found = (element for element in elements.parse(whole).walk() if element.children)
        return (element.extent(whole) for element in found if element.tag not in ("input", "output"))

    def count_nodes(self, text: str) -> int:
        return text.count("<layer ")

    def format(self, text: str, indent: str, newline: str) -> str:
        raise Refused("GraphDot does not format XML")
