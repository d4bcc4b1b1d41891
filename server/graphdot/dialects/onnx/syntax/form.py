"""ONNX's textual syntax: how it is read, and how an editor adds to it."""

import re
from collections.abc import Callable, Sequence

from graphdot.dialects.onnx.reader import read_bare_graph, read_model
from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.syntax.formatter import format_onnx
from graphdot.dialects.onnx.syntax.head_completion import TYPES, head_words
from graphdot.dialects.onnx.syntax.node_count import count_nodes
from graphdot.dialects.onnx.syntax.parser import START
from graphdot.dialects.onnx.syntax.scanner import scan
from graphdot.dialects.onnx.text_forms import required_outputs
from graphdot.dialects.text_form import Editable, Syntax, TextForm, required_inputs, with_text
from graphdot.ir.attributes import item_kind
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node
from graphdot.ir.signature import AttributeSpec, OpSignature
from graphdot.protobuf.completion import CompletionContext, Wanted
from graphdot.protobuf.layout import Layout, Place
from graphdot.protobuf.paged import Paged
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.scanner import LOOKAHEAD_CHARACTERS
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tokens import escape
from graphdot.text.buffer import Buffer
from graphdot.text.edits import Edit, after
from graphdot.text.span import Span

# What belongs after each of these starts of a line.
_WANTED: list[tuple[Wanted, re.Pattern[str]]] = [
    (
        "attribute-value",
        re.compile(r"=\s*[\w.]+\s*(?:\([^()]*\)\s*)?<(?:[^<>]*,)?\s*(?P<attribute>\w+)\s*=\s*$"),
    ),
    ("attribute", re.compile(r"=\s*[\w.]+\s*(?:\([^()]*\)\s*)?<(?:[^<>\[]*(?:\[[^\]]*\])?[^<>\[]*,)*\s*$")),
    ("input", re.compile(r"(?:=\s*[\w.:]+|>)\s*(?<!=>)(?<!=> )\([^()]*$")),
    ("op", re.compile(r"^[^<(]*=\s*(?:\w+\.)*$")),
    ("field", re.compile(r"^\s*$")),
]
# For each kind of attribute, a value to start from.
_VALUES = {"int": "1", "float": "0.0", "string": '""', "tensor": "float {0}", "graph": "body () => () {}"}


class OnnxSyntax(TextForm):
    root = Place(Layout(frozenset(), {}, scan=scan), message_type("onnx.ModelProto")).within(START)

    def read(self, text: Buffer, pages: PagedText | None, syntax: Callable[[], Syntax]) -> Model:
        assert pages
        root = Paged.root(pages)
        fields = (field for page in pages.pages for block in page.blocks for field in block.fields)
        # A graph with no header before it is a bare graph.
        is_bare = all(field.name == "graph" for field in fields)
        model = read_bare_graph(root.children("graph")[0]) if is_bare else read_model(root)
        return with_text(model, text, root.faults, root.whole)

    def count_nodes(self, text: str) -> int:
        return count_nodes(text)

    def format(self, text: str, indent: str, newline: str) -> str:
        return format_onnx(text, indent, newline)

    def written(self, text: Buffer, span: Span, name: str) -> str:
        from graphdot.dialects.onnx.syntax.rewriting import name_text

        return name_text(text, span, name)

    def rewritten(self, text: Buffer, pages: PagedText | None, old: Proto, new: Proto) -> list[Edit]:
        from graphdot.dialects.onnx.syntax.rewriting import SyntaxRewriter
        from graphdot.protobuf.rewriting import paged_fields

        assert pages
        return SyntaxRewriter(text).run(paged_fields(pages), old, new)

    def whole(self, model: Model, pages: PagedText | None) -> Proto:
        from graphdot.protobuf.payloads import with_text_payload
        from graphdot.protobuf.pieces import copied
        from graphdot.protobuf.tensors import tensors_in

        message, main = copied(model.proto), model.main
        for tensor, *_ in tensors_in(message):
            if tensor.HasField("omitted"):
                # These offsets count from the start of the text, so the first member can pass for the owner.
                first = min((*main.declared[:1], *main.nodes[:1]), key=main.origin)
                tensor.omitted.offset -= main.origin(first)
                tensor.CopyFrom(with_text_payload(main, first, tensor))
        return message

    def context_at(self, text: Buffer, pages: PagedText | None, offset: int) -> CompletionContext | None:
        line = re.split(r"[\r\n{]", text.slice(max(offset - LOOKAHEAD_CHARACTERS, 0), offset))[-1]
        quoted = line.count('"') % 2 == 1
        typed = line.rpartition('"')[2] if quoted else re.split(r"\W", line)[-1]
        before = line[: len(line) - len(typed) - quoted]
        if re.search(r"#|//", re.sub(r'"[^"]*"', "", before)):
            return None
        rest = re.match(r'[^"\n]*(?=")|' if quoted else r"\w*", after(text, offset))
        span = Span(offset - len(typed), offset + (rest.end() if rest else 0))
        anchor = offset - len(line.lstrip())
        start = max(span.start - LOOKAHEAD_CHARACTERS, 0)
        words = None if quoted else head_words(text.slice(start, span.start), start == 0)
        if words is not None:
            return CompletionContext("constant" if words is TYPES else "field", span, anchor, choices=words)
        # A whole node takes a line of its own. Before more text, this is the name of an output.
        if not before.strip() and re.match(r"[ \t]*+[^\s#/}]", after(text, span.end)):
            return None
        for kind, pattern in _WANTED:
            if match := pattern.search(before):
                bare, attribute = (
                    not quoted and kind == "attribute-value",
                    match.groupdict().get("attribute", ""),
                )
                return CompletionContext(kind, span, anchor, bare, node_field="", attribute=attribute)
        return None

    def attribute_text(
        self, spec: AttributeSpec, known: Sequence[object] = (), editable: Editable = str
    ) -> str:
        value = editable(_VALUES.get(item_kind(spec.kind), _VALUES["int"]))
        return f"{spec.name} = [{value}]" if spec.kind.startswith("list(") else f"{spec.name} = {value}"

    def node_text(self, node_field: str, signature: OpSignature, editable: Editable) -> str:
        outputs = ", ".join(map(editable, required_outputs(signature)))
        op = ".".join(filter(None, (signature.domain, escape(signature.name))))
        attributes = ", ".join(
            self.attribute_text(spec, (), editable) for spec in signature.required_attributes
        )
        inputs = ", ".join(map(editable, required_inputs(signature)))
        return f"{outputs} = {op} <{attributes}> ({inputs})" if attributes else f"{outputs} = {op} ({inputs})"

    def attribute_insertion(self, text: Buffer, graph: Graph, node: Node, attributes: Sequence[str]) -> Edit:
        first = next((mark.span.start for mark in node.marks if mark.role == "attribute"), None)
        if first is not None:
            return Edit(Span(first, first).shifted(graph.origin(node)), f"{', '.join(attributes)}, ")
        op = graph.span(node, "op")
        assert op
        overload = re.match(r'"?(?::\w+)?', after(text, op.end))
        end = op.end + (overload.end() if overload else 0)
        return Edit(Span(end, end), f" <{', '.join(attributes)}>")
