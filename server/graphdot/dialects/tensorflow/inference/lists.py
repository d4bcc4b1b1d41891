"""What tensor lists really hold.

TensorFlow knows only the element shape that a list was declared with, such as `?×8`, and checks writes
against that. The shape of what was written, and the length, are followed here as the list's `value`.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from graphdot.dialects.tensorflow.inference.stated import narrowed
from graphdot.inference.counters import integer
from graphdot.inference.facts import Fact, FactShape, FactTuple, at, join


class _ListContents(NamedTuple):
    # `written`, or `blank` while no element has been set. Being text, it keeps this from being a constant.
    state: str
    element: FactShape | None
    length: int | None


_GROWS = "resize_if_index_out_of_bounds"
_CARRYING = ("Enter", "Exit", "Merge", "NextIteration", "Switch")


def follow(op_type: str, attributes: Any, inputs: FactTuple, outputs: FactTuple) -> FactTuple:
    """`outputs` as TensorFlow inferred them, with what is known of the lists among `inputs`."""
    first = at(inputs, 0)
    if first.dtype == "variant" and op_type in _CARRYING:
        carried = functools.reduce(either, inputs) if op_type == "Merge" else first
        return tuple(carried if fact.dtype == "variant" else fact for fact in outputs)
    if "TensorList" not in op_type or not outputs:
        return outputs
    held = _contents(first)
    made = _made(op_type, inputs) or (held and _changed(op_type, attributes, inputs, held))
    if made:
        outputs = (outputs[0]._replace(value=made), *outputs[1:])
    return _read(op_type, held, inputs, outputs) if held else outputs


def either(a: Fact, b: Fact) -> Fact:
    """Like `join`. A list without elements says nothing against the shape of another's."""
    joined = join(a, b)
    first = _contents(a)
    second = _contents(b)
    if not (first and second):
        return joined
    length = first.length if first.length == second.length else None
    for blank, other in ((first, second), (second, first)):
        if blank.state == "blank" and _common(blank.element, other.element) == blank.element:
            return joined._replace(value=other._replace(length=length))
    return joined._replace(value=_ListContents("written", _common(first.element, second.element), length))


def either_each(a: FactTuple, b: FactTuple) -> FactTuple:
    return tuple(either(at(a, index), at(b, index)) for index in range(max(len(a), len(b))))


def is_filled(before: Fact, after: Fact) -> bool:
    """Whether a list without elements has got some, whose sizes are all known."""
    old = _contents(before)
    new = _contents(after)
    if not (old and new and old.state == "blank" and new.state == "written"):
        return False
    return Fact(shape=new.element).size is not None


def element_of(fact: Fact) -> Fact:
    """What a resource or a list holds."""
    held = _contents(fact)
    return narrowed(fact.inner[0], held.element) if held else fact.inner[0]


def _made(op_type: str, inputs: FactTuple) -> _ListContents | None:
    first = at(inputs, 0)
    if op_type in ("TensorListReserve", "EmptyTensorList"):
        declared = None
        if first.value and len(first.shape or ()) == 1:
            declared = tuple(None if size is None or size < 0 else size for size in first.value)
        return _ListContents(
            "blank", declared, integer(at(inputs, 1)) if op_type == "TensorListReserve" else 0
        )
    if op_type in ("TensorListFromTensor", "TensorListScatter", "TensorListScatterV2") and first.shape:
        return _ListContents("written", first.shape[1:], first.shape[0] if "From" in op_type else None)
    return None


def _changed(op_type: str, attributes: Any, inputs: FactTuple, held: _ListContents) -> _ListContents | None:
    if op_type == "TensorListSetItem":
        may_grow = _GROWS in attributes and attributes[_GROWS].b
        return _written(held, at(inputs, 2).shape, None if may_grow else held.length)
    if op_type == "TensorListPushBack":
        return _written(held, at(inputs, 1).shape, None if held.length is None else held.length + 1)
    if op_type == "TensorListScatterIntoExistingList":
        shape = at(inputs, 1).shape
        return _written(held, shape[1:] if shape else None, None)
    if op_type == "TensorListPopBack":
        return held._replace(length=held.length - 1 if held.length else None)
    return None


def _written(held: _ListContents, shape: FactShape | None, length: int | None) -> _ListContents:
    return _ListContents("written", shape if held.state == "blank" else _common(held.element, shape), length)


def _read(op_type: str, held: _ListContents, inputs: FactTuple, outputs: FactTuple) -> FactTuple:
    """An element that was never set is read as zeros with the shape of the others."""
    if op_type in ("TensorListGetItem", "TensorListPopBack"):
        return (*outputs[:-1], narrowed(outputs[-1], held.element))
    if op_type in ("TensorListStack", "TensorListGather") and held.element is not None:
        length = held.length if op_type == "TensorListStack" else at(inputs, 1).size
        return (narrowed(outputs[0], (length, *held.element)),)
    if op_type == "TensorListLength" and held.length is not None:
        return (outputs[0]._replace(value=(held.length,)),)
    return outputs


def _contents(fact: Fact) -> _ListContents | None:
    return fact.value if isinstance(fact.value, _ListContents) else None


def _common(a: FactShape | None, b: FactShape | None) -> FactShape | None:
    return join(Fact(shape=a), Fact(shape=b)).shape
