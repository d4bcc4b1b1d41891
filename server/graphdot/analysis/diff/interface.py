"""What a model's callers give it and get from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphdot.dialects.registry import dialect_of
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.types import UNKNOWN, ValueType


class End(NamedTuple):
    """An input or an output, under the name by which callers know it."""

    name: str
    type: ValueType
    graph: Graph
    member: Member
    # Whether a caller may leave it out.
    optional: bool = False


class Signature(NamedTuple):
    """One way to call a model."""

    inputs: Sequence[End]
    outputs: Sequence[End]
    # Whether a caller may go by their positions.
    ordered: bool = False


def signatures(model: Model) -> dict[str, Signature]:
    """By name. A main graph's own has the graph's id, which is empty for the first."""
    found: dict[str, Signature] = {}
    for root in model.roots:
        prefix = f"{root.id}/" if root.id else ""
        # TensorFlow's loader runs those with two underscores, and no caller does.
        names = [name for name in root.signatures if not name.startswith("__")]
        found |= {prefix + name: _named(root, name) for name in names}
        if not names:
            found[root.id] = _declared(root) if root.inputs or root.outputs else _implied(root)
        for graph in (root, *root.functions):
            found |= {prefix + key: _aliased(graph) for key in graph.body.signature_keys}
    return found


def _named(graph: Graph, name: str) -> Signature:
    listed = [member for member in graph.declared if member.signature == name]
    ends = [End(member.name, member.type, graph, member) for member in sorted(listed, key=lambda m: m.name)]
    inputs, outputs = ([end for end in ends if end.member.what == role] for role in ("input", "output"))
    return Signature(inputs, outputs)


def _declared(graph: Graph) -> Signature:
    inputs = [End(m.name, m.type, graph, m, optional=m.dtype == "optional") for m in graph.inputs]
    outputs = [End(m.name, m.type, graph, m) for m in graph.outputs]
    return Signature(inputs, outputs, dialect_of(graph.model).calls_by_position)


def _aliased(graph: Graph) -> Signature:
    """A main graph's own signature has the types, so this one only says which name stands where."""
    is_main = graph.kind == "main"

    def ends(members: Sequence[Declared]) -> list[End]:
        return [End(name, UNKNOWN if is_main else m.type, graph, m) for m in members for name in m.aliases]

    return Signature(ends(graph.inputs), ends(graph.outputs), ordered=is_main)


def _implied(graph: Graph) -> Signature:
    """A graph that declares nothing is fed at its placeholders, and gives what its last ops compute."""
    fed = [node for node in graph.nodes if node.info.is_input]
    results = [node for node in graph.nodes if node.info.is_output] or list(_last_ops(graph))
    inputs = [End(node.name, first_type(graph, node), graph, node, bool(node.inputs)) for node in fed]
    return Signature(inputs, [End(node.name, first_type(graph, node), graph, node) for node in results])


def _last_ops(graph: Graph) -> Iterator[Node]:
    for node in graph.output_nodes():
        info = node.info
        is_upkeep = info.is_bookkeeping or info.is_barrier or info.assigns or info.initializes
        if node.name and node.inputs and not (is_upkeep or info.is_input or node.is_gradient):
            yield node


def first_type(graph: Graph, member: Member) -> ValueType:
    return next(iter(member.stated_types(graph)), UNKNOWN)
