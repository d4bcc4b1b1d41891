"""A stored tensor as one NumPy array."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from graphdot.analysis.tensors.stored import StoredTensor
from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.tensor_data import Scattered, TensorData

if TYPE_CHECKING:
    from graphdot.ir.elements import Array


def read_array(stored: StoredTensor) -> Array:
    """Dense, and in the tensor's own dtype. Strings are objects."""
    of_type = stored.tensor.type
    shape = tuple(dim for dim in of_type.shape or () if isinstance(dim, int))
    size = of_type.size
    if size is None:
        raise UnreadableFile("the tensor's shape is not known")
    if of_type.dtype == "string":
        return _listed(stored, size, object).reshape(shape)
    if not elements.is_number(of_type.dtype):
        raise UnreadableFile(f"elements of {of_type.dtype or 'an unknown type'} cannot be read as numbers")
    dtype = elements.numpy_type(of_type.dtype)
    if stored.tensor.sparse:
        data = stored.data()
        if isinstance(data, Scattered):
            return _scattered(data, np.zeros(shape, dtype))
        return _listed(stored, size, dtype).reshape(shape)
    flat = np.empty(size, dtype)
    done = 0
    for array, times in stored.runs():
        flat[done : done + len(array) * times] = array
        done += len(array) * times
    return flat.reshape(shape)


def _listed(stored: StoredTensor, size: int, dtype: type) -> Array:
    """For elements that have to be found one by one."""
    payload = stored.tensor.payload
    values = stored.tensor.values
    if values is None:
        # Strings may be of any length, so as many are asked for as the tensor has bytes.
        values = stored.data().first(max(size, payload.length if payload else 0))
    if values is None or len(values) < size:
        raise UnreadableFile(f"the values of a {stored.tensor.describe()} cannot all be read")
    return np.array(values[:size], dtype)


def _scattered(data: Scattered, dense: Array) -> Array:
    if not data.values.type.size:
        return dense
    values, indices = _flat(data.values), _flat(data.indices)
    try:
        if len(data.indices.type.shape or ()) == 2:
            dense[tuple(indices.reshape(len(values), -1).T)] = values
        else:
            dense.reshape(-1)[indices] = values
    except (IndexError, ValueError):
        raise UnreadableFile("the indices of a sparse tensor do not fit it") from None
    return dense


def _flat(data: TensorData) -> Array:
    return np.concatenate(list(data.arrays()))
