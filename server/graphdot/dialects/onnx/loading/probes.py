"""What the runtime is shown in place of a user's model: a copy without weights, and single nodes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.values import dtype_name, read_tensor
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node
from graphdot.ir.types import ValueType, dtype_bits
from graphdot.protobuf.schema import Proto

_MODEL = message_type("onnx.ModelProto").new
_DTYPE_NUMBERS = {dtype_name(number): number for number in range(1, 64) if dtype_name(number)}
# An attribute cannot become an input, so it gets zeros, up to this many bytes.
_MOST_ZEROS = 64 << 20
_NO_FILE = "graphdot-no-such-file"


def empty_model(ir_version: int, opsets: Mapping[str, int]) -> Proto:
    """It gives back its one input."""
    model = _header(ir_version, opsets)
    for values in (model.graph.input, model.graph.output):
        values.add(name="x").type.tensor_type.elem_type = _DTYPE_NUMBERS["float32"]
    return model


def without_weights(model: Model, kept: Collection[str] = ()) -> Proto:
    """Each tensor that reading left on disk is an input of the main graph.

    The initializers that are `kept` stay external, in a file that does not exist.
    """
    copy = _MODEL()
    copy.CopyFrom(model.proto)
    numbers = count()
    pending = [(copy.graph, dict[str, str]())]
    while pending:
        graph, outer = pending.pop()
        renamed = dict(outer)
        given = {value.name for value in graph.input}
        for name, data_type, dims in _take_weights(graph, kept):
            if name not in given:
                # Two branches may each have a weight of this name.
                new = name if graph is copy.graph else renamed.setdefault(name, f"{name} {next(numbers)}")
                _declare(copy.graph.input.add(name=new), data_type, dims)
                if new != name and any(output.name == name for output in graph.output):
                    graph.node.add(op_type="Identity", input=[name], output=[name])
        for node in graph.node:
            node.name = node.name or made_up_name(node.output)
            if renamed:
                node.input[:] = [renamed.get(name, name) for name in node.input]
            pending += [(body, renamed) for body in _blank_attributes(node)]
    nodes = [node for function in copy.functions for node in function.node]
    for node in nodes:
        for body in _blank_attributes(node):
            nodes += body.node
            for tensor in body.initializer:
                _blank(tensor)
    return copy


def made_up_name(outputs: Sequence[str]) -> str:
    """The runtime's messages can only tell of a node by its name."""
    return next((f"<{name}>" for name in outputs if name), "")


def one_node(
    analysis: Analysis, graph: Graph, node: Node, ir_version: int, opsets: Mapping[str, int]
) -> bytes:
    """With its inputs' dtypes and without their shapes, so that alike nodes give the same bytes.

    Empty if that would not be the node: for lack of a dtype, or of what its attributes refer to.
    """
    if node.bodies or any(attribute.kind == "reference" for attribute in node.attributes.values()):
        return b""
    model = _header(ir_version, opsets)
    copy = model.graph.node.add(op_type=node.op, domain=node.domain, attribute=node.proto.attribute)
    _blank_attributes(copy)
    for slot, ref in enumerate(node.refs):
        name = f"input{slot}" if ref.symbol else ""
        copy.input.append(name)
        value = graph.resolve(ref)
        if name and not _set_type(model.graph.input.add(name=name).type, analysis.type_of(value)):
            return b""
    copy.output.extend(f"output{port}" if name else "" for port, name in enumerate(node.defines))
    for name, of_type in zip(copy.output, analysis.output_types(graph, node), strict=False):
        output = model.graph.output.add(name=name) if name else None
        if output and not _set_type(output.type, of_type):
            output.ClearField("type")
    return bytes(model.SerializeToString())


def _header(ir_version: int, opsets: Mapping[str, int]) -> Proto:
    model = _MODEL(ir_version=ir_version)
    model.graph.name = "probe"
    for domain, version in opsets.items():
        model.opset_import.add(domain=domain, version=version)
    return model


def _take_weights(graph: Proto, kept: Collection[str]) -> Iterator[tuple[str, int, list[int]]]:
    """Removes them, and gives the name, dtype and sizes of each."""
    for at in reversed(range(len(graph.initializer))):
        if (tensor := graph.initializer[at]).name in kept:
            del tensor.external_data[:]
            tensor.external_data.add(key="location", value=_NO_FILE)
        elif _is_on_disk(tensor):
            yield tensor.name, tensor.data_type, list(tensor.dims)
            del graph.initializer[at]
    for at in reversed(range(len(graph.sparse_initializer))):
        sparse = graph.sparse_initializer[at]
        if _is_on_disk(sparse.values) or _is_on_disk(sparse.indices):
            yield sparse.values.name, sparse.values.data_type, list(sparse.dims)
            del graph.sparse_initializer[at]
    for at in reversed(range(len(graph.node))):
        node = graph.node[at]
        if node.op_type == "Constant" and len(node.attribute) == len(node.output) == 1:
            sparse, dense = node.attribute[0].sparse_tensor, node.attribute[0].t
            if _is_on_disk(dense) or _is_on_disk(sparse.values) or _is_on_disk(sparse.indices):
                yield node.output[0], dense.data_type or sparse.values.data_type, [*dense.dims, *sparse.dims]
                del graph.node[at]


def _is_on_disk(tensor: Proto) -> bool:
    return bool(tensor.HasField("omitted") or tensor.data_location)


def _blank_attributes(node: Proto) -> list[Proto]:
    """Gives its subgraphs."""
    bodies: list[Proto] = []
    for attribute in node.attribute:
        for tensor in (attribute.t, *attribute.tensors):
            _blank(tensor)
        bodies += [attribute.g] if attribute.HasField("g") else attribute.graphs
    return bodies


def _blank(tensor: Proto) -> None:
    if not _is_on_disk(tensor):
        return
    of_type = read_tensor(tensor).type
    size, bits = of_type.size or 0, dtype_bits(of_type.dtype)
    for field in ("omitted", "external_data", "data_location", "string_data"):
        tensor.ClearField(field)
    if size * (bits or 8) > 8 * _MOST_ZEROS:
        size = 1
        tensor.dims[:] = [1] * len(tensor.dims)
    if bits:
        tensor.raw_data = bytes((size * bits + 7) // 8)
    else:
        tensor.string_data.extend([b""] * size)


def _declare(value: Proto, data_type: int, dims: list[int]) -> None:
    value.type.tensor_type.elem_type = data_type
    value.type.tensor_type.shape.SetInParent()
    for size in dims:
        value.type.tensor_type.shape.dim.add(dim_value=size)


def _set_type(proto: Proto, of_type: ValueType) -> bool:
    if of_type.dtype in _DTYPE_NUMBERS:
        proto.tensor_type.elem_type = _DTYPE_NUMBERS[of_type.dtype]
        return True
    if of_type.dtype in ("sequence", "optional") and of_type.element:
        return _set_type(getattr(proto, f"{of_type.dtype}_type").elem_type, of_type.element)
    return False
