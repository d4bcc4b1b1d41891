"""Looks back from a NonZero at the mask that it counts."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from graphdot.dialects.onnx.inference import dims, protos, values
from graphdot.inference.facts import NOTHING, Fact, at
from graphdot.inference.program import Item
from graphdot.inference.walks import Walk

# If one of these keeps the number of elements, it keeps the elements.
_REARRANGING = frozenset("Expand Flatten Identity Reshape Slice Squeeze Transpose Unsqueeze".split())
# A mask is computed if it follows from constants in so many steps, each with at most so many elements.
_MOST_STEPS = 4
_MOST_ELEMENTS = 4096


class Masks:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._plan = walk.plan

    def source(self, name: str) -> tuple[str, bool]:
        """The first tensor that has the same elements, and whether they have been negated since."""
        is_negated = False
        while (item := self._node(name)) and (item.op == "Not" or self._keeps_elements(item)):
            is_negated ^= item.op == "Not"
            name = item.refs[0][0]
        return name, is_negated

    def counter(self, name: str) -> int | None:
        """The position of a NonZero that reads this very tensor."""
        readers = (
            at
            for at, item in enumerate(self._plan.items)
            if item.op == "NonZero" and item.refs and item.defines
        )
        return next((at for at in readers if self._plan.items[at].refs[0][0] == name), None)

    def count(self, name: str) -> int | None:
        """Of the elements that are not zero, if they are constant."""
        array = self._computed(name, _MOST_STEPS)
        return None if array is None else int(np.count_nonzero(array))

    def _computed(self, name: str, steps: int) -> Any:
        fact = self._fact(name)
        if fact.is_constant:
            return protos.to_array(fact)
        if fact.size is None or fact.size > _MOST_ELEMENTS or not steps or name not in self._plan.producers:
            return None
        item = self._plan.items[self._plan.producers[name]]
        if item.role == "initializer":
            return _stored(item.prepared and item.prepared.message)
        if self._node(name) is None or item.prepared.generic:
            return None
        node = item.prepared.node
        if item.op == "Constant":
            return _stored(next((a.t.SerializeToString() for a in node.attribute if a.HasField("t")), b""))
        if self._is_whole_slice(item):
            return self._computed(item.refs[0][0], steps - 1)
        given = {slot: self._computed(ref[0], steps - 1) for slot, ref in zip(node.input, item.refs) if slot}
        if any(array is None for array in given.values()):
            return None
        arrays = values.computed(node, self._plan.versions.get("", 0), given)
        return arrays[item.defines.index(name)] if arrays else None

    def _is_whole_slice(self, item: Item) -> bool:
        steps = self._fact(item.refs[4][0]).value if len(item.refs) > 4 and item.refs[4][0] else (1,)
        return item.op == "Slice" and self._keeps_elements(item) and set(steps or ()) == {1}

    def _keeps_elements(self, item: Item) -> bool:
        if item.op not in _REARRANGING:
            return False
        count = dims.element_count(self._fact(item.defines[0]))
        return count is not None and count == dims.element_count(self._fact(item.refs[0][0]))

    def _node(self, name: str) -> Item | None:
        """The standard op that gives a tensor."""
        position = self._plan.producers.get(name)
        if position is None or position in self._plan.cyclic or name in self._plan.ambiguous:
            return None
        item = self._plan.items[position]
        is_sound = bool(item.refs) or item.op == "Constant"
        return item if item.role == "node" and not item.domain and is_sound else None

    def _fact(self, name: str) -> Fact:
        position = self._plan.producers.get(name)
        if position is None:
            return NOTHING
        return at(self._walk.facts[position], self._plan.items[position].defines.index(name))


def _stored(message: bytes | None) -> Any:
    tensor = onnx.TensorProto.FromString(message or b"")
    if not tensor.data_type or tensor.data_location == onnx.TensorProto.EXTERNAL:
        return None
    try:
        return numpy_helper.to_array(tensor)
    except (ValueError, TypeError, KeyError):
        return None
