"""How a weight's integers stand for real numbers, where other tensors of the graph say so."""

from collections.abc import Sequence
from typing import NamedTuple

from graphdot.ir.graph import Value
from graphdot.ir.types import ValueType


class Scaling(NamedTuple):
    """scale × (value − zero point)"""

    # The scale is their product. Each has one element, or one for each index along `axis`, or for each block.
    scales: Sequence[Value | None]
    zero_point: Value | None = None
    axis: int = -1
    block_size: int = 0
    # Where a tensor of bytes holds narrower elements, their type. Its zero points are then packed likewise.
    unpacked: ValueType | None = None
    default_zero_point: int = 0
