"""What a cost rule is given, and what it gives."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphdot.ir.attributes import Attribute
from graphdot.ir.count import Count, Symbolic

Dims = tuple[int, ...]
# A rule is given numbers, or formulas in the free sizes. So it may not order or convert them.
Sizes = tuple[Count, ...]


class Application(NamedTuple):
    """A node's attributes, and the sizes of its data inputs and outputs: None where they are not known."""

    attributes: Mapping[str, Attribute]
    inputs: Sequence[Sizes | None]
    outputs: Sequence[Sizes | None]
    # The optional inputs that are left out, though later ones are given.
    omitted: Container[int] = ()

    def has(self, slot: int) -> bool:
        return slot < len(self.inputs) and slot not in self.omitted

    def input(self, slot: int = 0) -> Sizes:
        return _known(self.inputs[slot])

    def output(self, port: int = 0) -> Sizes:
        return _known(self.outputs[port])

    def attribute(self, name: str, default: Any = None) -> Any:
        given = self.attributes.get(name)
        if (given is None and default is None) or (given and given.kind == "reference"):
            raise LookupError(name)
        return given.value if given else default


CostRule = Callable[[Application], Count]
# How many parameters a quantized tensor holds, from its number of elements and the bits of each.
ParameterRule = Callable[[Application, Count, int], Count]


def evaluate(rule: CostRule, application: Application) -> Count | None:
    """None if a size or an attribute is missing, or is of a kind that the op cannot take."""
    try:
        count = rule(application)
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        return None
    return count if isinstance(count, Symbolic) or (isinstance(count, int) and count >= 0) else None


@dataclass(frozen=True, slots=True)
class PerOutput:
    """The rule of ops that cost the same for each element of their output, whatever their attributes."""

    flops: int

    def __call__(self, op: Application) -> Count:
        return self.flops * math.prod(op.output())


def free(op: Application) -> int:
    """The rule of ops that only store, move or convert values."""
    return 0


def _known(dims: Sizes | None) -> Sizes:
    if dims is None:
        raise LookupError("a size is not known")
    return dims
