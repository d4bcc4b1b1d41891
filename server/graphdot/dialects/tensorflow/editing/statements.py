"""The places where a TensorFlow model states shapes."""

from collections.abc import Iterable, Iterator
from functools import partial

from graphdot.dialects.editor import Statement
from graphdot.dialects.tensorflow.editing.objects import tensor_specs
from graphdot.dialects.tensorflow.editing.references import meta_graph
from graphdot.dialects.tensorflow.values import read_shape
from graphdot.ir.graph import Graph, Value
from graphdot.ir.types import ValueType
from graphdot.protobuf.schema import Proto


def statements(graph: Graph) -> Iterator[Statement]:
    for node in graph.nodes:
        # Branches and loops repeat the shapes of their outputs. Elsewhere the second name means other things.
        for name in ("_output_shapes", "output_shapes") if node.info.control else ("_output_shapes",):
            if name in node.attributes:
                shapes = node.proto.attr[name].list.shape
                yield from _each((Value(graph, node, port) for port in range(len(shapes))), shapes)
    meta = meta_graph(graph)
    if graph.kind == "function":
        yield from _of_function(graph, meta)
    elif meta is not None:
        for signature in meta.signature_def.values():
            infos = [*signature.inputs.values(), *signature.outputs.values()]
            infos = [info for info in infos if info.name and info.HasField("tensor_shape")]
            values = (graph.resolve(graph.model.parse_ref(info.name)) for info in infos)
            yield from _each(values, (info.tensor_shape for info in infos))


def write_shape(shape: Proto, of_type: ValueType) -> None:
    sizes = [size if isinstance(size, int) else -1 for size in of_type.shape or ()]
    shape.unknown_rank = of_type.shape is None
    if len(sizes) != len(shape.dim):
        del shape.dim[:]
    for axis, size in enumerate(sizes):
        (shape.dim[axis] if axis < len(shape.dim) else shape.dim.add()).size = size


def _of_function(function: Graph, meta: Proto | None) -> Iterator[Statement]:
    message = function.proto
    arguments = [None if end.dtype == "resource" else Value(function, end, 0) for end in function.inputs]
    if "_input_shapes" in message.attr:
        yield from _each(arguments, message.attr["_input_shapes"].list.shape)
    for index, argument in enumerate(arguments):
        if index in message.arg_attr and "_output_shapes" in message.arg_attr[index].attr:
            yield from _each([argument], message.arg_attr[index].attr["_output_shapes"].list.shape)
    if meta is not None and function.name in meta.object_graph_def.concrete_functions:
        saved = meta.object_graph_def.concrete_functions[function.name]
        given = [spec.shape for spec in tensor_specs(saved.canonicalized_input_signature)]
        results = [spec.shape for spec in tensor_specs(saved.output_signature)]
        # A ragged or sparse tensor stands for several, and the positions then no longer agree.
        if len(given) + len(saved.bound_inputs) == len(arguments):
            yield from _each(arguments, given)
        if len(results) == len(function.outputs):
            yield from _each((function.resolve(end.refs[0]) for end in function.outputs), results)


def _each(values: Iterable[Value | None], shapes: Iterable[Proto]) -> Iterator[Statement]:
    for value, shape in zip(values, shapes, strict=False):
        if value:
            yield Statement(value, ValueType(None, read_shape(shape)), partial(write_shape, shape))
