"""Checks each node's op: that it has one, that it is known, and that the node fits it."""

import functools
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from graphdot.analysis.checks.signatures import check_node
from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.ir.attributes import item_kind
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node, Segment
from graphdot.ir.problems import Finding, Problem
from graphdot.limits import MAX_REPORTED_EACH
from graphdot.text.spelling import closest
from graphdot.text.wording import quoted

# Looking for a similar name takes a pass over all names, so a flood of unknown ones gets only some hints.
_SUGGESTIONS = 25


class _Checked(NamedTuple):
    context: Hashable
    findings: list[Finding]
    unknown: list[Node]
    # A function's signature may change while the nodes that call it do not.
    callers: list[Node]
    # The functions that attributes name and the file lacks.
    missing: list[tuple[Node, str]]


class _Latest:
    """A segment's last verdict, which holds for as long as its context does."""

    def __init__(self, segment: Segment) -> None:
        self.checked: _Checked | None = None


def check_ops(graphs: Sequence[Graph], *, lenient: bool, cancel: CancelToken) -> Iterator[Problem]:
    """`lenient` is for graphs whose consumer is not the framework, and needs fewer attributes."""
    unknown: dict[tuple[str, str], list[tuple[Graph, Node]]] = {}
    hints: dict[str, str | None] = {}
    functions = {
        graph: frozenset(f.body.call_name for f in graph.functions) for graph in graphs if not graph.parent
    }
    for graph in graphs:
        context = (lenient, functions[graph.root], _versions(graph))
        for segment, _ in graph.body.segments:
            cancel.check()
            latest = kept_on(segment, _Latest)
            checked = latest.checked
            if checked is None or checked.context != context:
                checked = latest.checked = _check_segment(graph, segment, context, lenient)
            calls = [
                f
                for node in checked.callers
                if (s := node.signature(graph))
                for f in check_node(graph, node, s)
            ]
            yield from (finding.placed(graph) for finding in (*checked.findings, *calls))
            for node, name in checked.missing:
                if name not in hints:
                    names = (function.name for function in graph.root.functions)
                    hints[name] = closest(name, names) if len(hints) < _SUGGESTIONS else None
                message = f"the file has no function {quoted(name)}"
                yield Finding(node, "unknown-op", message, "function", name, hints[name]).placed(graph)
            for node in checked.unknown:
                unknown.setdefault((node.domain, node.op), []).append((graph, node))
    for index, uses in enumerate(unknown.values()):
        cancel.check()
        yield from _report_unknown(uses, suggest=index < _SUGGESTIONS)


def _versions(graph: Graph | None) -> Hashable:
    """All else that the verdict on a node depends on."""
    if graph is None:
        return ()
    lists = any(parameter.variadic for parameter in graph.signature.inputs) if graph.signature else False
    return (tuple(graph.body.versions.items()), lists, _versions(graph.parent))


def _check_segment(graph: Graph, segment: Segment, context: Hashable, lenient: bool) -> _Checked:
    checked = _Checked(context, [], [], [], [])
    sound: set[Hashable] = set()
    for node in segment.nodes:
        if not node.op:
            subject = quoted(node.label) if node.label else "this node"
            lacking = quoted(node.op_field) if node.op_field else "op type"
            checked.findings.append(Finding(node, "missing-op", f"{subject} has no {lacking}"))
        elif not node.name and node.is_read_by_name:
            checked.findings.append(Finding(node, "syntax", f"this {node.op} node has no name", "op"))
        elif node.catalogued:
            # Nodes with the same text share one attribute map, so a layer that repeats is checked once.
            plain = all(text and text[0] != "^" for text in node.inputs)
            kind = (node.op, id(node.attributes), len(node.inputs), len(node.defines)) if plain else node
            if kind not in sound and _check_node(graph, node, lenient, checked):
                sound.add(kind)
    return checked


def _check_node(graph: Graph, node: Node, lenient: bool, checked: _Checked) -> bool:
    """Files the node under `checked`, and says whether there was nothing to file."""
    signature = node.signature(graph)
    if signature is None:
        checked.unknown.append(node)
    elif node.function(graph):
        checked.callers.append(node)
    else:
        findings = check_node(graph, node, signature) if not lenient and node.is_checkable(graph) else []
        missing = [(node, name) for name in _missing_functions(graph, node)]
        checked.findings.extend(findings)
        checked.missing.extend(missing)
        return not findings and not missing
    return False


def _missing_functions(graph: Graph, node: Node) -> Iterator[str]:
    for attribute in node.attributes.values():
        for value in attribute.items if item_kind(attribute.kind) == "function" else ():
            if value.name and not node.is_callable(value.name, graph):
                yield value.name


def _report_unknown(uses: list[tuple[Graph, Node]], *, suggest: bool) -> Iterator[Problem]:
    graph, node = uses[0]
    why = node.why_unknown(graph)
    near = None if why or not suggest else _similar(node.op, tuple(node.similar_ops(graph)))
    message = f"unknown op {quoted(node.op)}" + (
        f" in the domain {quoted(node.domain)}" if node.domain else ""
    )
    message += f" ({len(uses):,} nodes)" if len(uses) > MAX_REPORTED_EACH else ""
    message += f": {why}" if why else "" if near else "; if it is a custom op, this is expected"
    for graph, node in uses if len(uses) <= MAX_REPORTED_EACH else uses[:1]:
        yield Finding(node, "unknown-op", message, "op", 0, near).placed(graph)


@functools.lru_cache(maxsize=256)
def _similar(op: str, choices: Collection[str]) -> str | None:
    return closest(op, choices)
