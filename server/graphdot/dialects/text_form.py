"""A way in which a dialect is written as text: how it is read, and how an editor adds to it."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from graphdot.cancel import CancelToken
from graphdot.errors import Refused, UnreadableFile
from graphdot.ir.faults import SyntaxFault
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node
from graphdot.ir.signature import AttributeSpec, OpSignature
from graphdot.protobuf.completion import CompletionContext, CompletionRules, context_at
from graphdot.protobuf.containers import Container
from graphdot.protobuf.formatter import format_protobuf
from graphdot.protobuf.layout import Place
from graphdot.protobuf.node_count import count_in_protobuf_text
from graphdot.protobuf.paged import Paged
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.parser import Parser
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tokens import escape
from graphdot.protobuf.tree import Field
from graphdot.text.buffer import Buffer
from graphdot.text.edits import Edit, before, line_end
from graphdot.text.span import Span

# Wraps a piece of a snippet that the user is to replace.
Editable = Callable[[str], str]


class Syntax(NamedTuple):
    fields: list[Field]
    faults: list[SyntaxFault]


class Unparsable(UnreadableFile):
    """From a form whose parser cannot go on after an error."""

    def __init__(self, language: str, fault: SyntaxFault) -> None:
        super().__init__(fault.message)
        self.language = language
        self.fault = fault


class TextForm(ABC):
    """The defaults are those of protobuf's notation."""

    # Where scanning starts, for a form that is kept in pages. Any other is parsed whole after each edit.
    root: Place | None = None
    # The fields that hold metadata, which an editor folds away where they are long.
    asides: Sequence[str] = ()
    # False where an input is not written as a name, so that rename and refactorings do not apply.
    refers_by_name = True

    @abstractmethod
    def read(self, text: Buffer, pages: PagedText | None, syntax: Callable[[], Syntax]) -> Model:
        """`syntax` gives what `parse` does. Raises `UnreadableFile` only if the text holds no graph."""

    def locate(self, model: Model) -> None:  # noqa: B027 - few forms need it
        """Is told of what `read` gave, once that has its path and before anyone else has it."""

    def containers(self, text: Buffer) -> Iterable[Span]:
        """What folds, outermost first, where `parse` gives no fields."""
        return ()

    def parse(self, text: str) -> Syntax:
        parser = Parser(text, [None], landmarks=("node",))
        return Syntax(parser.parse_all(), parser.faults)

    def count_nodes(self, text: str) -> int:
        """Only as exact as the limit needs."""
        return count_in_protobuf_text(text)

    def format(self, text: str, indent: str, newline: str) -> str:
        return format_protobuf(text, indent, newline)

    def context_at(self, text: Buffer, pages: PagedText | None, offset: int) -> CompletionContext | None:
        return None

    def written(self, text: Buffer, span: Span, name: str) -> str:
        """What puts `name` where a name stands at `span`."""
        return escape(name)

    def rewritten(self, text: Buffer, pages: PagedText | None, old: Proto, new: Proto) -> list[Edit]:
        """The edits after which a sound text that holds `old` holds `new`."""
        raise Refused("this kind of text cannot be rewritten")

    def whole(self, model: Model, pages: PagedText | None) -> Proto:
        """The message of a sound text, with its large tensors."""
        raise Refused("this kind of text cannot be written as a binary")

    def dtype_word(self, dtype: str) -> str:
        """How it writes the dtype of this NumPy name."""
        return dtype

    def attribute_text(
        self, spec: AttributeSpec, known: Sequence[object] = (), editable: Editable = str
    ) -> str:
        """The attribute with the `known` values, or else ones to start from. Empty if it has no form."""
        return ""

    def node_text(self, node_field: str, signature: OpSignature, editable: Editable) -> str:
        """A whole node with its required inputs and attributes."""
        return ""

    def attribute_insertion(self, text: Buffer, graph: Graph, node: Node, attributes: Sequence[str]) -> Edit:
        """Adds these results of `attribute_text` to the node."""
        extent = graph.span(node)
        op = graph.span(node, "op")
        assert extent and op
        brace = extent.end - 1
        margin = re.search(r"[\r\n]([ \t]*)\Z", before(text, brace))
        if margin is None:
            return Edit(Span(brace, brace), "".join(f"{attribute} " for attribute in attributes))
        step = "\t" if "\t" in before(text, op.start).rpartition("\n")[2] else "  "
        lines = [f"{step}{attribute}{line_end(text)}{margin[1]}" for attribute in attributes]
        return Edit(Span(brace, brace), "".join(lines))


class PagedForm(TextForm):
    """Protobuf text with a schema, in which an edit costs what it touches."""

    root: Place

    def __init__(self, root: Place, reader: Callable[[Container], Model], rules: CompletionRules) -> None:
        self.root = root
        self._reader = reader
        self._rules = rules

    def read(self, text: Buffer, pages: PagedText | None, syntax: Callable[[], Syntax]) -> Model:
        assert pages
        root = Paged.root(pages)
        return with_text(self._reader(root), text, root.faults, root.whole)

    def context_at(self, text: Buffer, pages: PagedText | None, offset: int) -> CompletionContext | None:
        return context_at(text, pages, offset, self._rules, self.root.types)

    def rewritten(self, text: Buffer, pages: PagedText | None, old: Proto, new: Proto) -> list[Edit]:
        from graphdot.protobuf.rewriting import Rewriter, paged_fields

        assert pages
        return Rewriter(text).run(paged_fields(pages), old, new)

    def whole(self, model: Model, pages: PagedText | None) -> Proto:
        from graphdot.protobuf.whole_text import whole_message

        assert pages
        return whole_message(pages)


@dataclass(frozen=True)
class SchemalessForm(TextForm):
    """Protobuf text of which only some fields are known, from `rules.fields`."""

    reader: Callable[[Sequence[Field]], Model]
    rules: CompletionRules

    def read(self, text: Buffer, pages: PagedText | None, syntax: Callable[[], Syntax]) -> Model:
        fields, faults = syntax()
        return with_text(self.reader(fields), text, lambda: [faults, list(self.rules.fields.faults(fields))])

    def count_nodes(self, text: str) -> int:
        return count_in_protobuf_text(text, self.rules.node_fields[0])

    def context_at(self, text: Buffer, pages: PagedText | None, offset: int) -> CompletionContext | None:
        return context_at(text, None, offset, self.rules)


def with_text(
    model: Model,
    text: Buffer,
    faults: Callable[[], Iterable[Sequence[SyntaxFault]]],
    build_proto: Callable[[], Proto] = lambda: None,
) -> Model:
    """`faults` gives them in batches, between which the search can be cancelled."""

    def problems(cancel: CancelToken) -> list[SyntaxFault]:
        found: list[SyntaxFault] = []
        for batch in faults():
            cancel.check()
            found += batch
        return found

    return replace(model, text=text, find_syntax_problems=problems, build_proto=build_proto)


def required_inputs(signature: OpSignature) -> list[str]:
    """A name for each input that a new node must have."""
    names = []
    for parameter in signature.inputs:
        count = signature.attributes.get(parameter.count_attribute)
        names += [] if parameter.optional else [parameter.name] * max((count and count.minimum) or 1, 1)
    return names


def node_block(node_field: str, lines: Iterable[str]) -> str:
    return "".join([f"{node_field} {{\n", *(f"\t{line}\n" for line in lines), "}"])
