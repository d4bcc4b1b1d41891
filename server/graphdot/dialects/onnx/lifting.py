"""A function or a subgraph as the main graph of a model."""

from graphdot.dialects.onnx.draft import fill_type
from graphdot.dialects.onnx.reader import FIRST_IR_WITH_DEFAULTS, READERS
from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.protobuf_editor import remove_from
from graphdot.dialects.reporting import definition_around
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node, Ref
from graphdot.ir.part import Body
from graphdot.protobuf.binary import model_of
from graphdot.protobuf.pairing import content
from graphdot.protobuf.pieces import copied
from graphdot.protobuf.schema import Proto


def lift(body: Body) -> Model:
    graph, model = body.graph, body.graph.model
    main = message_type("onnx.GraphProto").new(name=graph.name or "part")
    for name, of_type in body.given.items():
        value = graph.resolve(Ref(name))
        assert value
        if value.producer.constant:
            _add_constant(main, value.producer.proto)
        elif not fill_type(main.input.add(name=name).type, of_type):
            main.input[-1].ClearField("type")
    for field in ("node", "initializer", "sparse_initializer", "value_info"):
        getattr(main, field).extend(getattr(graph.proto, field, ()))
    function = _function_around(graph)
    if function:
        _bind(main.node, function, body)
    if model.proto.DESCRIPTOR.name != "ModelProto":
        return model_of(main, READERS, like=model)
    whole = copied(model.proto, "graph")
    whole.graph.CopyFrom(main)
    whole.ir_version = max(whole.ir_version, FIRST_IR_WITH_DEFAULTS)
    imported = {opset.domain for opset in whole.opset_import}
    whole.opset_import.extend(
        o for o in (function.proto.opset_import if function else ()) if o.domain not in imported
    )
    return model_of(whole, READERS, like=model)


def _add_constant(main: Proto, message: Proto) -> None:
    fields = {
        "NodeProto": main.node,
        "TensorProto": main.initializer,
        "SparseTensorProto": main.sparse_initializer,
    }
    fields[message.DESCRIPTOR.name].append(message)


def _function_around(graph: Graph) -> Graph | None:
    around = definition_around(graph)
    return around if around.kind == "function" else None


def _bind(nodes: Proto, function: Graph, body: Body) -> None:
    """Puts what the calls give in place of each reference to one of the function's attributes."""
    for node in nodes:
        for attribute in node.attribute:
            if (
                attribute.ref_attr_name
                and (given := _given(function, attribute.ref_attr_name, body)) is not None
            ):
                given.name = attribute.name
                attribute.CopyFrom(given)
            elif not attribute.ref_attr_name:
                for inner in (attribute.g, *attribute.graphs):
                    _bind(inner.node, function, body)
        remove_from(node.attribute, lambda attribute: bool(attribute.ref_attr_name))


def _given(function: Graph, name: str, body: Body) -> Proto | None:
    default = next((a for a in function.proto.attribute_proto if a.name == name), None)
    values = [
        _given_by(outer, call, name, body) or default for outer, call, _ in body.calls.get(function, ())
    ] or [default]
    if len({value and content(copied(value, "name")) for value in values}) > 1:
        raise InvalidOption(
            f"the calls to {function.name!r} differ in its attribute {name!r}; cut around one"
        )
    return values[0] and copied(values[0])


def _given_by(outer: Graph, call: Node, name: str, body: Body) -> Proto | None:
    attribute = next((a for a in call.proto.attribute if a.name == name), None)
    around = _function_around(outer)
    return (
        _given(around, attribute.ref_attr_name, body)
        if attribute and attribute.ref_attr_name and around
        else attribute
    )
