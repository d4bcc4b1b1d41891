"""Quick fixes for problems."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphdot.formats.editing.naming import written
from graphdot.formats.editing.snippets import attribute_text
from graphdot.ide.edits import Edit, after, before, deletions, line_end
from graphdot.ide.snapshot import Snapshot
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.problems import Problem
from graphdot.ir.signature import AttributeSpec, OpSignature
from graphdot.syntax.tokens import unescape
from graphdot.syntax.tree import walk
from graphdot.text.span import Span

_STATED_SHAPES = AttributeSpec("_output_shapes", "list(shape)", required=False)


class QuickFix(NamedTuple):
    title: str
    edits: Sequence[Edit]
    problem: Problem


def quick_fixes(snapshot: Snapshot, span: Span) -> Iterator[QuickFix]:
    for problem in snapshot.facts.problems:
        if problem.span and problem.span.start <= span.end and span.start <= problem.span.end:
            yield from (QuickFix(title, edits, problem) for title, edits in _fixes(snapshot, problem))


def _fixes(snapshot: Snapshot, problem: Problem) -> Iterator[tuple[str, Sequence[Edit]]]:
    graph, node, fix = problem.graph, problem.member, problem.fix
    if fix:
        text = (
            written(snapshot.document, fix.span, unescape(fix.text).decode())
            if problem.code == "unknown-input"
            else fix.text
        )
        yield fix.title, [Edit(fix.span, text)]
        alike = [
            p.fix
            for p in snapshot.facts.problems
            if p.fix and (p.code, p.message) == ("syntax", problem.message)
        ]
        if len(alike) > 1:
            yield f"Mend all {len(alike)} such places", [Edit(other.span, other.text) for other in alike]
    elif not (graph and isinstance(node, Node)):
        return
    elif problem.code == "missing-attr" and (signature := node.signature(graph)):
        missing = [
            spec
            for spec in signature.attributes.values()
            if spec.required and spec.name not in node.attributes
        ]
        texts = [
            attribute_text(snapshot.document, spec, _implied(snapshot, graph, node, signature, spec))
            for spec in missing
        ]
        yield (
            f"Add {', '.join(repr(spec.name) for spec in missing)}",
            [_insertion(snapshot, graph, node, texts)],
        )
    elif problem.code == "stale-shape" and (
        entry := _attribute_extent(snapshot, graph, node, _STATED_SHAPES.name)
    ):
        shapes = [of_type.shape for of_type in snapshot.facts.inferred.get(node, ())]
        if shapes:
            yield (
                "Write the inferred shapes",
                [Edit(entry, attribute_text(snapshot.document, _STATED_SHAPES, shapes))],
            )
        yield f"Remove {_STATED_SHAPES.name}", deletions(snapshot.text, [entry])


def _implied(
    snapshot: Snapshot, graph: Graph, node: Node, signature: OpSignature, spec: AttributeSpec
) -> list[object]:
    """The value that the node's inputs imply: their dtype, or their number."""
    parameter = next((p for p in signature.inputs if spec.name in (p.type_variable, p.count_attribute)), None)
    if parameter is None:
        return (
            [node.constant.type.dtype]
            if node.constant and spec.kind == "type" and node.constant.type.dtype
            else []
        )
    named = zip(node.input_names(graph), node.refs, strict=True)
    refs = [ref for formal, ref in named if formal.partition("[")[0] == parameter.name]
    if spec.kind == "int":
        return [len(refs)]
    dtypes: list[object] = [snapshot.facts.type_of(graph.resolve(ref)).dtype for ref in refs]
    if None in dtypes:
        return []
    return dtypes if "list" in spec.kind else dtypes[:1]


def _insertion(snapshot: Snapshot, graph: Graph, node: Node, attributes: list[str]) -> Edit:
    text, extent, op = snapshot.text, graph.span(node), graph.span(node, "op")
    assert extent and op
    if snapshot.document.is_onnx_syntax:
        first = next((mark.span.start for mark in node.marks if mark.role == "attribute"), None)
        if first is not None:
            return Edit(Span(first, first).shifted(graph.origin(node)), f"{', '.join(attributes)}, ")
        overload = re.match(r'"?(?::\w+)?', after(text, op.end))
        end = op.end + (overload.end() if overload else 0)
        return Edit(Span(end, end), f" <{', '.join(attributes)}>")
    brace = extent.end - 1
    margin = re.search(r"[\r\n]([ \t]*)\Z", before(text, brace))
    step = "\t" if margin and "\t" in before(text, op.start).rpartition("\n")[2] else "  "
    lines = [
        f"{step}{attribute}{line_end(text)}{margin[1]}" if margin else f"{attribute} "
        for attribute in attributes
    ]
    return Edit(Span(brace, brace), "".join(lines))


def _attribute_extent(snapshot: Snapshot, graph: Graph, node: Node, name: str) -> Span | None:
    key = graph.span(node, "attribute", name) if name in node.attributes else None
    for field, origin in snapshot.document.fields_between(*key) if key else ():
        for entry in walk([field]):
            if (
                key
                and any(child.content.shifted(origin) == key for child in entry.children)
                and not entry.listed
            ):
                return entry.extent.shifted(origin)
    return None
