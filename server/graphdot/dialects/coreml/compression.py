"""The `constexpr_` ops of an ML program, each of which restores a compressed weight as the model loads."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from graphdot.dialects.coreml import tensors
from graphdot.dialects.coreml.members import Operation
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Compression, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import Member

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

    # By the names of the op's parameters.
    Parts = Mapping[str, Array]

PREFIX = "constexpr_"
# A sparse weight with a palette that is quantized takes three ops.
_LONGEST_CHAIN = 8
_MAIN_PARTS = ("quantized_data", "data", "nonzero_data", "source_val")


def restore_weights(members: Sequence[Member]) -> None:
    """Gives the last op of each chain its weight as a constant. Those before it only hand on parts."""
    known: dict[str, tuple[Tensor, int]] = {}
    steps = [m for m in members if isinstance(m, Operation) and m.op.startswith(PREFIX)]
    if not steps:
        return
    known.update((member.name, (member.constant, 0)) for member in members if member.constant)
    read = {name for m in members if not m.what.startswith(PREFIX) for name in m.uses}
    chained = {name for step in steps for name in step.inputs} - read
    for step in steps:
        given = {formal: known.get(name) for formal, name in zip(step.formals, step.inputs, strict=True)}
        parts = {name: a.value for name, a in step.options.items() if a.kind == "tensor"}
        parts |= {formal: found[0] for formal, found in given.items() if found}
        depth = 1 + max((found[1] for found in given.values() if found), default=0)
        if depth > _LONGEST_CHAIN or None in given.values():
            continue
        size = sum(
            part.compression.bytes if part.compression else tensors.bytes_of(part.type)
            for part in parts.values()
        )
        for port, (name, of_type) in enumerate(zip(step.defines, step.output_types, strict=True)):
            # Of a mask and its values, each has its share of the bytes.
            mask = sum(map(tensors.bytes_of, step.output_types[:-1]))
            share = max(size - mask, 0) if port == len(step.defines) - 1 else mask
            compression = Compression(_way(step.op, parts), share)
            held = of_type._replace(dtype="int8") if 0 < tensors.bits_of(of_type.dtype) < 8 else of_type
            known[name] = tensors.computed(held, partial(_output, step, parts, port), compression), depth
        if len(step.defines) == 1 and step.defines[0] not in chained:
            step.tensor = known[step.defines[0]][0]


def _way(op: str, parts: Mapping[str, Tensor]) -> str:
    if "lut" in parts:
        shape = parts["lut"].type.shape or ()
        entries = next((size for size in shape[-2:] if isinstance(size, int)), 1)
        return f"{entries.bit_length() - 1}-bit palette"
    main = next((parts[name] for name in _MAIN_PARTS if name in parts), None)
    way = (main.compression.way if main.compression else main.type.dtype) if main else None
    return "sparse " * op.endswith("sparse_to_dense") + (way or "unknown")


def _output(step: Operation, parts: Mapping[str, Tensor], port: int, model: Model) -> Array:
    import numpy as np

    restore = _RESTORERS.get(step.op.removeprefix(PREFIX))
    if restore is None:
        raise UnreadableFile("the way in which this weight is compressed is not known")
    arrays = {name: np.array(a.value) for name, a in step.options.items() if "int" in a.kind}
    arrays |= {name: tensors.array_of(model, part) for name, part in parts.items()}
    return restore(arrays)[port]


def _affine(parts: Parts) -> list[Array]:
    data = parts["quantized_data"]
    shape = [1] * data.ndim
    shape[int(parts["axis"])] = -1
    scale, zero_point = parts["scale"].reshape(shape), parts["zero_point"].reshape(shape)
    return [(data.astype("float32") - zero_point.astype("float32")) * scale]


def _in_blocks(shape: Sequence[int], counts: Sequence[int]) -> tuple[list[int], list[int]]:
    """With each axis parted in two: the shape of the data, and that of what each block has one of."""
    pairs = list(zip(shape, counts, strict=True))
    return [n for size, count in pairs for n in (count, size // count)], [n for c in counts for n in (c, 1)]


def _shifted_and_scaled(data: Array, parts: Parts) -> Array:
    scale = parts["scale"]
    parted, each = _in_blocks(data.shape, scale.shape)
    real = data.reshape(parted).astype("float32")
    if "offset" in parts:
        real -= parts["offset"].reshape(each)
    real *= scale.reshape(each)
    return real.reshape(data.shape)


def _looked_up(indices: Array, parts: Parts) -> Array:
    """Each block has a palette of its own, whose entries may be vectors along one axis."""
    import numpy as np

    *counts, entries, width = parts["lut"].shape
    parted, each = _in_blocks(indices.shape, counts)
    blocks = np.arange(math.prod(counts)).reshape(each)
    found = parts["lut"].reshape(-1, entries, width)[blocks, indices.reshape(parted)]
    axis = int(parts["vector_axis"]) % indices.ndim if width > 1 else 0
    shape = [size * width if at == axis else size for at, size in enumerate(indices.shape)]
    return np.moveaxis(found.reshape(*indices.shape, width), -1, axis + 1).reshape(shape)


def _palettized(parts: Parts) -> list[Array]:
    if "shape" not in parts:
        return [_looked_up(parts["indices"], parts)]
    # Before iOS 18, the indices are bytes, and only the palette's size tells their width.
    bits, count = len(parts["lut"]).bit_length() - 1, math.prod(parts["shape"].tolist())
    return [parts["lut"][tensors.unpacked(parts["indices"].tobytes(), bits, count)]]


def _spread(values: Array, mask: Array) -> Array:
    import numpy as np

    dense = np.zeros(mask.shape, values.dtype)
    dense[mask != 0] = values
    return dense


def _sparse(parts: Parts) -> list[Array]:
    mask = parts["mask"]
    if "shape" in parts:
        mask = tensors.unpacked(mask.tobytes(), 1, math.prod(parts["shape"].tolist()))
    return [_spread(parts["nonzero_data"], mask)]


def _sparse_palettized(parts: Parts) -> list[Array]:
    mask, width = parts["indices_mask"], parts["lut"].shape[-1]
    dense = _looked_up(_spread(parts["indices_nonzero_data"], mask), parts)
    mask = mask.repeat(width, int(parts["vector_axis"])) if width > 1 else mask
    return [mask, dense[mask != 0]]


def _sparse_scaled(parts: Parts) -> list[Array]:
    mask = parts["data_mask"]
    return [mask, _shifted_and_scaled(_spread(parts["nonzero_data"], mask), parts)[mask != 0]]


_RESTORERS: dict[str, Callable[[Parts], list[Array]]] = {
    "affine_dequantize": _affine,
    "blockwise_shift_scale": lambda parts: [_shifted_and_scaled(parts["data"], parts)],
    "cast": lambda parts: [parts["source_val"]],
    "lut_to_dense": _palettized,
    "lut_to_sparse": _sparse_palettized,
    "sparse_blockwise_shift_scale": _sparse_scaled,
    "sparse_to_dense": _sparse,
}
