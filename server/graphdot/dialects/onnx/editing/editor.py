"""Changes a ModelProto or a bare GraphProto."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from graphdot.dialects.editor import Destination, Statement
from graphdot.dialects.onnx.draft import fill_type
from graphdot.dialects.onnx.editing import weight_files
from graphdot.dialects.onnx.editing.attributes import set_attribute
from graphdot.dialects.onnx.naming import NAMING
from graphdot.dialects.onnx.nodes import OnnxValue
from graphdot.dialects.onnx.reader import FIRST_IR_WITH_DEFAULTS, READERS, ModelBody
from graphdot.dialects.onnx.schema import PAYLOAD_FIELDS, message_type
from graphdot.dialects.onnx.values import DTYPES
from graphdot.dialects.protobuf_editor import ProtobufEditor, remove_from, remove_nodes
from graphdot.errors import Refused
from graphdot.ir.attributes import Plain
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Member, Node, Ref
from graphdot.ir.types import Shape, ValueType
from graphdot.protobuf.pieces import unused_name
from graphdot.protobuf.schema import Proto
from graphdot.text.wording import quoted

_RESIZE_SIZES = 3


class OnnxEditor(ProtobufEditor):
    readers = READERS
    can_copy_sizes = True

    def rename_value(self, value: Value, name: str) -> None:
        graph, old = value.graph, value.name
        NAMING.check_rewritable(graph, [old])
        for scope in _scopes(graph, old):
            _rename(scope, old, name, definitions=True)

    def rename_node(self, graph: Graph, node: Node, name: str) -> None:
        node.proto.name = name

    def set_attribute(self, graph: Graph, node: Node, name: str, value: Plain) -> None:
        set_attribute(graph, node, name, value)

    def bypass(self, graph: Graph, node: Node, source: Value) -> None:
        name = node.defines[0] if node.defines else ""
        NAMING.check_rewritable(graph, list(filter(None, node.defines)))
        scopes = list(_scopes(graph, name))
        if any(inner.definition(source.name) for inner in scopes[1:] if name in inner.body.captured):
            raise Refused(f"{quoted(source.name)} means something else where {quoted(name)} is read")
        if not _gives(graph, name):
            self.delete(graph, {node})
            for scope in scopes if name else ():
                _rename(scope, name, source.name, definitions=False)
        elif source.graph is graph and isinstance(source.producer, Node) and not _gives(graph, source.name):
            # Callers know an output by its name, so the value that takes its place takes that too.
            remove_nodes(graph.proto.node, graph, {node})
            _forget(graph, {source.name, *node.defines[1:]})
            self.rename_value(source, name)
        elif node.op == "Identity":
            raise Refused(f"{quoted(name)} is an output, and {quoted(source.name)} cannot take its name")
        else:
            _forget(graph, set(node.defines[1:]))
            identity = type(node.proto)(input=[source.name], output=[name], op_type="Identity")
            identity.name = unused_name(f"{name}_identity", {other.name for other in graph.nodes})
            node.proto.CopyFrom(identity)
            self.notes.append(f"An Identity gives {quoted(source.name)} the output's name, {quoted(name)}.")

    def delete(self, graph: Graph, members: Collection[Member]) -> None:
        names = {name for member in members for name in member.defines if name}
        NAMING.check_rewritable(graph, names)
        remove_nodes(graph.proto.node, graph, members)
        _forget(graph, names)
        if graph.kind != "function":
            remove_from(graph.proto.initializer, lambda tensor: tensor.name in names)
            remove_from(graph.proto.sparse_initializer, lambda tensor: tensor.values.name in names)
            remove_from(graph.proto.input, lambda info: info.name in names)

    def add_output(self, value: Value, of_type: ValueType) -> None:
        graph = value.graph
        stated = next((m.proto for m in graph.declarations(value.name) if m.role == "annotation"), None)
        info = graph.proto.output.add(name=value.name)
        if stated is not None and graph.annotated_type(value.name) == of_type:
            info.CopyFrom(stated)
        elif not fill_type(info.type, of_type):
            info.ClearField("type")
        if of_type.shape is None and not of_type.element:
            self.notes.append(
                f"No shape is known for {quoted(value.name)}, which onnx.checker asks of an output."
            )

    def drop_output(self, value: Value) -> Collection[Member]:
        remove_from(value.graph.proto.output, lambda info: info.name == value.name)
        return [end for end in value.graph.outputs if end.name == value.name]

    def set_input_shape(self, member: Member, shape: Shape) -> None:
        if _tensor_type(member.proto.type) is None:
            raise Refused(f"{quoted(member.name)} is no tensor, and has no shape")
        # An annotation may repeat what the input says.
        for stated in (member, *self.model.main.declarations(member.name)):
            if isinstance(stated, OnnxValue) and (tensor := _tensor_type(stated.proto.type)) is not None:
                _write(tensor, ValueType(_innermost(stated.type).dtype, shape))

    def statements(self) -> Iterator[Statement]:
        for graph in self.model.graphs:
            for member in graph.declared:
                if not isinstance(member, OnnxValue) or (member.role == "input" and graph.kind == "main"):
                    continue
                tensor, value = _tensor_type(member.proto.type), graph.resolve(Ref(member.name))
                if value and tensor is not None:
                    yield Statement(value, _innermost(member.type), partial(_write, tensor))

    def is_reshape(self, node: Node) -> bool:
        return (node.domain, node.op, len(node.inputs)) == ("", "Reshape", 2)

    def copies_sizes(self, node: Node) -> bool:
        return not ("allowzero" in node.attributes and node.attributes["allowzero"].value)

    def set_sizes(self, graph: Graph, node: Node, sizes: Sequence[int]) -> None:
        if 0 in sizes and not self.copies_sizes(node):
            set_attribute(graph, node, "allowzero", 0)
        old = graph.resolve(node.ref(1))
        stored = _own_tensor(old) if old and all(user is node for user in old.graph.users(old.name)) else None
        if stored is not None:
            for field in PAYLOAD_FIELDS:
                stored.ClearField(field)
            stored.int64_data.extend(sizes)
            return
        taken = {name for each in self.model.graphs for name in each.definitions}
        name = node.proto.input[1] = unused_name(f"{node.defines[0]}_sizes", taken)
        tensor = message_type("onnx.TensorProto").new(
            dims=[len(sizes)], data_type=DTYPES["int64"], int64_data=sizes
        )
        root = graph.root.body
        if graph.kind == "function" or (
            isinstance(root, ModelBody) and root.ir_version < FIRST_IR_WITH_DEFAULTS
        ):
            constant = type(node.proto)(output=[name], op_type="Constant")
            constant.attribute.add(name="value", t=tensor, type="TENSOR")
            place = next(index for index, message in enumerate(graph.proto.node) if message is node.proto)
            graph.proto.node.insert(place, constant)
        else:
            tensor.name = name
            graph.proto.initializer.append(tensor)

    def fixed_sizes(self, node: Node) -> int | None:
        return _RESIZE_SIZES if node.op == "Resize" and any(node.inputs[_RESIZE_SIZES:]) else None

    def destination(self, target: Path) -> Destination:
        return weight_files.destination(self.model, target, self.notes)

    def check_weights(self, known: Model | None = None) -> None:
        weight_files.check(self.model, known)


def _scopes(graph: Graph, name: str) -> Iterator[Graph]:
    """The graph, and the subgraphs in which the name means the same."""
    scopes = [graph]
    for scope in scopes:
        yield scope
        inner = (subgraph for owned in scope.subgraphs.values() for _, subgraph in owned)
        scopes += [subgraph for subgraph in inner if not subgraph.definition(name)]


def _gives(graph: Graph, name: str) -> bool:
    return any(end.name == name for end in graph.outputs)


def _own_tensor(value: Value) -> Proto | None:
    """The TensorProto with a small constant's elements. Equal nodes share the one that `constant` gives."""
    literal, message = value.producer.constant, value.producer.proto
    if not (literal and literal.values and literal.stored is not None):
        return None
    return message.attribute[0].t if isinstance(value.producer, Node) else message


def _rename(graph: Graph, old: str, new: str, *, definitions: bool) -> None:
    message = graph.proto
    lists = [node.proto.input for node in graph.nodes if old in node.inputs]
    lists += [node.proto.output for node in graph.nodes if definitions and old in node.defines]
    named = list(message.value_info)
    if graph.kind == "function":
        lists += [message.input, message.output]
    else:
        named += [*message.input, *message.output, *message.initializer]
        named += [tensor.values for tensor in message.sparse_initializer]
        for annotation in message.quantization_annotation:
            if annotation.tensor_name == old:
                annotation.tensor_name = new
            for entry in annotation.quant_parameter_tensor_names:
                if entry.value == old:
                    entry.value = new
    for names in lists:
        for index in [index for index, name in enumerate(names) if name == old]:
            names[index] = new
    for each in named:
        if each.name == old:
            each.name = new


def _forget(graph: Graph, names: Collection[str]) -> None:
    remove_from(graph.proto.value_info, lambda info: info.name in names)
    if graph.kind != "function":
        remove_from(graph.proto.quantization_annotation, lambda annotation: annotation.tensor_name in names)


def _innermost(of_type: ValueType) -> ValueType:
    return _innermost(of_type.element) if of_type.element else of_type


def _tensor_type(of_type: Proto) -> Proto | None:
    """That of the value, or of the tensors in it."""
    kind = of_type.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        return _tensor_type(getattr(of_type, kind).elem_type)
    return getattr(of_type, kind) if kind in ("tensor_type", "sparse_tensor_type") else None


def _write(tensor: Proto, of_type: ValueType) -> None:
    if tensor.elem_type != DTYPES.get(of_type.dtype, 0) and (
        of_type.dtype or tensor.elem_type in DTYPES.values()
    ):
        tensor.elem_type = DTYPES.get(of_type.dtype, 0) if of_type.dtype else 0
    if of_type.shape is None:
        tensor.ClearField("shape")
        return
    tensor.shape.SetInParent()
    dims = tensor.shape.dim
    if len(dims) != len(of_type.shape):
        del dims[:]
    for axis, size in enumerate(of_type.shape):
        dim = dims[axis] if axis < len(dims) else dims.add()
        if size is not None:
            setattr(dim, "dim_value" if isinstance(size, int) else "dim_param", size)
        elif dim.dim_param not in ("", "?") or (dim.HasField("dim_value") and dim.dim_value >= 0):
            dim.ClearField("value")
