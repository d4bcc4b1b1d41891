"""The rules by which LiteRT refuses a model, beyond those that all dialects share."""

from collections.abc import Iterator

from graphdot.cancel import CancelToken
from graphdot.dialects.file_order import early_reads
from graphdot.dialects.tflite.members import stated_type
from graphdot.dialects.tflite.tensors import held_bytes
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node
from graphdot.ir.problems import Problem, problem_at
from graphdot.ir.types import ValueType, format_shape
from graphdot.text.wording import counted, quoted

# Their kernels insist that all inputs have one dtype.
_OF_ONE_DTYPE = frozenset(
    """ADD ADD_N CONCATENATION DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL MAXIMUM
    MINIMUM MUL NOT_EQUAL PACK POW SQUARED_DIFFERENCE SUB""".split()  # noqa: SIM905
)


def check_order(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    """Ops run in file order, so one that reads a later op's output gets whatever the memory held."""
    for graph in model.graphs:
        cancel.check()
        yield from (finding.placed(graph) for finding in early_reads(graph))


def check_calls(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    """An IF or a WHILE must fit its subgraphs."""
    for graph in model.graphs:
        cancel.check()
        for node in graph.nodes:
            if node.info.control and node.op in ("IF", "WHILE"):
                yield from _check_call(graph, node)


def _check_call(graph: Graph, node: Node) -> Iterator[Problem]:
    # A branch does not get the condition.
    passed = len(node.inputs) - (node.info.control == "branch")
    for option, callee in node.runs(graph):
        taken = len(callee.inputs)
        given = len(callee.outputs)
        wanted = node.info.conditions.get(option, len(node.defines))
        name = quoted(callee.name)
        if taken != passed:
            message = f"{name} takes {counted(taken, 'input')}, but {node.op} passes it {passed}"
            yield problem_at(graph, node, "input-count", message, "attribute", option)
        if given != wanted:
            message = f"{name} gives {counted(given, 'output')}, but {node.op} needs {wanted}"
            yield problem_at(graph, node, "bad-port", message, "attribute", option)


def check_dtypes(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    for graph in model.graphs:
        cancel.check()
        alike = [node for node in graph.nodes if node.op in _OF_ONE_DTYPE and node.is_checkable(graph)]
        for node in alike:
            types = [stated_type(graph, name) for name in node.inputs]
            known = [slot for slot, of_type in enumerate(types) if of_type.dtype]
            others = [slot for slot in known if types[slot].dtype != types[known[0]].dtype]
            if others:
                from graphdot.inference.explain import Found, explain

                yield from explain([Found(graph, node, "dtype-pair", others[0], known[0], types, sure=True)])


def check_tensors(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    for graph in model.graphs:
        cancel.check()
        for member in (*graph.declared, *graph.nodes):
            complaints = [_quantization_complaint(of_type) for of_type in member.stated_types(graph)]
            complaints.append(_size_complaint(member.constant) if member.constant else "")
            for complaint in filter(None, complaints):
                yield problem_at(graph, member, "bad-tensor", f"{quoted(member.label)} {complaint}")


def _size_complaint(tensor: Tensor) -> str:
    held, needed = held_bytes(tensor), tensor.type.packed_bytes
    if held is None or needed is None or held >= needed or tensor.sparse:
        return ""
    return f"is {tensor.type.describe()}, which needs {counted(needed, 'byte')}, but has {held:,}"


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
