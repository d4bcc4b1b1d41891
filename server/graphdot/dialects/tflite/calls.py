"""What a rule for shapes or values is given."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphdot.inference.size_rules import MOST_VALUES, Mismatch, Sizes, Unknown, product
from graphdot.ir.attributes import Attribute


class Known(NamedTuple):
    """What is known of a tensor. `values` are the elements of a small one, such as a shape."""

    shape: Sizes | None = None
    values: Sizes | None = None


class OpCall(NamedTuple):
    """An omitted input is None."""

    inputs: Sequence[Known | None]
    options: Mapping[str, Attribute]
    output_count: int

    def has(self, slot: int) -> bool:
        return slot < len(self.inputs) and self.inputs[slot] is not None

    def shape(self, slot: int = 0, rank: int | None = None) -> Sizes:
        known = self.inputs[slot] if self.has(slot) else None
        if known is None or known.shape is None:
            raise Unknown
        if rank is not None and len(known.shape) != rank:
            raise Mismatch(f"it needs rank {rank} where it gets rank {len(known.shape)}")
        return known.shape

    def shapes(self) -> list[Sizes]:
        return [self.shape(slot) for slot in range(len(self.inputs))]

    def values(self, slot: int) -> Sizes:
        """Some may be None. Of a vector whose values are not known at all, only the length is used."""
        known = self.inputs[slot] if self.has(slot) else None
        if known and known.values is not None:
            return known.values
        count = product(self.shape(slot))
        if count is None or count > MOST_VALUES:
            raise Unknown
        return (None,) * count

    def integers(self, slot: int) -> tuple[int, ...]:
        values = self.values(slot)
        if None in values:
            raise Unknown
        return tuple(value for value in values if value is not None)

    def option(self, name: str, default: Any = None) -> Any:
        if name not in self.options and default is None:
            raise Unknown
        return self.options[name].value if name in self.options else default
