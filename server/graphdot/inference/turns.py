"""The number of turns of a while loop whose body and condition are graphs of the IR."""

from collections.abc import Callable, Sequence
from typing import Any

from graphdot.inference.counters import Arithmetic, Counting, finite
from graphdot.inference.facts import Fact
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node


class Turn(Counting):
    """A loop's body or its condition. A tensor goes by its name."""

    def __init__(
        self, graph: Graph, values_of: Callable[[str], tuple[Any, ...] | None], ops: Arithmetic
    ) -> None:
        """`values_of` gives the elements that a tensor has on every turn."""
        outputs = [member.inputs[0] for member in graph.outputs]
        super().__init__(ops, [member.name for member in graph.inputs], outputs)
        self._graph = graph
        self._values_of = values_of

    def _op(self, tensor: str) -> tuple[str, Sequence[str]]:
        node = self._graph.definitions.get(tensor)
        return (node.op, node.inputs) if isinstance(node, Node) and self._is_plain(node) else ("", ())

    def _is_plain(self, node: Node) -> bool:
        """Whether it does what its op is named for, and nothing more."""
        return True

    def _fact(self, tensor: str) -> Fact:
        return _as_fact(self._values_of(tensor))


def count_turns(condition: Turn, body: Turn, initial: Sequence[tuple[Any, ...] | None]) -> int | None:
    """`initial` has the elements that each variable starts with."""
    facts = list(map(_as_fact, initial))
    counters = [body.counter(fact, place, place) for place, fact in enumerate(facts)]
    flag = condition.handed_on(0)
    if flag is None or flag >= len(facts):
        return finite(condition.turns_while(0, counters))
    # The condition only reads a variable, in which each turn says whether another follows.
    if not facts[flag].is_constant:
        return None
    further = body.turns_while(flag, counters)
    return 0 if facts[flag].value == (False,) else finite(None if further is None else further + 1)


def _as_fact(values: tuple[Any, ...] | None) -> Fact:
    if values is None or len(values) != 1:
        return Fact()
    (value,) = values
    # Some converters count with floats, which are exact up to here.
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**24
    return Fact(shape=(), value=(int(value) if is_whole else value,))
