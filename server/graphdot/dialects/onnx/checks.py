"""ONNX's own rules. What its checker or ONNX Runtime lets pass is a warning, unless nothing could run it."""

import functools
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.dialects.onnx.catalogue import in_proper_case
from graphdot.dialects.onnx.nodes import ALWAYS_IMPORTED, OnnxNode
from graphdot.dialects.onnx.reader import ModelBody
from graphdot.dialects.onnx.signatures import removed_in
from graphdot.dialects.onnx.tensor_checks import tensor_complaint
from graphdot.dialects.onnx.values import fitting_type
from graphdot.dialects.reporting import definition_around, report
from graphdot.ir.attributes import item_kind
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node, Ref, Segment
from graphdot.ir.problems import Finding, Problem, Severity, defined_again, problem_at
from graphdot.protobuf.schema import Proto, as_text
from graphdot.text.wording import quoted

# Before this IR version a model had no `opset_import`, and meant opset 1.
_FIRST_IR_WITH_OPSETS = 3
# How far upstream to look from each subgraph, so that a graph with many of them stays cheap.
_SEARCHED_DEPTH = 16
_REPLACEMENTS = {
    "Upsample": "Resize",
    "Scatter": "ScatterElements",
    "TreeEnsembleClassifier": "TreeEnsemble",
    "TreeEnsembleRegressor": "TreeEnsemble",
}


class _OnnxSummary:
    """All that these checks need of one segment. It is kept across edits."""

    def __init__(self, segment: Segment, graph: Graph) -> None:
        self.findings: list[Finding] = []
        # The nodes of each domain, op type and overload.
        self.ops: dict[tuple[str, str, str], list[Node]] = {}
        # Runtimes turn a Constant into an initializer, and its name is then of no account.
        self.named = [node for node in segment.nodes if node.name and node.op != "Constant"]
        self.names = frozenset([node.name for node in self.named])
        # Nodes with the same text share one attribute map, so a layer that repeats is checked once.
        sound: dict[tuple[str, int], list[Node]] = {}
        for node in segment.nodes:
            assert isinstance(node, OnnxNode)
            kind = (node.op, id(node.attributes))
            if (alike := sound.get(kind)) is None:
                message = node.record.remainder.message
                alike = self.ops.setdefault((node.domain, node.op, message.overload), [])
                findings = [*_check_attributes(node, message), *_check_tensor_attributes(graph, node)]
                self.findings += findings
                if not findings:
                    sound[kind] = alike
            alike.append(node)
        for member in segment.declared:
            if member.constant and (complaint := tensor_complaint(graph, member, member.constant)):
                self.findings.append(Finding(member, "bad-tensor", f"{quoted(member.name)}: {complaint}"))


def check_members(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    found = []
    for graph, summary in _each_segment(model, cancel):
        for finding in summary.findings:
            # ONNX Runtime drops a constant that nothing reads, without a look at its data.
            if (
                finding.code == "bad-tensor"
                and finding.member.constant
                and not _is_read(graph, finding.member)
            ):
                finding = finding._replace(severity="warning")
            found.append((graph, finding))
    return report(found)


def check_removed_ops(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    found = []
    for graph, summary in _each_segment(model, cancel):
        for (domain, op, _), nodes in summary.ops.items():
            opset = graph.version(domain)
            if (removed := removed_in(domain, op, opset)) and not nodes[0].function(graph):
                message = f"{op} was removed in opset {removed}, and the model imports {opset}"
                message += f"; use {_REPLACEMENTS[op]}" if op in _REPLACEMENTS else ""
                found += [(graph, Finding(node, "removed-op", message, "op")) for node in nodes]
    return report(found)


def check_opsets(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    main = model.main
    if not isinstance(main.body, ModelBody):
        return
    if not main.body.versions:
        first = next(iter(main.nodes or main.declared), None)
        severity: Severity = "warning" if 0 < main.body.ir_version < _FIRST_IR_WITH_OPSETS else "error"
        message = "the model has no opset_import, which says what version of each op is meant"
        yield Problem("missing-opset", severity, message, main.span(first, "op") if first else None, main)
        return
    reported = set()
    for graph, summary in _each_segment(model, cancel):
        scope = definition_around(graph)
        for (domain, _, _), nodes in summary.ops.items():
            node = nodes[0]
            if domain in scope.body.versions or (scope, domain) in reported:
                continue
            if scope is main and domain.startswith(ALWAYS_IMPORTED):
                continue
            reported.add((scope, domain))
            owner = "the model" if scope is main else f"the function {quoted(scope.name)}"
            message = f"the opset_import of {owner} lacks the domain {quoted(domain or 'ai.onnx')}"
            # ONNX Runtime supplies its own domains and a custom op library's, but only to the main graph.
            severity = "warning" if scope is main and not node.function(graph) else "error"
            yield problem_at(graph, node, "missing-opset", message, "op", severity=severity)


def check_node_names(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    """Nothing refers to a node by its name, but ONNX Runtime refuses a graph that has one twice."""
    for graph in model.graphs:
        summaries = list(_summarize(graph, cancel))
        names = tuple(summary.names for summary in summaries)
        distinct = _count_distinct(names) if len(names) > 1 else sum(map(len, names))
        if distinct == sum(len(summary.named) for summary in summaries):
            continue
        first_named: dict[str, Node] = {}
        for node in (node for summary in summaries for node in summary.named):
            first = first_named.setdefault(node.name, node)
            # A node that was copied whole is reported for its outputs.
            if first is not node and first.defines != node.defines:
                message = f"another node is named {quoted(node.name)}, which ONNX Runtime refuses"
                problem = problem_at(graph, node, "duplicate-name", message, severity="warning")
                yield defined_again(problem, graph.span(first, "name"))


def check_scopes(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    """A subgraph may read the values around it, but neither define them again nor return them as they are."""
    found = []
    for graph in model.graphs:
        cancel.check()
        if graph.kind == "subgraph":
            found += [(graph, finding) for finding in (*_redefinitions(graph), *_outer_outputs(graph))]
    return report(found)


def check_recursion(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    # For each function, a call of each that it calls.
    calls: dict[Graph, dict[Graph, tuple[Graph, Node]]] = {}
    for graph in model.graphs:
        caller = definition_around(graph)
        for summary in _summarize(graph, cancel) if caller.kind == "function" else ():
            for nodes in summary.ops.values():
                if callee := nodes[0].function(graph):
                    calls.setdefault(caller, {}).setdefault(callee, (graph, nodes[0]))
    while cycle := _find_cycle(calls):
        cancel.check()
        graph, node = calls[cycle[-2]][cycle[-1]]
        path = " → ".join(function.name for function in cycle)
        yield problem_at(graph, node, "cycle", f"a function cannot call itself: {path}", "op")
        for caller, callee in pairwise(cycle):
            del calls[caller][callee]


def _summarize(graph: Graph, cancel: CancelToken) -> Iterator[_OnnxSummary]:
    for segment, _ in graph.body.segments:
        cancel.check()
        yield kept_on(segment, _OnnxSummary, graph)


def _each_segment(model: Model, cancel: CancelToken) -> Iterator[tuple[Graph, _OnnxSummary]]:
    return ((graph, summary) for graph in model.graphs for summary in _summarize(graph, cancel))


@functools.lru_cache(maxsize=8)
def _count_distinct(names: tuple[frozenset[str], ...]) -> int:
    """Most edits leave the names of nodes as they were."""
    return len(frozenset[str]().union(*names))


def _check_attributes(node: Node, message: Proto) -> Iterator[Finding]:
    seen = set()
    for attribute in message.attribute:
        name = as_text(attribute.name)
        if name in seen:
            spans = [mark.span for mark in node.marks if (mark.role, mark.key) == ("attribute", name)]
            complaint = f"{node.op} is given the attribute {quoted(name)} twice"
            yield Finding(node, "bad-attr", complaint, span=spans[-1] if spans else None)
        elif attribute.ref_attr_name and not attribute.type:
            complaint = f"{quoted(name)} of {node.op} has no type, which ONNX's checker refuses"
            yield Finding(node, "bad-attr", complaint, "attribute", name, severity="warning")
        elif fitting := fitting_type(attribute):
            stated = "a type that its value does not have" if attribute.type else "no type"
            complaint = f"{quoted(name)} of {node.op} states {stated}; it needs 'type: {fitting}'"
            yield Finding(node, "bad-attr", complaint, "attribute", name)
        elif (
            attribute.s and not node.domain and (meant := in_proper_case(node.op, name, as_text(attribute.s)))
        ):
            complaint = (
                f"{quoted(name)} of {node.op} cannot be {quoted(as_text(attribute.s))}; it is spelt '{meant}'"
            )
            yield Finding(node, "bad-attr", complaint, "attribute-value", name, severity="warning")
        seen.add(name)


def _check_tensor_attributes(graph: Graph, node: Node) -> Iterator[Finding]:
    for name, attribute in node.attributes.items():
        for tensor in attribute.items if item_kind(attribute.kind) == "tensor" else ():
            if complaint := tensor_complaint(graph, node, tensor):
                yield Finding(node, "bad-tensor", f"{quoted(node.label)}: {complaint}", "attribute", name)


def _is_read(graph: Graph, member: Member) -> bool:
    return any(any(graph.users(symbol)) for symbol in member.defines)


def _redefinitions(subgraph: Graph) -> Iterator[Finding]:
    """Only a node's output counts: a subgraph's inputs and initializers may hide outer names."""
    inner = subgraph
    while inner.owner and inner.parent:
        outer, owner = inner.parent, inner.owner
        for name in sorted(subgraph.definitions.keys() & outer.definitions.keys()):
            node, first = subgraph.definitions[name], outer.definitions[name]
            if isinstance(node, Node) and (severity := _clash(outer, first, owner)):
                message = f"{quoted(name)} is already defined outside this subgraph"
                port = node.defines.index(name)
                yield Finding(node, "duplicate-name", message, "output", port, severity=severity)
        inner = outer


def _clash(graph: Graph, first: Member, owner: Node) -> Severity | None:
    """How bad it is for a subgraph of `owner` to define a name of `first` again."""
    if not isinstance(first, Node):
        return "error"
    positions = kept_on(graph, _positions)
    if positions[first] >= positions[owner]:
        return None
    # ONNX Runtime sorts the nodes itself, and minds only if `first` then comes before the owner.
    feeding = graph.wiring.reachable([positions[owner]], upstream=True, depth=_SEARCHED_DEPTH)
    return "error" if first.op == "Constant" or positions[first] in feeding else "warning"


def _positions(graph: Graph) -> dict[Node, int]:
    return {node: position for position, node in enumerate(graph.nodes)}


def _outer_outputs(subgraph: Graph) -> Iterator[Finding]:
    for output in subgraph.outputs:
        if output.name not in subgraph.definitions and subgraph.resolve(Ref(output.name)):
            message = f"a subgraph cannot return the outer value {quoted(output.name)}; add an Identity node"
            yield Finding(output, "bad-port", message, "input")


def _find_cycle(calls: dict[Graph, dict[Graph, tuple[Graph, Node]]]) -> list[Graph]:
    """Each calls the next, and the last is the first again. Empty if there is none."""
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
