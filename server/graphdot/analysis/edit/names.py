"""Finds what a user names, in any of a model's graphs. The main graph goes first."""

from collections.abc import Callable, Iterator

from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.text.spelling import closest
from graphdot.text.wording import first_few, quoted

# Suggesting a name compares it with every other, which is too slow past this many.
_MAX_NAMES_SEARCHED = 5000
_VALUE = "|value|"


def value_key(value: Value) -> str:
    """Stands for its name where several graphs have that, as `Graph.keys` does for a node."""
    return f"{value.graph.id}{_VALUE}{value.name}"


def find_value(model: Model, name: str) -> Value:
    """By the name of a tensor, of a signature's value, or of a node with one output."""
    found = find_named(model, name)
    if isinstance(found, Value):
        return found
    graph, node = found
    ports = [port for port, output in enumerate(node.defines) if output]
    if len(ports) != 1:
        raise InvalidOption(f"{quoted(name)} is a node; name one of its outputs: {first_few(node.defines)}")
    return Value(graph, node, ports[0])


def find_named(model: Model, name: str) -> Value | tuple[Graph, Node]:
    """A tensor goes before a node of the same name."""
    if keyed := _keyed(model, name):
        return keyed

    def look(graph: Graph) -> list[Value | tuple[Graph, Node]]:
        return [*_values(graph, name)] or [*_nodes(graph, name)]

    return _one(model, name, look)


def find_node(model: Model, name: str) -> tuple[Graph, Node]:
    """By its name, or else by that of an output."""

    def look(graph: Graph) -> list[Value | tuple[Graph, Node]]:
        return [*_nodes(graph, name)] or [*_values(graph, name)]

    found = _keyed(model, name) or _one(model, name, look)
    if not isinstance(found, Value):
        return found
    if not isinstance(found.producer, Node):
        raise InvalidOption(f"{quoted(name)} is an {found.producer.what}, which no node computes")
    return found.graph, found.producer


def find_input(model: Model, name: str) -> Member:
    value = find_value(model, name)
    fed = (member for member in fed_members(model.main) if member.defines == value.producer.defines)
    member = next(fed, None) if value.graph is model.main else None
    if member is None:
        names = [end.name for end in model.main.inputs or fed_members(model.main)]
        raise InvalidOption(
            f"{quoted(name)} is no input of the model; choose from {first_few(names) or 'none'}"
        )
    return member


def fed_members(graph: Graph) -> list[Member]:
    """What gives a graph's inputs their shapes, those with a default too."""
    declared = [member for member in graph.declared if member.role == "input" and member.defines]
    return [*declared, *(node for node in graph.nodes if node.info.is_input)]


def aliases(graph: Graph, name: str) -> list[Declared]:
    """The inputs and outputs that a signature knows by this name."""
    return [end for end in graph.declared if (end.signature and end.name == name) or name in end.aliases]


def _keyed(model: Model, name: str) -> Value | tuple[Graph, Node] | None:
    for graph in model.graphs if _VALUE in name else ():
        if name.startswith(graph.id + _VALUE):
            return next(_values(graph, name.removeprefix(graph.id + _VALUE)), None)
    found = model.find(name) if "|node|" in name else None
    return (found[0], found[1]) if found and isinstance(found[1], Node) else None


def _values(graph: Graph, name: str) -> Iterator[Value]:
    ends = aliases(graph, name)
    refs = [
        graph.model.parse_ref(name),
        *(end.refs[0] if end.refs else graph.model.parse_ref(end.name) for end in ends),
    ]
    # Callers know a SavedModel by its signatures, whatever its nodes are called.
    for ref in (
        refs[1:2] if ends and (ends[0].signature or not graph.definition(refs[0].symbol)) else refs[:1]
    ):
        value = None if ref.control else graph.resolve(ref)
        if value and value.graph is graph:
            count = value.producer.output_count(graph)
            if value.port < 0 or (count is not None and value.port >= max(count, 1)):
                raise NodeNotFound(
                    f"{quoted(value.producer.label)} has no output {max(value.port, ref.port)}"
                )
            yield value


def _nodes(graph: Graph, name: str) -> Iterator[tuple[Graph, Node]]:
    return ((graph, node) for node in graph.nodes if name and node.name == name)


def _one(
    model: Model, name: str, look: Callable[[Graph], list[Value | tuple[Graph, Node]]]
) -> Value | tuple[Graph, Node]:
    found = look(model.main) or [each for graph in model.graphs[1:] for each in look(graph)]
    if len(found) > 1:
        keys = [value_key(each) if isinstance(each, Value) else each[0].keys[each[1]] for each in found]
        choices = first_few(list(map(repr, keys)), 4)
        raise InvalidOption(f"{len(found):,} things are named {quoted(name)}; choose from {choices}")
    if not found:
        main = model.main
        names = [*main.definitions, *(node.name for node in main.nodes), *(end.name for end in main.inputs)]
        near = closest(name, names) if len(main.definitions) <= _MAX_NAMES_SEARCHED else None
        raise NodeNotFound(
            f"no tensor or node is named {quoted(name)}" + (f"; did you mean {near!r}?" if near else "")
        )
    return found[0]
