"""What the wiring of a WHILE's body and condition tells: the values that stay, and the number of turns."""

import math
from collections.abc import Mapping, Sequence

from graphdot.dialects.tflite.shape_rules import Known
from graphdot.inference.counters import Counter, finite
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node

# An expression is followed through this many ops.
_MOST_STEPS = 8
# Each with the sign of its second input.
_SUMS = {"ADD": 1, "SUB": -1}
# Each as the sign and the margin for which it means `sign * (second - first) >= margin`.
_COMPARISONS = {"LESS": (1, 1), "LESS_EQUAL": (1, 0), "GREATER": (-1, 1), "GREATER_EQUAL": (-1, 0)}


def unchanged(body: Graph) -> set[int]:
    """The places of the variables that the body hands on as it got them."""
    pairs = zip(body.inputs, body.outputs, strict=False)
    return {place for place, (taken, given) in enumerate(pairs) if taken.name == given.name}


def integer(known: Known | None) -> int | None:
    values = known.values if known else None
    return values[0] if values and len(values) == 1 and type(values[0]) is int else None


class Turn:
    """A loop's body or its condition, with what is known of its tensors on every turn."""

    def __init__(self, graph: Graph, known: Mapping[str, Known]) -> None:
        self._graph = graph
        self._known = known

    def counters(self, initial: Sequence[Known]) -> list[Counter | None]:
        """For each variable of a body, if it is an integer that each turn adds a constant to."""
        found: list[Counter | None] = []
        for first, taken, given in zip(initial, self._graph.inputs, self._graph.outputs, strict=False):
            start = integer(first)
            # Seen from this turn, the input is the turn's number, and the output that plus the step.
            after = self._value(given.name, {taken.name: Counter(0, 1)}, _MOST_STEPS)
            found.append(
                Counter(start, after.start) if start is not None and after and after.step == 1 else None
            )
        return found

    def count(self, counters: Sequence[Counter | None]) -> int | None:
        """How often a condition holds before it first fails."""
        inputs = {member.name: counter for member, counter in zip(self._graph.inputs, counters, strict=False)}
        outputs = self._graph.outputs
        return finite(self._first_false(outputs[0].name, inputs, _MOST_STEPS)) if outputs else None

    def _first_false(self, name: str, inputs: Mapping[str, Counter | None], steps: int) -> float | None:
        op, operands = self._binary_op(name) if steps else ("", ())
        if op == "LOGICAL_AND":
            left, right = (self._first_false(operand, inputs, steps - 1) for operand in operands)
            return None if left is None or right is None else min(left, right)
        if op not in _COMPARISONS:
            return None
        left_side, right_side = (self._value(operand, inputs, steps - 1) for operand in operands)
        if not (left_side and right_side):
            return None
        sign, margin = _COMPARISONS[op]
        gap = sign * (right_side.start - left_side.start) - margin
        speed = sign * (left_side.step - right_side.step)
        if gap < 0:
            return 0
        return gap // speed + 1 if speed > 0 else math.inf

    def _value(self, name: str, inputs: Mapping[str, Counter | None], steps: int) -> Counter | None:
        if (constant := integer(self._known.get(name))) is not None:
            return Counter(constant, 0)
        op, operands = self._binary_op(name) if steps else ("", ())
        if op not in _SUMS:
            return inputs.get(name)
        left, right = (self._value(operand, inputs, steps - 1) for operand in operands)
        if not (left and right):
            return None
        return Counter(left.start + _SUMS[op] * right.start, left.step + _SUMS[op] * right.step)

    def _binary_op(self, name: str) -> tuple[str, Sequence[str]]:
        """The op that computes a tensor from two others, and nothing more."""
        node = self._graph.definitions.get(name)
        if not isinstance(node, Node) or len(node.inputs) != 2:
            return "", ()
        activation = node.attributes.get("fused_activation_function")
        return ("", ()) if activation and activation.value != "NONE" else (node.op, node.inputs)
