"""Quick fixes for problems."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphdot.dialects.registry import dialect_of
from graphdot.ide.closing import closing
from graphdot.ide.snapshot import Snapshot
from graphdot.ir.attributes import item_kind
from graphdot.ir.faults import NEVER_CLOSED
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.problems import Problem
from graphdot.ir.signature import AttributeSpec, OpSignature
from graphdot.protobuf.tokens import unescape
from graphdot.protobuf.tree import walk
from graphdot.text.edits import Edit, deletions
from graphdot.text.span import Span
from graphdot.text.spelling import closest

_MOST_CHOICES = 6


class QuickFix(NamedTuple):
    title: str
    edits: Sequence[Edit]
    problem: Problem


def quick_fixes(snapshot: Snapshot, span: Span) -> Iterator[QuickFix]:
    for problem in snapshot.analysis.problems:
        if problem.span and problem.span.start <= span.end and span.start <= problem.span.end:
            yield from (QuickFix(title, edits, problem) for title, edits in _fixes(snapshot, problem))


def _fixes(snapshot: Snapshot, problem: Problem) -> Iterator[tuple[str, Sequence[Edit]]]:
    graph = problem.graph
    node = problem.member
    fix = problem.fix
    form = snapshot.form
    if fix:
        yield fix.title, [_mending(snapshot, problem)]
        alike = [
            p
            for p in snapshot.analysis.problems
            if p.fix and (p.code, p.message) == ("syntax", problem.message)
        ]
        if len(alike) > 1:
            yield f"Mend all {len(alike)} such places", [_mending(snapshot, other) for other in alike]
    elif not (graph and isinstance(node, Node) and form.refers_by_name):
        return
    elif problem.code == "missing-attr" and (signature := node.signature(graph)):
        missing = [spec for spec in signature.required_attributes if spec.name not in node.attributes]
        texts = [
            form.attribute_text(spec, _implied(snapshot, graph, node, signature, spec)) for spec in missing
        ]
        if all(texts):
            names = ", ".join(repr(spec.name) for spec in missing)
            yield f"Add {names}", [form.attribute_insertion(snapshot.text, graph, node, texts)]
    elif problem.code == "stale-shape":
        yield from _stale_shape_fixes(snapshot, graph, node)
    elif problem.code == "bad-attr" and problem.span:
        yield from _choice_fixes(snapshot, graph, node, problem.span)


def _mending(snapshot: Snapshot, problem: Problem) -> Edit:
    fix = problem.fix
    assert fix
    if problem.code == "unknown-input":
        return Edit(fix.span, snapshot.form.written(snapshot.text, fix.span, unescape(fix.text).decode()))
    if problem.span and NEVER_CLOSED in problem.message:
        return closing(snapshot.text, problem.span.start, fix.span.start, fix.text)
    return Edit(fix.span, fix.text)


def _choice_fixes(
    snapshot: Snapshot, graph: Graph, node: Node, value: Span
) -> Iterator[tuple[str, Sequence[Edit]]]:
    """For a string that is none of its attribute's choices: the nearest, or else each of a few."""
    signature = node.signature(graph)
    name = next((name for name in node.attributes if graph.span(node, "attribute-value", name) == value), "")
    if not (signature and name and item_kind(node.attributes[name].kind) == "string"):
        return
    choices = dialect_of(snapshot.model).attribute_choices(signature, name)
    for string in re.finditer(r"""(["'])(.*?)\1""", snapshot.text.slice(*value)):
        if string[2] not in choices:
            near = closest(string[2], choices)
            for choice in [near] if near else choices[:_MOST_CHOICES]:
                yield f"Change to '{choice}'", [Edit(Span(*string.span(2)).shifted(value.start), choice)]
            return


def _stale_shape_fixes(snapshot: Snapshot, graph: Graph, node: Node) -> Iterator[tuple[str, Sequence[Edit]]]:
    name = dialect_of(snapshot.model).special_attributes.stated_shapes
    entry = _attribute_extent(snapshot, graph, node, name)
    if entry is None:
        return
    if shapes := [of_type.shape for of_type in snapshot.analysis.inferred.get(node, ())]:
        spec = AttributeSpec(name, "list(shape)", required=False)
        yield "Write the inferred shapes", [Edit(entry, snapshot.form.attribute_text(spec, shapes))]
    yield f"Remove {name}", deletions(snapshot.text, [entry])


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
    dtypes: list[object] = [snapshot.analysis.type_of(graph.resolve(ref)).dtype for ref in refs]
    if None in dtypes:
        return []
    return dtypes if "list" in spec.kind else dtypes[:1]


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
