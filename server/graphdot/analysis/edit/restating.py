"""Brings the shapes that a file states up to date after an edit.

The model is inferred before and after the edit, both times without the statements in question. Only what
differs between the two is rewritten, so the author's names for all other sizes stay.
"""

from collections.abc import Collection, Iterable

from graphdot.analysis.edit.context import Context, editor_of
from graphdot.caching import kept_on
from graphdot.dialects.editor import Editor, Statement
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.types import UNKNOWN, Dim, ValueType

# The id of a graph and a symbol there, which mean the same in a model's next version.
Place = tuple[str, str]


def following(graph: Graph, members: Iterable[Member]) -> set[Place]:
    """What these members define, and all that is computed from it in any graph."""
    seen: dict[Graph, set[int]] = {}
    pending = [(graph, list(members))]
    entered_from_outside: set[Graph] = set()
    while pending:
        graph, starts = pending.pop()
        wiring, known = graph.wiring, seen.setdefault(graph, set())
        new = wiring.reachable(wiring.position[member] for member in starts) - known
        known |= new
        for node in (wiring.members[at] for at in new):
            for _, body in node.runs(graph) if isinstance(node, Node) else ():
                entered_from_outside.add(body)
                readers = (user for symbol in body.body.captured for user in body.users(symbol))
                pending.append((body, [*(end for end in body.inputs if end.dtype != "resource"), *readers]))
        if new and graph.parent and graph not in entered_from_outside:
            pending += [(outer, [node]) for outer in graph.model.graphs for node in _callers(outer, graph)]
    return {
        (g.id, symbol) for g, found in seen.items() for at in found for symbol in g.wiring.members[at].defines
    }


def without_statements(model: Model, reached: Collection[Place], *, dtypes_too: bool = False) -> Model:
    editor = editor_of(model)
    for statement in _statements(editor, reached):
        statement.write(UNKNOWN if dtypes_too else ValueType(statement.stated.dtype))
    return editor.result()


def restate(context: Context, before: Model, reached: Collection[Place]) -> None:
    """After an edit to a node. What inference cannot tell stays as it is stated."""
    if _statements(editor_of(context.model), reached):
        old, new = (
            context.infer(without_statements(m, reached, dtypes_too=True)) for m in (before, context.model)
        )
        write_statements(context, old, new, reached, opens_unknown=False)


def write_statements(
    context: Context, old: Analysis, new: Analysis, reached: Collection[Place], *, opens_unknown: bool
) -> None:
    """With `opens_unknown`, a size that can no longer be inferred is no longer stated."""
    with context.changing() as editor:
        for value, stated, write in _statements(editor, reached):
            was, now = (type_at(analysis, value.graph.id, value.name) for analysis in (old, new))
            updated = _updated(stated, was, now, opens_unknown)
            if updated != stated:
                write(updated)


def type_at(analysis: Analysis, graph_id: str, name: str) -> ValueType:
    """Of a tensor in this version of the model. For a container, it is that of the tensors in it."""
    graph = kept_on(analysis.model, _by_id).get(graph_id)
    found = analysis.type_of(graph.resolve(analysis.model.parse_ref(name)) if graph else None)
    while found.element and found.dtype not in ("resource", "variant"):
        found = found.element
    return found


def _by_id(model: Model) -> dict[str, Graph]:
    return {graph.id: graph for graph in model.graphs}


def _callers(graph: Graph, body: Graph) -> list[Node]:
    return [node for node in graph.nodes if any(run is body for _, run in node.runs(graph))]


def _statements(editor: Editor, reached: Collection[Place]) -> list[Statement]:
    return [each for each in editor.statements() if (each.value.graph.id, each.value.symbol) in reached]


def _updated(stated: ValueType, was: ValueType, now: ValueType, opens_unknown: bool) -> ValueType:
    dtype = now.dtype if stated.dtype and now.dtype and now.dtype != was.dtype else stated.dtype
    if stated.shape is None:
        return ValueType(dtype)
    if now.shape is not None and len(now.shape) != len(stated.shape):
        return ValueType(dtype, stated.shape if now.shape == was.shape else now.shape)
    rank = len(stated.shape)
    old, new = (shape if shape and len(shape) == rank else (None,) * rank for shape in (was.shape, now.shape))
    sizes = zip(stated.shape, old, new, strict=True)
    return ValueType(dtype, tuple(_updated_size(*each, opens_unknown) for each in sizes))


def _updated_size(stated: Dim, was: Dim, now: Dim, opens_unknown: bool) -> Dim:
    if now is not None:
        return stated if now == was else now
    # A name that the author gave to an unknown size still fits it.
    return None if opens_unknown and (isinstance(stated, int) or was is not None) else stated
