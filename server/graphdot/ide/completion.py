"""Completion of fields, enum values, ops, attributes and inputs, filtered here as the lists can be huge."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from graphdot.analysis.documentation import Documentation
from graphdot.dialects.registry import load
from graphdot.dialects.text_form import TextForm
from graphdot.ide.op_help import attribute_markdown, call_form, op_markdown
from graphdot.ide.snippets import node_snippet
from graphdot.ide.targets import graph_at
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.signature import OpSignature, OpText
from graphdot.protobuf.completion import CompletionContext
from graphdot.reading.detect import default_form
from graphdot.reading.document import TextDocument
from graphdot.text.buffer import Buffer
from graphdot.text.span import Span

MOST_CHOICES = 100
# Each op's documentation is read from disk, so only the best matches carry theirs.
_DOCUMENTED = 12


@dataclass(frozen=True)
class Choice:
    label: str
    kind: Literal["field", "constant", "op", "attribute", "value", "function", "snippet"]
    text: str
    detail: str = ""
    documentation: str = ""
    # For a field or a whole node: `text` in the LSP's snippet syntax.
    snippet: str = ""


class Completions(NamedTuple):
    span: Span
    choices: list[Choice]


def complete(
    document: TextDocument, analysis: Analysis | None, offset: int, documentation: Documentation
) -> Completions | None:
    """`analysis` is None while the text holds no graph yet."""
    dialect, form = (
        (document.detection.dialect, document.form) if document.form else default_form(document.path)
    )
    context = form.context_at(document.text, document.pages, offset)
    if context is None:
        return None
    typed = document.text.slice(context.span.start, offset)
    control = context.kind == "input" and typed.startswith("^")
    span = Span(context.span.start + control, context.span.end)
    completer = _Completer(document.text, dialect, form, analysis, context, typed[control:], documentation)
    return Completions(span, list(completer.choices(control))[:MOST_CHOICES])


def best_matches(typed: str, names: Iterable[str], limit: int = MOST_CHOICES) -> list[str]:
    """Those that start with `typed`, then those that contain it, then those with its letters in order."""
    wanted = typed.lower()
    scattered = re.compile("".join(f"[^{re.escape(c)}]*+{re.escape(c)}" for c in wanted), re.S).match
    found = ((name, lower) for name in names if scattered(lower := name.lower()))
    ranked = heapq.nsmallest(
        limit, found, key=lambda m: (not m[1].startswith(wanted), wanted not in m[1], len(m[1]) * bool(typed))
    )
    return [name for name, _ in ranked]


class _Completer:
    def __init__(
        self,
        text: Buffer,
        dialect: str,
        form: TextForm,
        analysis: Analysis | None,
        context: CompletionContext,
        typed: str,
        documentation: Documentation,
    ) -> None:
        self._text = text
        self._dialect_name = dialect
        self._dialect = load(dialect)
        self._form = form
        self._analysis = analysis
        self._context = context
        self._typed = typed
        self._documentation = documentation
        self._graph: Graph | None = None
        self._node: Node | None = None
        if analysis and context.kind != "field" and (found := analysis.model.member_at(context.anchor)):
            self._graph, member = found
            self._node = member if isinstance(member, Node) else None
        elif analysis:
            self._graph = graph_at(analysis.model, context.anchor)
        self._signature = self._node.signature(self._graph) if self._node and self._graph else None

    def choices(self, control: bool) -> Iterator[Choice]:
        kinds: dict[str, Callable[[], Iterator[Choice]]] = {
            "field": self._fields,
            "constant": self._constants,
            "op": self._ops,
            "input": lambda: self._inputs(control),
            "attribute": self._attributes,
            "attribute-value": self._attribute_values,
            "function": self._functions,
        }
        return kinds[self._context.kind]()

    def _fields(self) -> Iterator[Choice]:
        context = self._context
        for name in best_matches(self._typed, context.choices):
            detail, is_message, template = context.choices[name]
            if template:
                yield Choice(name, "snippet", "", detail, snippet=template)
            else:
                snippet = f"{name} {{\n\t$0\n}}" if is_message else f"{name}: "
                yield Choice(name, "field", name, detail.strip(), snippet=snippet)
        if context.node_field is not None:
            for signature, documentation in self._matching_ops():
                snippet = node_snippet(self._form, context.node_field, signature)
                yield Choice(
                    signature.name,
                    "snippet",
                    "",
                    f"a whole node: {call_form(signature)}",
                    documentation,
                    snippet,
                )

    def _constants(self) -> Iterator[Choice]:
        choices = self._context.choices
        spec = self._signature.attributes.get(self._context.attribute) if self._signature else None
        allowed = (
            set(map(self._form.dtype_word, spec.allowed)) & choices.keys()
            if spec and "type" in spec.kind
            else None
        )
        # A dtype that is written as a number is found by its name.
        labels = {choices[text].detail or text: text for text in choices if not allowed or text in allowed}
        return (Choice(label, "constant", labels[label]) for label in best_matches(self._typed, labels))

    def _ops(self) -> Iterator[Choice]:
        for signature, documentation in self._matching_ops():
            yield Choice(
                signature.name, "op", self._string(signature.name), call_form(signature), documentation
            )

    def _matching_ops(self) -> Iterator[tuple[OpSignature, str]]:
        domain = self._node.domain if self._node else "" if self._context.kind == "op" else None
        known = dict(self._dialect.offered_ops(self._graph, domain))
        for function in self._graph.root.functions if self._graph else ():
            if function.signature and domain in (None, function.signature.domain):
                known[function.name] = partial(getattr, function, "signature")
        for rank, name in enumerate(best_matches(self._typed, known)):
            if signature := known[name]():
                yield (
                    signature,
                    op_markdown(signature, self._text_of(signature)) if rank < _DOCUMENTED else "",
                )

    def _inputs(self, control: bool) -> Iterator[Choice]:
        if self._analysis is None:
            return
        scopes = _visible(self._graph)
        own = self._node.defines if self._node else ()
        typed = self._typed.partition(":")[0] if self._node and self._node.is_read_by_name else self._typed
        # A side packet is shown under another name than its symbol, and is no input.
        for symbol in best_matches(
            typed, (s for s in scopes if s not in own and self._dialect.naming.display_name(s) == s)
        ):
            scope = scopes[symbol]
            producer = scope.definitions[symbol]
            if control:
                yield Choice(symbol, "value", self._string(symbol), producer.what)
                continue
            for port, of_type in enumerate(self._analysis.output_types(scope, producer)[:MOST_CHOICES]):
                if len(producer.defines) == 1 or producer.defines[port] == symbol:
                    name = producer.reference(port, scope)
                    detail = f"{of_type.describe()} · {producer.what}"
                    yield Choice(name, "value", self._string(name), detail.strip(" ·"))

    def _attributes(self) -> Iterator[Choice]:
        signature, given = self._signature, self._node.attributes if self._node else {}
        if signature:
            current = self._text.slice(*self._context.span)
            text = self._text_of(signature)
            specs = sorted(signature.attributes.values(), key=lambda spec: not spec.required)
            for name in best_matches(
                self._typed, (s.name for s in specs if s.name not in given or s.name == current)
            ):
                spec = signature.attributes[name]
                detail = spec.kind + ", required" * spec.required
                yield Choice(
                    name, "attribute", self._string(name), detail, attribute_markdown(signature, spec, text)
                )

    def _attribute_values(self) -> Iterator[Choice]:
        values = (
            self._dialect.attribute_choices(self._signature, self._context.attribute)
            if self._signature
            else ()
        )
        return (Choice(value, "constant", self._string(value)) for value in best_matches(self._typed, values))

    def _functions(self) -> Iterator[Choice]:
        functions = (
            {function.name: function.signature for function in self._graph.root.functions}
            if self._graph
            else {}
        )
        for name in best_matches(self._typed, functions):
            yield Choice(name, "function", self._string(name), call_form(s) if (s := functions[name]) else "")

    def _text_of(self, signature: OpSignature) -> OpText:
        return self._documentation.of(self._dialect_name, signature)

    def _string(self, name: str) -> str:
        text = self._form.written(self._text, self._context.span, name)
        return f'"{text}"' if self._context.bare and not text.startswith('"') else text


def _visible(graph: Graph | None) -> dict[str, Graph]:
    """Each symbol with its graph. The latest come first, and an inner name hides an outer one."""
    scopes: dict[str, Graph] = {}
    while graph:
        scopes |= {symbol: graph for symbol in reversed(list(graph.definitions)) if symbol not in scopes}
        graph = graph.outer
    return scopes
