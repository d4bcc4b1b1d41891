"""What each resource variable holds. Its handles, in whichever subgraph, only share its name."""

from collections.abc import Iterator

from graphdot.dialects.tflite.members import stated_type
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.types import UNKNOWN, ValueType


def held_types(model: Model) -> dict[Member, ValueType]:
    """By handle: the type that the file states where the variable is read or assigned."""
    by_name: dict[tuple[str, ...], ValueType] = {}
    for graph in model.graphs:
        for handle, of_type in _accesses(graph):
            by_name[resource_name(handle)] = by_name.get(resource_name(handle), UNKNOWN).refined(of_type)
    handles = (node for graph in model.graphs for node in graph.nodes if node.info.is_variable)
    return {handle: by_name[resource_name(handle)] for handle in handles if resource_name(handle) in by_name}


def _accesses(graph: Graph) -> Iterator[tuple[Node, ValueType]]:
    for node in graph.nodes:
        if node.info.reads_variable and node.inputs and node.defines:
            tensor = node.defines[0]
        elif node.info.assigns and len(node.inputs) == 2:
            tensor = node.inputs[1]
        else:
            continue
        handle = graph.definition(node.inputs[0])
        if isinstance(handle, Node) and handle.info.is_variable:
            yield handle, stated_type(graph, tensor)


def resource_name(handle: Node) -> tuple[str, ...]:
    """What all handles of one variable, or of one table, have in common."""
    options = (handle.attributes.get(key) for key in ("container", "shared_name", "table_id"))
    return tuple(str(option.value) if option else "" for option in options)
