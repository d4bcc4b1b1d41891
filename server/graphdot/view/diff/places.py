"""Says where in a model's own groups and stacks some ops are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from graphdot.caching import kept_on
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.text.wording import cut_start, first_few
from graphdot.view.groups import Group
from graphdot.view.model_view import ModelView
from graphdot.view.outline import Outline
from graphdot.view.request import NodeFilter

# Grouping a larger graph takes longer than comparing it, so a list names its ops instead.
MAX_GROUPED_NODES = 10_000
_NAMED = 3
_NAME_CHARACTERS = 44


@dataclass(frozen=True)
class _FirstLook:
    """The options of a model's default picture."""

    style: str = "default"
    graph: str = ""
    collapse: str | None = None
    levels: int | None = None
    open: tuple[str, ...] = ()
    closed: tuple[str, ...] = ()
    reveal: tuple[str, ...] = ()
    focus: tuple[str, ...] | None = None
    depth: int | None = None
    trace: str = "both"
    include: NodeFilter | None = None
    fold_shapes: bool = True
    recursive: bool = False


def outline_of(graph: Graph) -> Outline:
    return kept_on(graph.model, _view).outline(graph)


def _view(model: Model) -> ModelView:
    return ModelView(model, _FirstLook())


def describe_places(
    places: Sequence[tuple[Graph, Member]], lineage: Callable[[Graph, Member], list[Group]]
) -> str:
    """`in layer.0 … layer.5 › attention`, or else the first few names."""
    graphs = list(dict.fromkeys(graph for graph, _ in places))
    is_grouped = len(graphs) == 1 < len(places) and len(graphs[0]) <= MAX_GROUPED_NODES
    if is_grouped and (path := list(_shared_path([_modules(lineage(*place)) for place in places]))):
        return f"in {' › '.join(path)}{_function(graphs)}"
    names = [cut_start(member.label, _NAME_CHARACTERS) for _, member in places[:_NAMED]]
    return f"at {first_few(names, _NAMED - 1)}{_function(graphs)}"


def _function(graphs: Sequence[Graph]) -> str:
    ids = [graph.id for graph in graphs if graph.id]
    return f" of {first_few(ids, 1)}" if ids else ""


def _modules(groups: Sequence[Group]) -> list[Group]:
    return [group for group in groups if group.kind not in ("section", "bundle")]


def _shared_path(lineages: list[list[Group]]) -> Iterator[str]:
    """A stack stands for its members if all are meant. The path ends with the level at which they part."""
    while any(lineages):
        heads = list(dict.fromkeys(groups[0] for groups in lineages if groups))
        labels = list(dict.fromkeys(group.label for group in heads))
        if not all(lineages):
            if heads[0].parent and not heads[0].parent.parent:
                yield first_few([*labels, "the top level"], _NAMED)
            return
        if len(labels) > 1:
            yield first_few(labels, _NAMED)
            return
        is_stack = heads[0].kind == "stack"
        members = {groups[1] for groups in lineages if len(groups) > 1}
        is_whole = is_stack and len(members) in (0, sum(len(head.parts) for head in heads))
        if is_whole or not is_stack:
            yield labels[0]
        lineages = [groups[2 if is_whole else 1 :] for groups in lineages]
