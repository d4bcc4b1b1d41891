"""Which stored tensors a node computes with, and which of them are parameters."""

import math
from collections.abc import Callable, Iterable, Sequence

from graphdot.ir.facts import Facts
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.types import UNKNOWN, ValueType, dtype_bits

Stored = tuple[Value, ...]

# A weight is followed through this many transposes, casts, reads and calls. It keeps a hover local.
_MAX_STEPS = 24
# An op that combines more stored tensors than this is a step of the model, not the making of one weight.
_MAX_COMBINED = 64
# Tensors of these types are shapes, indices and masks.
_NOT_PARAMETERS = frozenset({"int32", "int64", "uint32", "uint64", "bool", "string", "variant"})


class Weights:
    def __init__(
        self,
        facts: Facts,
        inputs_of: Callable[[Graph, Node], Sequence[Value | None]],
        arguments_for: Callable[[Value], Sequence[Value | None]] = lambda value: (),
    ) -> None:
        """`inputs_of` gives a node's data inputs; `arguments_for`, what callers pass for a graph's input."""
        self._facts = facts
        self._inputs_of = inputs_of
        self._arguments_for = arguments_for
        self._behind: dict[Member, Stored | None] = {}
        self._sizes: dict[Member, tuple[int, int] | None] = {}

    def read_by(self, graph: Graph, node: Node) -> Stored:
        """Empty for a node that only prepares a constant: its weights go to the node that uses that."""
        if _is_upkeep(node.info) or self.behind(Value(graph, node, 0)) is not None:
            return ()
        settings, found = node.info.settings, list[Value]()
        for slot, value in enumerate(self._inputs_of(graph, node)):
            if value and slot not in settings and (stored := self.behind(value)):
                found += stored
        return tuple(found)

    def behind(self, value: Value, steps: int = _MAX_STEPS) -> Stored | None:
        """The stored tensors that a constant value is made from; None if it depends on data."""
        member = value.producer
        if member not in self._behind:
            if not steps:
                return None
            self._behind[member] = None
            self._behind[member] = self._trace(value, steps - 1)
        return self._behind[member]

    def measure(self, stored: Iterable[Value]) -> tuple[int, int] | None:
        """Parameters and their bytes, with each tensor counted once; None if a size is not known."""
        parameters = size = 0
        for member, value in {value.producer: value for value in stored}.items():
            if member not in self._sizes:
                self._sizes[member] = self._size(value)
            if (found := self._sizes[member]) is None:
                return None
            parameters += found[0]
            size += found[1]
        return parameters, size

    def _trace(self, value: Value, steps: int) -> Stored | None:
        member = value.producer
        if not isinstance(member, Node):
            return self._declared(value, steps)
        if member.info.is_stored:
            return (value,)
        if not member.info.is_foldable:
            return None
        settings, found = member.info.settings, list[Value]()
        for slot, source in enumerate(self._inputs_of(value.graph, member)):
            if source is None and slot in settings:
                continue
            if source is None or (stored := self.behind(source, steps)) is None:
                return None
            if slot not in settings:
                found += stored
        if member.info.generates:
            return (value,) if member.info.stands_for_weight else ()
        return tuple(found) if len(found) <= _MAX_COMBINED else None

    def _declared(self, value: Value, steps: int) -> Stored | None:
        member = value.producer
        assert isinstance(member, Declared)
        if member.role == "initializer":
            return (value,)
        passed = {argument and self.behind(argument, steps) for argument in self._arguments_for(value)}
        if passed and None not in passed:
            return passed.pop() if len(passed) == 1 else (value,)
        return (value,) if member.dtype == "resource" else None

    def _size(self, value: Value) -> tuple[int, int] | None:
        member = value.producer
        constant = member.constant
        found: ValueType = constant.type if constant else self._facts.type_of(value)
        is_variable = found.dtype == "resource" or member.info.is_variable
        found = (found.element or UNKNOWN) if found.dtype == "resource" else found
        # A lone number that is no variable is an epsilon or a scale.
        if found.dtype in _NOT_PARAMETERS or (found.shape == () and not is_variable):
            return 0, 0
        size, bits = found.size, dtype_bits(found.dtype)
        return None if size is None or bits is None else (size, math.ceil(size * bits / 8))


def _is_upkeep(info: OpInfo) -> bool:
    """It fills, saves or measures a variable: what only such ops read is an initial value or other state."""
    fills = info.assigns or info.initializes or info.applies_gradient
    return fills or info.is_bookkeeping or info.reads_shape or info.is_input
