"""Renames a node, a tensor, a function or a whole scope, or refuses with the reason."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from graphdot.dialects.naming import NameKind
from graphdot.errors import Refused
from graphdot.ide.references import Occurrence, Symbol, occurrences, symbol_at, value_occurrences
from graphdot.ide.snapshot import Snapshot
from graphdot.ide.targets import target_at
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Ref
from graphdot.text.edits import Edit
from graphdot.text.span import Span
from graphdot.text.wording import quoted

_NAME_KINDS: dict[str, NameKind] = {"function": "function", "result": "argument"}


class Renamable(NamedTuple):
    """`name` is the symbol's own, or the path of the scope that the cursor is in."""

    symbol: Symbol
    span: Span
    name: str
    is_scope: bool


def prepare_rename(snapshot: Snapshot, offset: int) -> Renamable:
    """A cursor within an earlier part of `a/b/c` means that scope. In the last, or at the start, the name."""
    if not snapshot.form.refers_by_name:
        raise Refused("nothing in this kind of text refers to a name, so just type over it")
    symbol = symbol_at(snapshot.model, offset)
    if symbol is None:
        raise Refused("there is nothing here to rename")
    if symbol.graph.model is not snapshot.model:
        raise Refused(f"{quoted(symbol.name)} is defined in the companion file, which cannot be rewritten")
    span = _name_span(snapshot, symbol, offset)
    name = snapshot.naming.display_name(symbol.name)
    end = name.find("/", offset - span.start) if offset > span.start else -1
    if end > 0 and symbol.kind in ("value", "label") and snapshot.text.slice(*span) == name:
        return Renamable(symbol, Span(span.start, span.start + end), name[:end], True)
    return Renamable(symbol, span, name, False)


def rename(snapshot: Snapshot, offset: int, new_name: str) -> list[Edit]:
    symbol, _, name, is_scope = prepare_rename(snapshot, offset)
    # No one moves a scope into itself: such a name is meant for the node.
    if is_scope and not new_name.startswith(f"{name}/"):
        return _rename_scope(snapshot, symbol.graph, name, new_name.removesuffix("/"))
    if new_name == snapshot.naming.display_name(symbol.name):
        return []
    graph = symbol.graph
    if symbol.kind == "value":
        return _rename_values(snapshot, graph, {symbol.name: new_name})
    snapshot.naming.check_name(graph, _NAME_KINDS.get(symbol.kind, "value"), new_name)
    _check_free(new_name, _siblings(symbol))
    return _edits(snapshot, occurrences(snapshot, symbol), {symbol.name: new_name})


def _name_span(snapshot: Snapshot, symbol: Symbol, offset: int) -> Span:
    target = target_at(snapshot.model, offset)
    if target and target.mark and target.mark.role == "input" and isinstance(target.mark.key, int):
        span = target.graph.symbol_span(target.member, target.mark.key)
    else:
        span = target.span if target and target.span else symbol.graph.body.name_span
    assert span
    return span


def _siblings(symbol: Symbol) -> set[str]:
    graph = symbol.graph
    if symbol.kind == "function":
        return {other.name for other in graph.root.functions if _domain(other) == _domain(graph)}
    if symbol.kind == "result":
        return {member.name for member in graph.declared if member.role in ("result", "input")}
    return {node.name for node in graph.nodes}


def _domain(function: Graph) -> str:
    """What its calls have before its name. An overload may follow that."""
    return re.sub(rf"{re.escape(function.name)}(:.*)?\Z", "", function.body.call_name, count=1)


def _rename_scope(snapshot: Snapshot, graph: Graph, old: str, new: str) -> list[Edit]:
    def moved(name: str) -> str | None:
        return new + name[len(old) :] if name == old or name.startswith(f"{old}/") else None

    if new == old:
        return []
    snapshot.naming.check_name(graph, "value", new)
    values = {symbol: name for symbol in graph.definitions if (name := moved(symbol))}
    labels = {node: name for node in graph.nodes if not node.is_read_by_name and (name := moved(node.name))}
    staying = {node.name for node in graph.nodes if node not in labels}
    edits = _rename_values(snapshot, graph, values)
    for node, name in labels.items():
        _check_free(name, staying)
        edits += [snapshot.name_edit(span, name) for span in [graph.span(node, "name")] if span]
    return sorted(edits)


def _rename_values(snapshot: Snapshot, graph: Graph, names: Mapping[str, str]) -> list[Edit]:
    nested = [inner for inner in snapshot.model.graphs if is_within(inner, graph)]
    results = {member.name for member in graph.declared if member.role == "result"}
    for old, new in names.items():
        argument = graph.kind == "function" and isinstance(graph.definition(old), Declared)
        snapshot.naming.check_name(graph, "argument" if argument else "value", new)
        symbol = snapshot.naming.renamed_symbol(old, new)
        taken = symbol not in names and (
            graph.resolve(Ref(symbol)) or any(g.definition(symbol) for g in nested)
        )
        _check_free(new, {new} if taken else results if argument else set())
    snapshot.naming.check_rewritable(graph, names.keys())
    return _edits(snapshot, value_occurrences(snapshot, graph, names.keys()), names)


def is_within(inner: Graph, graph: Graph) -> bool:
    while inner.kind == "subgraph" and inner.parent:
        inner = inner.parent
        if inner is graph:
            return True
    return False


def _check_free(name: str, taken: set[str]) -> None:
    if name in taken:
        raise Refused(f"{quoted(name)} is already in use")


def _edits(snapshot: Snapshot, found: list[Occurrence], names: Mapping[str, str]) -> list[Edit]:
    return [snapshot.name_edit(at.span, names[at.name]) for at in found]
