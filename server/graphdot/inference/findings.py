"""For engines whose rules are written in Python: holds what a rule finds against what the file states."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphdot.cancel import CancelToken
from graphdot.errors import InvalidGraph
from graphdot.inference.explain import Found, explain
from graphdot.inference.facts import contradicts
from graphdot.inference.size_rules import Mismatch, Sizes, opened, sizes_of
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.ir.problems import Problem, problem_at
from graphdot.ir.types import Shape, ValueType, format_shape
from graphdot.text.wording import quoted

# Each level of loops may double the passes.
MOST_TRIED_DEPTH = 4


class Known(NamedTuple):
    shape: Sizes | None = None
    # Of a small tensor: its elements as the dialect's rules keep them, with None for each that is not known.
    values: Any = None
    # Whether it comes of a size other than the file's, so that what the file states of it is void.
    is_changed: bool = False


class Findings:
    """Each body has one owner, so its last pass holds."""

    def __init__(self, cancel: CancelToken) -> None:
        self.cancel = cancel
        self.types: dict[Member, tuple[ValueType, ...]] = {}
        self.voided: set[Member] = set()
        self.problems: list[Problem] = []

    def record(
        self, member: Member, stated: Sequence[ValueType], outputs: Sequence[Known], *, is_void: bool
    ) -> dict[str, Known]:
        """What holds of each output, by its name. `is_void` says that an input is changed."""
        types, settled = [], {}
        for name, of_type, known in zip(member.defines, stated, outputs, strict=True):
            shape, element = known.shape, of_type.element
            is_changed = is_void or known.is_changed or contradicts(shape, of_type.shape)
            if element and of_type.dtype == "state":
                settled[name] = Known(sizes_of(element.shape))
            elif element:
                settled[name] = Known(is_changed=is_changed)
                if is_changed:
                    of_type = of_type._replace(element=element._replace(shape=opened(element.shape)))
            elif is_changed:
                settled[name] = Known(shape, known.values, True)
                of_type = of_type._replace(shape=opened(of_type.shape) if shape is None else shape)
            else:
                shape = sizes_of(ValueType(shape=shape).refined(of_type).shape)
                settled[name] = Known(shape, known.values)
                of_type = of_type._replace(shape=shape)
            if is_changed:
                self.voided.add(member)
            types.append(of_type)
        self.types[member] = tuple(types)
        return settled


def in_flow_order(graph: Graph) -> Sequence[Node]:
    """A cycle is the checks' to report, and leaves the file's order."""
    try:
        return graph.topological_order()
    except InvalidGraph:
        return graph.nodes


def mismatch_problems(
    graph: Graph, node: Node, mismatch: Mismatch, shapes: Sequence[Sizes | None], *, sure: bool = True
) -> list[Problem]:
    given = [ValueType(shape=shape) for shape in shapes]
    return explain([Found(graph, node, "shapes", 0, str(mismatch), given, sure=sure)])


def stale_shape(graph: Graph, node: Node, port: int, stated: Shape | None, found: Sizes | None) -> Problem:
    name = quoted(node.defines[port])
    message = f"{name} is declared as {format_shape(stated)}, but it is {format_shape(found)}"
    return problem_at(graph, node, "stale-shape", message, "output", port)
