"""How a tensor's integers stand for real numbers: scale × (value − zero point)."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Quantization:
    """Kept as little-endian bytes, since a large model has millions of scales."""

    # 32-bit floats: one, or one for each index along `axis`.
    packed_scales: bytes = b""
    # 64-bit integers, as many as there are scales. A single one holds for all, and none means zero.
    packed_zero_points: bytes = b""
    axis: int | None = None
    # Where each block of so many elements has its own scale. These lie in other tensors, and not here.
    block_size: int = 0
    # Reads the scale and the zero point of so many first blocks, where each block is one run of elements.
    first_blocks: Callable[[int], Sequence[tuple[float, float]]] | None = field(
        default=None, compare=False, repr=False
    )

    def __post_init__(self) -> None:
        # One form for each meaning, so that equal quantizations compare equal.
        given = self.packed_zero_points[: len(self.packed_zero_points) // 8 * 8]
        count = len(self.packed_scales) // 4
        if len(given) != 8 * count:
            object.__setattr__(self, "packed_zero_points", (given[:8] or bytes(8)) * count)

    @classmethod
    def of(cls, scales: Sequence[float], zero_points: Sequence[int], axis: int | None) -> Quantization:
        return cls(array("f", scales).tobytes(), array("q", zero_points).tobytes(), axis)

    @property
    def scales(self) -> tuple[float, ...]:
        return struct.unpack(f"<{len(self.packed_scales) // 4}f", self.packed_scales)

    @property
    def zero_points(self) -> tuple[int, ...]:
        return struct.unpack(f"<{len(self.packed_zero_points) // 8}q", self.packed_zero_points)

    def describe(self) -> str:
        if self.block_size:
            return f"in blocks of {self.block_size}"
        scales, zero_points = self.scales, self.zero_points
        if len(scales) == 1:
            return f"scale {scales[0]:.7g}, zero point {zero_points[0]}"
        lowest = min(zero_points, default=0)
        highest = max(zero_points, default=0)
        zero = f"zero point {lowest}" if lowest == highest else f"zero points {lowest} to {highest}"
        extremes = f"{min(scales, default=0):.4g} to {max(scales, default=0):.4g}"
        return f"{len(scales):,} scales along axis {self.axis} ({extremes}), {zero}"

    def dequantized(self, values: Sequence[object], shape: Sequence[object] | None) -> list[float] | None:
        """For the first `values` of a tensor of that shape. None if the scales do not fit it."""
        scales, zero_points = self.scales, self.zero_points
        numbers = [value for value in values if isinstance(value, int)]
        if len(numbers) < len(values):
            return None
        if not scales:
            return self._dequantized_in_blocks(numbers)
        stride = 1
        if len(scales) > 1:
            sizes = [size for size in shape or () if isinstance(size, int)]
            if self.axis is None or not 0 <= self.axis < len(sizes) or sizes[self.axis] != len(scales):
                return None
            stride = max(math.prod(sizes[self.axis + 1 :]), 1)
        channels = (index // stride % len(scales) for index in range(len(numbers)))
        return [scales[c] * (number - zero_points[c]) for number, c in zip(numbers, channels, strict=True)]

    def _dequantized_in_blocks(self, numbers: Sequence[int]) -> list[float] | None:
        if self.first_blocks is None:
            return None
        count = math.ceil(len(numbers) / self.block_size)
        blocks = self.first_blocks(count)
        if len(blocks) < count:
            return None
        each = (blocks[index // self.block_size] for index in range(len(numbers)))
        return [scale * (number - zero) for number, (scale, zero) in zip(numbers, each, strict=True)]
