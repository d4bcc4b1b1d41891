"""What a rule for shapes or values is given."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from graphdot.inference.findings import Known
from graphdot.inference.size_rules import MOST_VALUES, Sizes, Unknown, product
from graphdot.ir.attributes import Attribute


class Call(NamedTuple):
    # The `values` of each are a flat tuple.
    inputs: Sequence[Known]
    # The parameter of each input; empty for a layer's blobs.
    formals: Sequence[str]
    attributes: Mapping[str, Attribute]
    outputs: int

    def has(self, name: str | int) -> bool:
        """A number is the place of one of a layer's blobs."""
        if isinstance(name, int):
            return name < len(self.formals) and not self.formals[name]
        return name in self.attributes or name in self.formals

    def input(self, which: str | int) -> Known:
        return self.inputs[self.formals.index(which) if isinstance(which, str) else which]

    def shape(self, which: str | int = 0) -> Sizes:
        shape = self.input(which).shape
        if shape is None:
            raise Unknown
        return shape

    def shapes(self) -> list[Sizes]:
        return [self.shape(slot) for slot in range(len(self.inputs))]

    def sizes(self, which: str | int, default: Sequence[Any] | None = None) -> list[Any]:
        """An attribute's or an input's values, with None for each that is not known."""
        if isinstance(which, str) and which in self.attributes:
            return list(self.attributes[which].items)
        if default is not None and not self.has(which):
            return list(default)
        values = self.input(which).values
        if values is not None:
            return list(values)
        count = product(self.shape(which))
        if count is None or count > MOST_VALUES:
            raise Unknown
        return [None] * count

    def numbers(self, which: str | int, default: Sequence[Any] | None = None) -> list[Any]:
        numbers = self.sizes(which, default)
        if None in numbers:
            raise Unknown
        return numbers

    def option(self, name: str, default: Any = None) -> Any:
        (value,) = self.numbers(name, None if default is None else [default])
        return value


Rule = Callable[[Call], Sequence[Sizes]]
