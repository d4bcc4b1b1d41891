"""What a shape rule is given, and what it gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from graphdot.dialects.keras import catalogue
from graphdot.dialects.keras.catalogue import Family
from graphdot.dialects.keras.options import TENSOR, Json, attribute, option, within
from graphdot.inference.size_rules import MOST_VALUES, Mismatch, Sizes, Unknown
from graphdot.ir.attributes import Attribute

_REQUIRED = object()


@dataclass(frozen=True)
class Known:
    shape: Sizes | None = None
    # From a rule, None is the usual dtype of such a layer, and the empty one is not known.
    dtype: str | None = None
    # Of sizes that the graph computes with: a number, or a list with None for each that is free.
    values: Any = None


@dataclass(frozen=True)
class Call:
    family: Family
    op: str
    options: Mapping[str, Attribute]
    # Each with the argument that it is, or is an item of.
    inputs: Sequence[tuple[str, Known]]
    weights: Mapping[str, Known]

    @property
    def is_tensorflow(self) -> bool:
        return self.op in catalogue.TENSORFLOW_WRAPPERS

    @property
    def is_raw_op(self) -> bool:
        """Its arguments have positions and no names."""
        return self.op == "TensorFlowOpLayer"

    def option(self, name: str, default: Any = _REQUIRED) -> Any:
        found = option(self.options, name, default)
        if found is _REQUIRED:
            raise Unknown
        return found

    def having(self, **options: Json) -> "Call":
        """With more options, for the rule of an op that does the same by those."""
        return replace(self, options={**self.options, **{k: attribute(v) for k, v in options.items()}})

    def argument(self, position: int | None, *names: str, default: Any = _REQUIRED) -> Any:
        """By one of its names or by its position: a literal, with a `Known` for each tensor in it."""
        for name in names:
            if (found := self._named(name)) is not None:
                return found
        if position is not None and self.is_raw_op:
            found = next(iter(self.op_inputs()[position:]), None)
        elif position is not None:
            found = self._named(catalogue.argument_name(self.family, self.op, position))
        else:
            found = None
        if found is None and default is _REQUIRED:
            raise Unknown
        return default if found is None else found

    def numbers(self, position: int | None, *names: str, default: Any = _REQUIRED) -> Any:
        """An argument that has sizes or axes, with None for each that is not known."""
        return numbers_in(self.argument(position, *names, default=default))

    def op_inputs(self) -> list[Any]:
        """Those of a TensorFlowOpLayer's op, whose constants are options."""
        given: list[Any] = [known for _, known in self.inputs]
        slots = sorted(int(name[5:]) for name in self.options if name[:5] == "input" and name[5:].isdigit())
        for slot in slots:
            given.insert(slot, self.option(f"input{slot}"))
        return given

    def tensor(self, position: int = 0, *names: str) -> Known:
        return as_tensor(self.argument(position, *names))

    def tensors(self) -> list[Known]:
        """The items of the first argument."""
        found = self.argument(0)
        return list(map(as_tensor, found)) if isinstance(found, list) else [as_tensor(found)]

    def shape(self, rank: int | None = None) -> Sizes:
        """Of the first input. A layer that takes only one `rank` needs to know no more of it."""
        shape = (
            self.inputs[0][1].shape
            if self.family == "layer" and not self.is_tensorflow
            else self.tensor().shape
        )
        if shape is None and rank is not None:
            return (None,) * rank
        if shape is not None and rank not in (None, len(shape)):
            raise Mismatch(f"it needs rank {rank} where it gets rank {len(shape)}")
        return ranked(shape)

    def wrapped(self, key: str, weights: str = "") -> "Call":
        """The call of a layer within this one, whose weights' names start with `weights`."""
        own = {name.removeprefix(weights): known for name, known in self.weights.items()}
        op, options = self.option(key), within(self.options, key)
        family: Family = "layer" if catalogue.is_built_in("layer", op, options) else "custom"
        return Call(family, op, options, self.inputs, own)

    def _named(self, name: str) -> Any:
        given = [(role, known) for role, known in self.inputs if role.partition("[")[0] == name]
        if name in self.options and self.options[name].kind != "none":
            return _filled(self.option(name), (known for _, known in given))
        if given and given[0][0] == name:
            return given[0][1]
        return [known for _, known in given] or None


Rule = Callable[[Call], Sequence[Known]]


def table(rows: Mapping[str, Rule]) -> dict[str, Rule]:
    """Each key has names, in which # stands for 1, 2 and 3."""
    return {op.replace("#", rank): rule for ops, rule in rows.items() for op in ops.split() for rank in "123"}


def typed(rule: Rule, dtype: str) -> Rule:
    return lambda call: [Known(known.shape, dtype) for known in rule(call)]


def ranked(shape: Sizes | None) -> Sizes:
    if shape is None:
        raise Unknown
    return shape


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def as_tensor(value: Any) -> Known:
    if isinstance(value, Known):
        return value
    if not isinstance(value, list):
        return Known((), values=value)
    inner = ranked(as_tensor(value[0]).shape) if value else ()
    return Known((len(value), *inner), values=None if inner else numbers_in(value))


def literal_dtype(value: Any) -> str:
    """What TensorFlow makes of it, by its first number. It is empty for anything else."""
    while isinstance(value, list) and value:
        value = value[0]
    return {float: "float32", int: "int32", bool: "bool", str: "string"}.get(type(value), "")


def numbers_in(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(numbers_in, value))
    if not isinstance(value, Known):
        return value
    if value.values is not None or value.shape == ():
        return value.values
    (count,) = ranked(value.shape)
    if count is None or count > MOST_VALUES:
        raise Unknown
    return [None] * count


def _filled(literal: Json, tensors: Iterator[Known]) -> Any:
    if isinstance(literal, list):
        return [_filled(item, tensors) for item in literal]
    if isinstance(literal, dict):
        return {key: _filled(item, tensors) for key, item in literal.items()}
    return next(tensors, Known()) if literal == TENSOR else literal
