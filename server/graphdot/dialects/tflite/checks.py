"""The rules by which LiteRT refuses a model, beyond those that all dialects share."""

from collections.abc import Iterator

from graphdot.cancel import CancelToken
from graphdot.dialects.tflite.flatbuffer import Extent
from graphdot.dialects.tflite.tensors import Contents
from graphdot.ir.attributes import Tensor
from graphdot.ir.members import Node
from graphdot.ir.model import Model
from graphdot.ir.problems import Problem, problem_at
from graphdot.ir.types import ValueType, dtype_bits, format_shape
from graphdot.text.wording import counted, quoted


def check_order(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    """Ops run in file order, so one that reads a later op's output gets whatever the memory held."""
    for graph in model.graphs:
        cancel.check()
        wiring = graph.wiring
        for position, node in enumerate(graph.nodes if not wiring.cycles else ()):
            for edge in wiring.incoming[position]:
                producer = wiring.members[edge.source]
                if isinstance(producer, Node) and edge.source > position:
                    message = (
                        f"{quoted(node.inputs[edge.slot])} is computed only later, and ops run in file order"
                    )
                    yield problem_at(graph, node, "unknown-input", message, "input", edge.slot)


def check_tensors(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    for graph in model.graphs:
        cancel.check()
        for member in (*graph.declared, *graph.nodes):
            complaints = [_quantization_complaint(of_type) for of_type in member.stated_types(graph)]
            complaints.append(_size_complaint(member.constant) if member.constant else "")
            for complaint in filter(None, complaints):
                yield problem_at(graph, member, "bad-tensor", f"{quoted(member.label)} {complaint}")


def _size_complaint(tensor: Tensor) -> str:
    data = tensor.stored.data if isinstance(tensor.stored, Contents) else None
    size, bits = tensor.type.size, dtype_bits(tensor.type.dtype)
    if data is None or size is None or bits is None or tensor.sparse:
        return ""
    held, needed = data.length if isinstance(data, Extent) else len(data), (size * bits + 7) // 8
    return (
        f"is {tensor.type.describe()}, which needs {counted(needed, 'byte')}, but has {held:,}"
        if held < needed
        else ""
    )


def _quantization_complaint(of_type: ValueType) -> str:
    quantization, shape = of_type.quantization, of_type.shape
    if quantization is None or quantization.axis is None or not shape:
        return ""
    axis, count = quantization.axis, len(quantization.packed_scales) // 4
    if not 0 <= axis < len(shape):
        return f"is quantized along axis {axis}, but is {format_shape(shape)}"
    if shape[axis] not in (None, count):
        return f"has {counted(count, 'scale')} along axis {axis}, but is {format_shape(shape)}"
    return ""
