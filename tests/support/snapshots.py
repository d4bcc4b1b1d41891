"""All that can be observed of a document, as plain data that two documents can be compared by."""

from graphdot.analysis.checks.run import check
from graphdot.errors import UnreadableFile
from graphdot.ir.members import Node


def graph_structure(model):
    """What does not depend on how the file is written."""
    return [
        {
            "id": graph.id,
            "kind": graph.kind,
            "nodes": [
                (n.name, n.op, n.inputs, n.defines, _attributes(n), n.stated_types(graph))
                for n in graph.nodes
            ],
            "declared": sorted((m.role, m.signature, m.name, m.inputs, repr(m.type)) for m in graph.declared),
        }
        for graph in model.graphs
    ]


def observed(document):
    try:
        model = document.model
    except UnreadableFile as error:
        return (str(document.text), str(error))
    places = [
        (
            graph.keys[member],
            graph.span(member),
            graph.origin(member) if member.extent else None,
            list(member.marks),
            [
                (value := graph.resolve(ref)) and (value.graph.keys[value.producer], value.port)
                for ref in member.refs
            ],
            [[graph.keys[user] for user in graph.users(symbol)] for symbol in member.defines],
        )
        for graph in model.graphs
        for member in graph.wiring.members
    ]
    problems = [(p.code, p.severity, p.message, p.span, p.fix) for p in check(model)]
    return (str(document.text), model.format, graph_structure(model), places, problems, str(model.proto))


def _attributes(node: Node):
    return {name: (value.kind, value.describe()) for name, value in node.attributes.items()}
