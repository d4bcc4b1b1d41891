"""Makes up the values of an input: seeded, and valid as far as its name and its readers tell."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from graphdot.analysis.runs.sizes import Sizes
from graphdot.errors import InvalidOption
from graphdot.ir.elements import numpy_type
from graphdot.ir.graph import Value
from graphdot.ir.members import Node
from graphdot.ir.quantization import Quantization
from graphdot.ir.types import dtype_bits, format_shape
from graphdot.limits import MAX_MADE_UP_ELEMENTS
from graphdot.runtimes.runner import Port, Runner, stated_type
from graphdot.text.wording import quoted

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

_WORDS = ("the", "quick", "brown", "fox", "jumps", "over", "lazy", "dog")
# An input is followed through so many casts, reshapes and the like to what reads it.
_MAX_STEPS = 8
_SAMPLE_RATE = 16_000


def made_up(
    runner: Runner,
    port: Port,
    shapes: Mapping[Port, Sizes],
    seed: int,
    real_range: tuple[float, float] | None,
) -> Array:
    """`shapes` are those of all inputs. `real_range` is what a quantized model can take at this one."""
    shape, dtype, name = shapes[port], port.type.dtype, port.name.lower()
    if math.prod(shape) > MAX_MADE_UP_ELEMENTS:
        raise InvalidOption(
            f"the input {quoted(port.name)} would be {format_shape(shape)},"
            f" and at most {MAX_MADE_UP_ELEMENTS:,} elements are made up"
        )
    # Each input has its own stream, so that giving one leaves the others as they were.
    random = np.random.default_rng([seed, zlib.crc32(port.name.encode(errors="replace"))])
    if dtype == "string":
        return np.asarray(random.choice(_WORDS, shape), object)
    of_type = numpy_type(dtype)
    if of_type is None or (dtype_bits(dtype) or 0) < 8:
        raise InvalidOption(
            f"the input {quoted(port.name)} is {dtype or 'of no stated type'}, which cannot be fed"
        )
    values: object
    if "mask" in name or of_type.kind == "b":
        values = "train" not in name
    elif of_type.kind in "iu":
        values = _integers(runner, port, shapes, random)
    else:
        low, high = real_range or (0, 1)
        # Never 0, which a logarithm or a division could not take.
        values = high - (high - low) * random.random(shape, np.float32)
    return np.broadcast_to(np.asarray(values), shape).astype(of_type)


def quantized_range(runner: Runner, port: Port) -> tuple[float, float] | None:
    """The real numbers that fit the input, if it is quantized or its only reader quantizes it."""
    value = port.value
    readers = value.graph.consumers(value)
    if not runner.quantization(value) and len(readers) == 1 and readers[0].info.category == "quantization":
        value = Value(value.graph, readers[0], 0)
    quantization = runner.quantization(value)
    if not quantization or len(quantization.scales) != 1:
        return None
    of_type = numpy_type(stated_type(value).dtype or _dtype_of_zero_point(value))
    if of_type is None or of_type.kind not in "iu":
        return None
    low, high = dequantized(np.array([np.iinfo(of_type).min, np.iinfo(of_type).max]), quantization)
    return float(low), float(high)


def dequantized(array: Array, quantization: Quantization) -> Array:
    real: Array = (array.astype(np.float32) - quantization.zero_points[0]) * quantization.scales[0]
    return real


def _dtype_of_zero_point(value: Value) -> str | None:
    inputs = value.producer.data_inputs(value.graph) if isinstance(value.producer, Node) else []
    return stated_type(inputs[2]).dtype if len(inputs) > 2 and inputs[2] else "uint8"


def _integers(
    runner: Runner, port: Port, shapes: Mapping[Port, Sizes], random: np.random.Generator
) -> object:
    shape, name = shapes[port], port.name.lower()
    limits = np.iinfo(numpy_type(port.type.dtype))
    bound = min(_table_sizes(port.value, shapes), default=None)
    if re.search(r"token_?type|segment|type_ids", name):
        return 0
    if "position" in name and shape:
        covered = max(
            (sizes[-1] for other, sizes in shapes.items() if "mask" in other.name and sizes), default=0
        )
        return (np.arange(shape[-1]) + max(covered - shape[-1], 0)) % (bound or limits.max)
    if bound:
        return random.integers(0, min(bound, limits.max), shape)
    if runner.quantization(port.value) or limits.bits == 8:
        return random.integers(limits.min, limits.max, shape, endpoint=True)
    if re.search(r"len(gth)?s?(\b|_)", name):
        return next((sizes[1] for sizes in shapes.values() if len(sizes) > 1), 1)
    if re.fullmatch(r"sr|sampl(e|ing)_?rate", name):
        return min(_SAMPLE_RATE, limits.max)
    # One is valid as a count, a size and a divisor. Most tables have two rows at least.
    return random.integers(0, 2, shape) if re.search(r"ids?\b|token|ind(ex|ices)|label|target", name) else 1


def _table_sizes(start: Value, shapes: Mapping[Port, Sizes]) -> Iterator[int]:
    """The length of each axis that the input indexes."""
    graph, wiring = start.graph, start.graph.wiring
    fed = {port.value: sizes for port, sizes in shapes.items()}
    sources = {wiring.position[start.producer]}
    for _ in range(_MAX_STEPS):
        edges = [edge for at in sources for edge in wiring.outgoing[at] if edge.kind == "data"]
        sources = set()
        for edge in edges:
            reader = wiring.members[edge.target]
            if not isinstance(reader, Node) or reader.info.reads_shape:
                continue
            inputs, formal = reader.data_inputs(graph), reader.input_names(graph)[edge.slot].lower()
            if formal in ("indices", "lookup", "ids", "input_ids"):
                # The table is the first of the other inputs that is there.
                tables = (_shape_of(v, fed) for slot, v in enumerate(inputs) if v and slot != edge.slot)
                table = next((found for found in tables if found and formal != "input_ids"), None)
                yield from _indexed_sizes(reader, inputs, table or ())
            elif edge.slot == 0 and (reader.info.passes_through or reader.info.category == "shape"):
                sources.add(edge.target)


def _indexed_sizes(reader: Node, inputs: list[Value | None], table: tuple[object, ...]) -> Iterator[int]:
    attribute = reader.attributes.get("axis")
    axis = attribute.value if attribute and attribute.kind == "int" else 0
    names = reader.input_names(inputs[0].graph) if inputs[0] else ()
    if "axis" in names and (value := inputs[names.index("axis")]) and value.producer.constant:
        axis = (value.producer.constant.values or (0,))[0]
    # Each index of a GatherND or a ScatterND is a place along several axes.
    sizes = table if "ND" in reader.op.upper()[-3:] else table[axis:][:1]
    yield from (size for size in sizes if isinstance(size, int) and size > 0)


def _shape_of(value: Value, fed: Mapping[Value, Sizes]) -> tuple[object, ...] | None:
    """A table may be dequantized or cast before it is read."""
    for _ in range(_MAX_STEPS):
        producer = value.producer
        if shape := fed.get(value) or stated_type(value).shape:
            return shape
        keeps_shape = producer.info.passes_through or producer.info.category == "quantization"
        if not (isinstance(producer, Node) and (keeps_shape or producer.op == "Cast")):
            return None
        source = next(iter(producer.data_inputs(value.graph)), None)
        if source is None:
            return None
        value = source
    return None
