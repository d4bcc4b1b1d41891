"""Finds the inputs and named dimensions that pins refer to."""

from collections.abc import Iterable

from graphdot.errors import InvalidOption
from graphdot.inference.engine import ShapeEngine
from graphdot.inference.pins import Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member
from graphdot.ir.size_text import names_in
from graphdot.ir.types import Shape, format_shape
from graphdot.text.wording import first_few


def resolve_pins(
    graph: Graph, engine: ShapeEngine | None, pins: Pins
) -> tuple[dict[Member, Shape], dict[str, int]]:
    """The shape of each pinned input, and the size of each named dimension, given or implied."""
    if not pins:
        return {}, {}
    inputs = engine.pinnable_inputs(graph) if engine else {m.name: m for m in graph.inputs if m.defines}
    names = dimension_names([*inputs.values(), *graph.outputs])
    shapes: dict[Member, Shape] = {}
    implied: dict[str, set[int]] = {}
    for name, pin in pins.input_shapes:
        member = inputs.get(name) or inputs.get(name.removesuffix(":0"))
        if member is None:
            raise no_such("input", name, list(inputs))
        stated = next((of_type.shape for of_type in member.stated_types(graph)), None)
        if stated is not None and len(stated) != len(pin):
            raise InvalidOption(
                f"the input {name!r} is {format_shape(stated)}, of rank {len(stated)}, "
                f"so it cannot be pinned to {format_shape(pin)}"
            )
        pairs = list(zip(pin if stated is None else stated, pin, strict=True))
        shapes[member] = tuple(own if size is None else size for own, size in pairs)
        for own, size in pairs:
            if isinstance(own, str) and own in names and size is not None:
                implied.setdefault(own, set()).add(size)
    return shapes, {name: min(sizes) for name, sizes in implied.items() if len(sizes) == 1} | dict(pins.dims)


def open_dimensions(analysis: Analysis) -> list[str]:
    """The names to offer for pinning: those of the inputs, and of the sizes that depend on data."""
    from_data = [size.name for size in analysis.data_sizes if size.value is None]
    return list(dict.fromkeys([*dimension_names(analysis.model.main.inputs), *from_data]))


def dimension_names(members: Iterable[Member]) -> list[str]:
    names: list[str] = []
    for member in (member for member in members if isinstance(member, Declared)):
        for dim in (member.type.element or member.type).shape or ():
            if isinstance(dim, str) and dim not in ("?", "-1", "None", "*"):
                names += names_in(dim)
    return list(dict.fromkeys(names))


def no_such(what: str, name: str, choices: list[str]) -> InvalidOption:
    return InvalidOption(
        f"no {what} named {name!r}; "
        + (f"choose from {first_few(choices)}" if choices else "the model has none")
    )
