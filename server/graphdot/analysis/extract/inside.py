"""Cuts inside a function or a subgraph, by way of a model that has this graph as its main one."""

from collections.abc import Sequence
from contextlib import suppress

from graphdot.analysis.extract.cut import find_values
from graphdot.analysis.running import running_nodes
from graphdot.dialects.registry import dialect_of
from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Node
from graphdot.ir.part import Body
from graphdot.ir.types import ValueType
from graphdot.reading.document import TextDocument
from graphdot.text.wording import first_few


def graph_with(model: Model, inputs: Sequence[str], outputs: Sequence[str]) -> Graph:
    """The main graph, unless only another has all these names. One that callers run goes before the rest."""
    signatures = [graph for graph in model.main.functions if graph.body.signature_keys]
    for graph in [model.main, *signatures]:
        if _has_all(graph, [*inputs, *outputs]):
            return graph
    if _has_all(model.main, outputs):
        return model.main
    inner = [graph for graph in model.graphs if graph.parent and _has_all(graph, outputs)]
    run = {graph for graph, _ in running_nodes(model, model.main.signatures[:1])}
    inner = [graph for graph in inner if graph in run] or inner
    if len(inner) > 1:
        choices = first_few([repr(graph.id) for graph in inner], 5)
        raise InvalidOption(f"several graphs have {outputs[0]!r}; choose with --graph from {choices}")
    return inner[0] if inner else model.main


def lifted(analysis: Analysis, graph: Graph) -> Analysis | None:
    """Of a model in whose main graph the values of `graph` have the same names. None if none is needed."""
    model = graph.model
    writer = dialect_of(model).writer
    if graph.parent is None or writer is None or writer.cuts_any_graph:
        return None
    given = [Value(graph, end, 0) for end in graph.declared if end.role == "input" and end.defines]
    captured = [value for symbol in graph.body.captured if (value := graph.resolve(model.parse_ref(symbol)))]
    types = {value.symbol: analysis.type_of(value) for value in (*given, *captured)}
    source = _as_binary(model).graph(graph.id) if model.text else graph
    main = writer.lift(Body(source, types, _calls(source))).roots[model.roots.index(graph.root)]
    inferred: dict[object, tuple[ValueType, ...]] = {
        main.definition(symbol): analysis.output_types(graph, member)
        for symbol, member in graph.definitions.items()
    }
    return Analysis(main.model, inferred, analysis.problems)  # type: ignore[arg-type]


def _has_all(graph: Graph, names: Sequence[str]) -> bool:
    with suppress(NodeNotFound, InvalidOption):
        for name in names:
            find_values(graph, name)
        return True
    return False


def _calls(graph: Graph) -> dict[Graph, list[tuple[Graph, Node, str]]]:
    """Those on the way from the serving signature, if that leads to the graph."""
    model = graph.model
    for signatures in (model.main.signatures[:1], ()):
        calls: dict[Graph, list[tuple[Graph, Node, str]]] = {}
        for outer, node in running_nodes(model, signatures):
            for attribute, body in node.runs(outer):
                calls.setdefault(body, []).append((outer, node, attribute))
        if graph in calls:
            break
    return calls


def _as_binary(model: Model) -> Model:
    """In a text, a weight is found by way of its member, which the new model does not have."""
    from graphdot.analysis.edit.texts import as_binary

    return as_binary(TextDocument.parse(str(model.text), model.path))
