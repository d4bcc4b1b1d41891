"""The edits to names, nodes and outputs."""

from collections.abc import Collection

from graphdot.analysis.edit.context import Context
from graphdot.analysis.edit.names import aliases, find_named, find_node, find_value
from graphdot.analysis.edit.restating import following, restate
from graphdot.analysis.extract.cut import constant_members
from graphdot.dialects.editor import Editor
from graphdot.dialects.naming import NameKind
from graphdot.dialects.registry import dialect_of
from graphdot.errors import InvalidOption, NodeNotFound, Refused
from graphdot.ir.attributes import Plain
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Ref
from graphdot.text.wording import first_few, quoted


def rename(context: Context, old: str, new: str) -> None:
    if old == new:
        find_named(context.model, old)
        return
    with context.changing() as editor:
        model, naming = editor.model, dialect_of(editor.model).naming
        found = find_named(model, old)
        if not isinstance(found, Value):
            graph, node = found
            naming.check_name(graph, "value", new)
            if not node.is_read_by_name:
                _check_free(new, any(other.name == new for other in graph.nodes if other is not node))
                editor.rename_node(graph, node, new)
                return
            found = Value(graph, node, 0)
        if ends := aliases(found.graph, old):
            naming.check_name(found.graph, "value", new)
            signatures = {end.signature for end in ends}
            _check_free(new, any(end.signature in signatures for end in aliases(found.graph, new)))
            editor.rename_alias(old, new)
            # The tensor follows only where it has the same name.
            if found.symbol != old:
                return
        _rename_value(
            editor, found, model.parse_ref(new).symbol if model.parse_ref(old).symbol != old else new
        )


def set_attribute(context: Context, name: str, attribute: str, value: Plain) -> None:
    before = context.model
    with context.changing() as editor:
        graph, node = find_node(editor.model, name)
        if value is None and attribute not in node.attributes:
            raise NodeNotFound(f"{quoted(node.label)} has no attribute {quoted(attribute)} to remove")
        reached = following(graph, [node])
        try:
            editor.set_attribute(graph, node, attribute, value)
        except InvalidOption:
            raise
        except (ValueError, OverflowError) as error:
            raise InvalidOption(f"{quoted(attribute)} cannot hold this value: {error}") from None
    restate(context, before, reached)


def remove(context: Context, name: str) -> None:
    before = context.model
    with context.changing() as editor:
        graph, node = find_node(editor.model, name)
        source = next(iter(node.data_inputs(graph)), None)
        if source is None:
            raise Refused(f"{quoted(node.label)} has no first input that its readers could read instead")
        wiring = graph.wiring
        for edge in wiring.outgoing[wiring.position[node]]:
            if edge.port and edge.kind != "control":
                reading = (
                    f"{quoted(wiring.members[edge.target].label)} reads {quoted(node.output_name(edge.port))}"
                )
                raise Refused(f"{reading}, for which nothing can stand in")
        reached = following(graph, [node])
        unneeded = _only_for(editor, graph, [node], kept=[source.producer], among=_constants(graph))
        editor.bypass(graph, node, source)
        editor.delete(graph, unneeded)
    restate(context, before, reached)


def add_output(context: Context, name: str) -> None:
    with context.changing() as editor:
        value = find_value(editor.model, name)
        graph = value.graph
        if graph.parent and not graph.body.signature_keys:
            raise Refused(
                f"{quoted(name)} is inside the {graph.kind} {quoted(graph.id)}, and only the main graph"
                " has the model's outputs; `graphdot extract` can cut there"
            )
        if any(graph.resolve(end.refs[0]) == value for end in graph.outputs):
            raise Refused(f"{quoted(name)} is an output already")
        if value.producer.output_count(graph) == 0:
            raise Refused(f"{quoted(name)} computes no value")
        editor.add_output(value, context.infer(editor.model).type_of(value))


def drop_output(context: Context, name: str) -> None:
    with context.changing() as editor:
        outputs = editor.outputs()
        value = outputs.get(name) or outputs.get(find_value(editor.model, name).name)
        if value is None:
            names = list(dict.fromkeys(each.name for each in outputs.values()))
            raise InvalidOption(
                f"{quoted(name)} is no output of the model; choose from {first_few(names) or 'none'}"
            )
        graph = value.graph
        if all(other == value for other in outputs.values() if other.graph is graph):
            raise Refused(f"{quoted(name)} is the only output; add another first")
        ends = editor.drop_output(value)
        gone = (
            _only_for(editor, graph, ends)
            if ends
            else {value.producer, *_only_for(editor, graph, [value.producer])}
        )
        editor.delete(graph, gone)
        fed = (member for member in graph.wiring.members if member.what == "input" or member.info.is_input)
        if inputs := [quoted(member.name) for member in fed if member in gone]:
            editor.notes.append(f"No output needs the input {first_few(inputs)} now, so that goes too.")


def _only_for(
    editor: Editor,
    graph: Graph,
    members: Collection[Member],
    kept: Collection[Member] = (),
    among: Collection[int] | None = None,
) -> set[Member]:
    """What nothing but these members needs. Only those at the positions `among` count, if any are given."""
    wiring = graph.wiring
    starts = {wiring.position[member] for member in members}
    upstream = wiring.reachable(starts, upstream=True) - starts
    candidates = upstream if among is None else upstream.intersection(among)
    candidates -= {wiring.position[member] for member in kept if member in wiring.position}
    if graph.kind != "main":
        candidates = {at for at in candidates if wiring.members[at].what != "input"}
    staying = set(range(len(wiring.members))) - candidates - starts
    # What is read by something that stays is needed, unless only by way of the members.
    needed = _needed(graph, staying, candidates)
    pinned = editor.pinned(graph, [wiring.members[at] for at in candidates - needed])
    needed = _needed(graph, staying | {wiring.position[member] for member in pinned}, candidates)
    return {wiring.members[at] for at in candidates - needed}


def drop_unread_constants(context: Context, names: Collection[tuple[str, str]]) -> None:
    """Each is the id of a graph, and a symbol there."""
    for graph_id in dict.fromkeys(graph_id for graph_id, _ in names):
        with context.changing() as editor:
            graph = editor.model.graph(graph_id)
            wiring = graph.wiring
            defined = (graph.definition(symbol) for owner, symbol in names if owner == graph_id)
            unread = {m for m in defined if m and not wiring.outgoing[wiring.position[m]]}
            unread -= set(editor.pinned(graph, unread))
            editor.delete(graph, unread | _only_for(editor, graph, unread, among=_constants(graph)))


def _needed(graph: Graph, staying: set[int], candidates: set[int]) -> set[int]:
    found, pending = set(staying), list(staying)
    while pending:
        for edge in graph.wiring.incoming[pending.pop()]:
            if edge.source in candidates and edge.source not in found:
                found.add(edge.source)
                pending.append(edge.source)
    return found


def _constants(graph: Graph) -> set[int]:
    return constant_members(graph, lambda info: info.is_foldable)


def _rename_value(editor: Editor, value: Value, new: str) -> None:
    graph = value.graph
    if new == value.symbol:
        return
    is_argument = graph.kind == "function" and isinstance(value.producer, Declared)
    kind: NameKind = "argument" if is_argument else "value"
    dialect_of(editor.model).naming.check_name(graph, kind, new)
    nested = [graph]
    for scope in nested:
        nested += [inner for owned in scope.subgraphs.values() for _, inner in owned]
    is_result = is_argument and any(
        member.role == "result" and member.name == new for member in graph.declared
    )
    _check_free(
        new, is_result or bool(graph.resolve(Ref(new))) or any(scope.definition(new) for scope in nested)
    )
    editor.rename_value(value, new)


def _check_free(name: str, is_taken: bool) -> None:
    if is_taken:
        raise Refused(f"{quoted(name)} is already in use")
