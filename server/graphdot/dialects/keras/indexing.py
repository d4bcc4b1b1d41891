"""The shape of `x[key]`."""

from collections.abc import Sequence
from typing import Any

from graphdot.dialects.keras.calls import Call, Known, as_list, numbers_in
from graphdot.dialects.keras.options import ELLIPSIS
from graphdot.inference.size_rules import Mismatch, Size, Unknown

_BOUNDS = ("start", "stop", "step")


def length(size: Size, start: int | None, stop: int | None, step: int | None) -> Size:
    return None if size is None else len(range(*slice(start, stop, step).indices(size)))


def get_item(call: Call) -> Sequence[Known]:
    shape = call.shape()
    if "begin_mask" in call.options or "begin" in call.options:
        key = _strided_key(call)
    else:
        key = as_list(call.argument(1, "slice_spec"))
    indexed = sum(item is not None and item != ELLIPSIS for item in key)
    if indexed > len(shape):
        raise Mismatch(f"it has {indexed} indices for rank {len(shape)}")
    left = list(shape)
    sizes: list[Size] = []
    for item in key:
        if item is None:
            sizes.append(1)
        elif item == ELLIPSIS:
            sizes += [left.pop(0) for _ in range(len(shape) - indexed)]
        elif isinstance(item, dict):
            size, bounds = left.pop(0), _bounds(item)
            sizes.append(None if bounds is None else length(size, *bounds))
        elif type(item) is int or (isinstance(item, Known) and item.shape == ()):
            size = left.pop(0)
            if type(item) is int and size is not None and not -size <= item < size:
                raise Mismatch(f"there is no index {item} among {size}")
        else:
            raise Unknown
    return [Known((*sizes, *left), values=_picked(call.tensor().values, key))]


def _bounds(item: dict[str, Any]) -> list[Any] | None:
    """None if one is a tensor whose value is not known."""
    given = [item.get(name) for name in _BOUNDS]
    bounds = numbers_in(given)
    return bounds if bounds.count(None) == given.count(None) else None


def _picked(values: Any, key: list[Any]) -> Any:
    if not (isinstance(values, list) and len(key) == 1):
        return None
    if isinstance(key[0], dict):
        bounds = _bounds(key[0])
        return bounds and values[slice(*bounds)]
    return values[key[0]] if type(key[0]) is int else None


def _strided_key(call: Call) -> list[Any]:
    """TensorFlow's StridedSlice says with masks what each index is."""
    starts, stops = call.numbers(1, "begin"), call.numbers(2, "end")
    steps = call.numbers(3, "strides", default=[1] * len(starts))
    key: list[Any] = []
    for place, bounds in enumerate(zip(starts, stops, steps, strict=True)):
        start, stop, step = (Known(()) if bound is None else bound for bound in bounds)
        masks = ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
        has = {mask for mask in masks if call.option(f"{mask}_mask", 0) >> place & 1}
        part = {
            "start": None if "begin" in has else start,
            "stop": None if "end" in has else stop,
            "step": step,
        }
        key.append(
            ELLIPSIS
            if "ellipsis" in has
            else None
            if "new_axis" in has
            else start
            if "shrink_axis" in has
            else part
        )
    return key
