"""Which stored tensors a node computes with, and which of them are parameters.

Threads share the caches here. So each entry is complete, and the same whatever was asked before.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from graphdot.analysis.costs.work import InputsOf, inputs_of
from graphdot.ir.analysis import Analysis
from graphdot.ir.cost_rule import Application, evaluate
from graphdot.ir.count import Count
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.types import UNKNOWN, ValueType, dtype_bits

# A weight is followed through this many transposes, casts, reads and calls. It keeps a hover local.
_MAX_STEPS = 24
# An op that combines more stored tensors than this is a step of the model, not the making of one weight.
_MAX_COMBINED = 64
# So many of a constant's readers are asked how they read it.
_MAX_READERS = 8
# Tensors of these types are shapes, indices and masks, unless an op reads them as quantized values.
_NOT_PARAMETERS = frozenset({"int32", "int64", "uint32", "uint64", "bool", "string", "variant"})


class Weight(NamedTuple):
    """A stored tensor. If it is quantized, with the node and the input that say how."""

    value: Value
    decoder: Node | None = None
    slot: int = 0


HeldWeights = tuple[Weight, ...]


class _Constant(NamedTuple):
    stored: HeldWeights
    # The length of the longest way from one of them.
    steps: int


class _TooFar(Exception):
    """The steps ran out. That says nothing of the values on the way, which are nearer to their sources."""


class Weights:
    def __init__(
        self,
        analysis: Analysis,
        arguments_for: Callable[[Value], Sequence[Value | None]] = lambda value: (),
        inputs: InputsOf = inputs_of,
    ) -> None:
        """`arguments_for` gives what callers pass for a graph's input."""
        self._analysis = analysis
        self._arguments_for = arguments_for
        self._inputs = inputs
        self._constants: dict[Member, _Constant | None] = {}
        # Of the weights that no op decodes, by their type and whether they are variables. Layers repeat.
        self._sizes: dict[tuple[ValueType, bool], tuple[int, int] | None] = {}

    def read_by(self, graph: Graph, node: Node) -> HeldWeights:
        """Empty for a node that only prepares a constant: its weights go to the node that uses that."""
        info = node.info
        if info.is_stored or _is_upkeep(info) or (info.is_foldable and self.is_constant(graph, node)):
            return ()
        inputs = self._inputs(graph, node)
        found: list[Weight] = []
        for slot, value in enumerate(inputs):
            if value and (stored := self.behind(value)):
                found += _as_read(node, slot, stored)
        if found and info.is_elementwise and any(map(_is_setting, inputs)):
            return ()
        return tuple(found)

    def is_constant(self, graph: Graph, node: Node) -> bool:
        if node in self._constants:
            return self._constants[node] is not None
        return self.behind(Value(graph, node, 0)) is not None

    def behind(self, value: Value) -> HeldWeights | None:
        """The stored tensors that a constant value is made from; None if it depends on data."""
        if value.producer not in self._constants:
            try:
                self._constant(value, _MAX_STEPS)
            except _TooFar:
                self._constants[value.producer] = None
        constant = self._constants[value.producer]
        return constant and constant.stored

    def carried(self, value: Value) -> tuple[int, int] | None:
        """The parameters behind a constant value, as the nodes that read it count them."""
        stored = self.behind(value)
        if not stored:
            return 0, 0
        graph, read = value.graph, list[Weight]()
        users = (user for user in graph.users(value.symbol) if not _is_upkeep(user.info))
        readers = list(islice((user for user in users if isinstance(user, Node)), _MAX_READERS))
        for reader in readers:
            slots = [slot for slot, source in enumerate(self._inputs(graph, reader)) if source == value]
            # A subgraph reads it through no input.
            read += [weight for slot in slots or [-1] for weight in _as_read(reader, slot, stored)]
        return self.measure(read if readers else stored)

    def measure(self, stored: Iterable[Weight]) -> tuple[int, int] | None:
        """Parameters and their bytes, with each tensor counted once; None if a size is not known."""
        sizes: dict[Member, tuple[int, int]] = {}
        for weight in set(stored):
            size, member = self._size(weight), weight.value.producer
            if size is None:
                return None
            sizes[member] = max(size, sizes[member]) if member in sizes else size
        return sum(count for count, _ in sizes.values()), sum(length for _, length in sizes.values())

    def _constant(self, value: Value, steps: int) -> _Constant | None:
        member = value.producer
        if member not in self._constants:
            if not steps:
                raise _TooFar
            trace = self._computed if isinstance(member, Node) else self._declared
            found = trace(value, steps - 1)
            self._constants[member] = found if found and found.steps <= _MAX_STEPS else None
        return self._constants[member]

    def _computed(self, value: Value, steps: int) -> _Constant | None:
        node = value.producer
        assert isinstance(node, Node)
        info = node.info
        if info.is_stored or (info.is_input and _is_fed_variable(value.graph, node)):
            return _Constant((Weight(value),), 1)
        if not info.is_foldable:
            return None
        found, longest = list[Weight](), 0
        for slot, source in enumerate(self._inputs(value.graph, node)):
            if source is None and slot in info.settings:
                continue
            if source is None or (constant := self._constant(source, steps)) is None:
                return None
            found += _as_read(node, slot, constant.stored)
            longest = max(longest, constant.steps)
        if info.generates:
            found = [Weight(value)] if info.stands_for_weight else []
        return _Constant(tuple(found), longest + 1) if len(found) <= _MAX_COMBINED else None

    def _declared(self, value: Value, steps: int) -> _Constant | None:
        member = value.producer
        assert isinstance(member, Declared)
        itself = (Weight(value),)
        if member.role == "initializer":
            return _Constant(itself, 1)
        is_variable = member.dtype == "resource"
        passed = []
        for argument in self._arguments_for(value):
            constant = argument and self._constant(argument, steps)
            if constant is None:
                return _Constant(itself, 1) if is_variable else None
            passed.append(constant)
        if not passed:
            return _Constant(itself, 1) if is_variable else None
        agree = len({constant.stored for constant in passed}) == 1
        return _Constant(passed[0].stored if agree else itself, 1 + max(c.steps for c in passed))

    def _size(self, weight: Weight) -> tuple[int, int] | None:
        member = weight.value.producer
        constant = member.constant
        found: ValueType = constant.type if constant else self._analysis.type_of(weight.value)
        is_parameter = member.is_parameter if isinstance(member, Declared) else None
        if is_parameter is False and not weight.decoder:
            return 0, 0
        is_variable = found.dtype == "resource" or member.info.is_variable or bool(is_parameter)
        if constant and constant.compression and found.size is not None:
            return found.size, constant.compression.bytes
        if weight.decoder:
            return _measured(weight, found, is_variable)
        if is_parameter and found.dtype in _NOT_PARAMETERS and (bits := dtype_bits(found.dtype)):
            return None if found.size is None else (found.size, found.size * bits // 8)
        key = found, is_variable
        return self._sizes.get(key) or self._sizes.setdefault(key, _measured(weight, found, is_variable))


def _measured(weight: Weight, found: ValueType, is_variable: bool) -> tuple[int, int] | None:
    found = (found.element or UNKNOWN) if found.dtype == "resource" else found
    # A lone number that is no variable is an epsilon or a scale.
    if (found.dtype in _NOT_PARAMETERS and not weight.decoder) or (found.shape == () and not is_variable):
        return 0, 0
    size, bits = found.size, dtype_bits(found.dtype)
    if size is None or bits is None:
        return None
    count: Count | None = size
    if decoder := weight.decoder:
        rule = decoder.info.quantized[weight.slot]
        count = evaluate(lambda op: rule(op, size, bits), Application(decoder.attributes, (), ()))
    return (count, math.ceil(size * bits / 8)) if isinstance(count, int) else None


def _as_read(node: Node, slot: int, stored: HeldWeights) -> HeldWeights:
    info = node.info
    if slot in info.settings:
        return ()
    if slot in info.quantized:
        return tuple(weight if weight.decoder else Weight(weight.value, node, slot) for weight in stored)
    return stored


def _is_fed_variable(graph: Graph, node: Node) -> bool:
    """A traced function takes its variables as handles. Nothing computes with a table's or an iterator's."""
    if not any(stated.dtype == "resource" for stated in node.stated_types(graph)):
        return False
    readers = (user for user in graph.users(node.name) if isinstance(user, Node))
    return any(reader.info.cost or reader.runs(graph) for reader in readers)


def _is_setting(value: Value | None) -> bool:
    return value is not None and value.port in value.producer.info.setting_outputs


def _is_upkeep(info: OpInfo) -> bool:
    """It fills, saves or measures a variable: what only such ops read is an initial value or other state."""
    fills = info.assigns or info.initializes or info.applies_gradient
    return fills or info.is_bookkeeping or info.reads_shape or info.is_input
