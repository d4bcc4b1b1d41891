"""Checks that each input names an output that exists, and that the edges form no illegal cycle."""

from collections.abc import Iterator

from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node, Ref, Segment
from graphdot.ir.problems import Finding, Problem, problem_at
from graphdot.text.wording import counted, quoted


class _Reads:
    """What one segment reads, kept across edits, so that only its ends need another look."""

    def __init__(self, segment: Segment) -> None:
        self.reads = [
            (member, slot, ref)
            for member in segment.members
            if not (isinstance(member, Declared) and member.role == "mention")
            for slot, ref in enumerate(member.refs)
            if not ref.control
        ]
        self.symbols = [ref.symbol for _, _, ref in self.reads]
        # The producers for which `findings` holds; None if one of them calls a function, which may change.
        self.verdict: tuple[list[Member | None], list[Finding]] | None = None


class _Order:
    """What tells whether a segment's nodes come after their producers."""

    def __init__(self, segment: Segment) -> None:
        # What its nodes read that no earlier node of the segment defines.
        self.needs: set[str] = set()
        self.computed: set[str] = set()
        for node in segment.nodes:
            self.needs.update([symbol for symbol in node.uses if symbol not in self.computed])
            self.computed.update(node.defines)
        self.needs.discard("")


def check_edges(graph: Graph, cancel: CancelToken) -> Iterator[Problem]:
    segments = [segment for segment, _ in graph.body.segments]
    # Where each output has a name of its own, an input that is defined cannot be of a wrong port.
    has_ports = any(segment.nodes[0].is_read_by_name for segment in segments if segment.nodes)
    needed: set[str] = set()
    in_order = True
    for segment in segments:
        cancel.check()
        if has_ports:
            yield from (finding.placed(graph) for finding in _port_findings(graph, segment))
        order = kept_on(segment, _Order)
        needed |= order.needs
        in_order = in_order and needed.isdisjoint(order.computed)
    # Most files list producers first, which proves that there is no cycle without resolving any edge.
    for cycle in () if in_order else graph.wiring.cycles:
        members = [graph.wiring.members[edge.target] for edge in cycle]
        if not any(isinstance(member, Node) and member.hides_loops() for member in members):
            # The input that reaches furthest forward in the file is the likeliest slip.
            edge = max(cycle, key=lambda edge: edge.source - edge.target)
            start = cycle.index(edge)
            message = (
                f"this input closes a cycle: {graph.wiring.describe_cycle(cycle[start:] + cycle[:start])}"
            )
            yield problem_at(graph, graph.wiring.members[edge.target], "cycle", message, "input", edge.slot)


def _port_findings(graph: Graph, segment: Segment) -> list[Finding]:
    reads = kept_on(segment, _Reads)
    producers = list(map(graph.definitions.get, reads.symbols))
    verdict = reads.verdict
    if verdict is None or verdict[0] != producers:
        verdict = (producers, _check_ports(graph, reads, producers))
        calls = any(isinstance(p, Node) and _may_call(graph, p) for p in set(producers))
        reads.verdict = None if calls else verdict
    return verdict[1]


def _may_call(graph: Graph, node: Node) -> bool:
    """Whether an edit elsewhere could change how many outputs the node has."""
    return node.output_count(graph) is None or graph.function(node.op) is not None


def _check_ports(graph: Graph, edges: _Reads, producers: list[Member | None]) -> list[Finding]:
    findings = []
    for (member, slot, ref), producer in zip(edges.reads, producers, strict=True):
        # A signature may name an op that has no output, to have it run.
        if isinstance(member, Declared) and member.signature and member.inputs[slot] == ref.symbol:
            continue
        if isinstance(producer, Node) and _lacks_output_name(graph, producer, ref):
            message = "inside a function, an input names the node's output too"
            full = producer.reference(ref.port, graph)
            findings.append(
                Finding(member, "bad-port", message, "input", slot, full if full.count(":") == 2 else None)
            )
        elif isinstance(producer, Node) and (complaint := _port_complaint(graph, producer, ref)):
            findings.append(Finding(member, "bad-port", complaint, "input", slot))
    return findings


def _lacks_output_name(graph: Graph, producer: Node, ref: Ref) -> bool:
    if ref.output or graph.kind != "function" or not producer.is_read_by_name:
        return False
    # A bare name is an argument's, even where a node has the same.
    return all(argument.name != ref.symbol for argument in graph.inputs)


def _port_complaint(graph: Graph, producer: Node, ref: Ref) -> str:
    port = producer.port(ref, graph)
    count = producer.output_count(graph)
    if port >= 0 and (count is None or port < count):
        return ""
    subject = f"{quoted(producer.label)} ({producer.op})"
    signature = producer.signature(graph)
    if ref.output and graph.kind != "function":
        return f"outputs have names only inside a function; write {quoted(f'{ref.symbol}:{ref.port}')}"
    if (
        ref.output
        and signature
        and ref.output not in (names := [output.name for output in signature.outputs])
    ):
        return f"{subject} has no output named {quoted(ref.output)}; it has {', '.join(names) or 'none'}"
    if not count:
        return f"{subject} has no output; to wait for it, write {quoted('^' + ref.symbol)}"
    return f"{subject} has {counted(count, 'output')}, so {quoted(f'{ref.output}:{ref.port}')} does not exist"
