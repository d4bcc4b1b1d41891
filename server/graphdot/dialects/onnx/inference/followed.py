"""Which tensors' values inference follows. The server asks too, so nothing heavy is imported."""

# Integers are shapes, axes and paddings. Floats matter only as scales and bounds; more of them are weights.
_MOST_ELEMENTS = {"int32": 128, "int64": 128, "bool": 16, "float32": 10, "float64": 10, "float16": 10}
WIDTHS = {"int32": 4, "int64": 8, "bool": 1, "float32": 4, "float64": 8, "float16": 2}


def is_small(dtype: str | None, size: int | None) -> bool:
    return size is not None and size <= _MOST_ELEMENTS.get(dtype or "", -1)
