"""What a rule for shapes or values is given."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from graphdot.inference.findings import Known
from graphdot.inference.size_rules import (
    MOST_VALUES,
    Sizes,
    Unknown,
    axis_in,
    product,
)
from graphdot.ir.attributes import Attribute

Array = NDArray[Any]


class Call(NamedTuple):
    inputs: Sequence[Known]
    attributes: Mapping[str, Attribute]
    outputs: int
    opset: int

    def has(self, slot: int) -> bool:
        return slot < len(self.inputs)

    def shape(self, slot: int = 0) -> Sizes:
        shape = self.inputs[slot].shape
        if shape is None:
            raise Unknown
        return shape

    def shapes(self) -> list[Sizes]:
        return [self.shape(slot) for slot in range(len(self.inputs))]

    def array(self, slot: int = 0) -> Array:
        """Of Python numbers, with None for each that is not known."""
        values: Array | None = self.inputs[slot].values
        if values is None:
            raise Unknown
        return values

    def sizes(self, slot: int) -> list[Any]:
        """Its values, or None for each if only their number is known."""
        if self.inputs[slot].values is not None:
            return list(self.array(slot).flat)
        count = product(self.shape(slot))
        if count is None or count > MOST_VALUES:
            raise Unknown
        return [None] * count

    def numbers(self, slot: int) -> list[Any]:
        numbers = self.sizes(slot)
        if None in numbers:
            raise Unknown
        return numbers

    def axes(self, slot: int, rank: int) -> list[int]:
        return [axis_in(axis, rank) for axis in self.numbers(slot)]

    def option(self, name: str, default: Any = None) -> Any:
        if name not in self.attributes and default is None:
            raise Unknown
        return self.attributes[name].value if name in self.attributes else default
