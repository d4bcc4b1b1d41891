"""v1 control flow in one walk: the branches that a Switch rules out, and the loops that a Merge closes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from graphdot.dialects.tensorflow.inference.lists import either, is_filled
from graphdot.inference.facts import NOTHING, Fact, FactTuple
from graphdot.inference.program import Item, Plan

BACK_EDGE_OPS = ("NextIteration", "RefNextIteration")
MERGE_OPS = ("Merge", "RefMerge")
SWITCH_OPS = ("Switch", "RefSwitch")


class Dataflow:
    def __init__(
        self, plan: Plan, carried: Mapping[int, Fact], look_up: Callable[[Any], Fact | None]
    ) -> None:
        """`carried` holds what earlier walks found to flow round each loop, by its Merge's position."""
        self._plan = plan
        self._carried = carried
        self._look_up = look_up
        self._loops: dict[int, tuple[Fact, list[Any]]] = {}
        # The nodes that never run, by name, and the outputs of a Switch that are never taken.
        self.dead: set[Any] = set()

    def merge_inputs(self, position: int, item: Item) -> list[Fact | None]:
        back = [ref for ref in item.refs if self._closes_loop(ref[0])]
        live = [ref for ref in item.refs if ref not in back and not self._is_dead(ref)]
        if not live:
            self.dead.add(item.name)
            live = [ref for ref in item.refs if ref not in back]
        if not live or len(live) == len(item.refs):
            return [self._look_up(ref) for ref in item.refs]
        entering = self._joined(live)
        if back:
            entering = either(entering, self._carried.get(position, entering))
            self._loops[position] = (entering, back)
        return [entering] * len(item.refs)

    def visit(self, item: Item, inputs: FactTuple) -> None:
        """Needed for a Switch, and for every node once something is dead."""
        if item.op in MERGE_OPS:
            return
        if not self.dead.isdisjoint(item.uses) or any(map(self._is_dead, item.refs)):
            self.dead.add(item.name)
        elif item.op in SWITCH_OPS and len(inputs) == 2 and inputs[1].value in ((False,), (True,)):
            self.dead.add((item.name, 0 if inputs[1].value == (True,) else 1))

    def widened(self) -> dict[int, Fact] | None:
        """What to carry into another walk; None if no back edge brought anything new."""
        widened = {at: either(entering, self._joined(back)) for at, (entering, back) in self._loops.items()}
        return None if all(widened[at] == entering for at, (entering, _) in self._loops.items()) else widened

    def filled_lists(self, widened: Mapping[int, Fact]) -> dict[int, Fact]:
        """Of `widened`, the lists that got their first elements. Later loops have yet to see those."""
        return {at: fact for at, fact in widened.items() if is_filled(self._loops[at][0], fact)}

    def _joined(self, refs: list[Any]) -> Fact:
        return functools.reduce(either, [self._look_up(ref) or NOTHING for ref in refs])

    def _is_dead(self, ref: tuple[str, int, str]) -> bool:
        symbol, port, output = ref
        return symbol in self.dead or (symbol, port + (output == "output_true")) in self.dead

    def _closes_loop(self, symbol: str) -> bool:
        producer = self._plan.producers.get(symbol)
        return producer is not None and self._plan.items[producer].op in BACK_EDGE_OPS
