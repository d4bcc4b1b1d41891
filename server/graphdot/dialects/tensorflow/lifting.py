"""A function's nodes in the main graph, where the variables and constants that it is called with are."""

from graphdot.dialects.tensorflow.draft import dtype_number, fill_shape
from graphdot.dialects.tensorflow.editing.editor import TensorflowEditor
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Node, Ref
from graphdot.ir.part import Body
from graphdot.ir.types import ValueType
from graphdot.protobuf.pieces import copied, unused_name
from graphdot.protobuf.schema import Proto


def lift(body: Body) -> Model:
    function, model = body.graph, body.graph.model
    editor = TensorflowEditor(model)
    main = editor.model.roots[model.roots.index(function.root)]
    taken = {*main.definitions, *function.definitions}
    renamed = {name: unused_name(name, taken) for name in main.definitions if name in function.definitions}
    for old, new in renamed.items():
        editor.rename_value(Value(main, main.definitions[old], 0), new)
    for name, of_type in body.given.items():
        origin = _origin(Value(function, function.definitions[name], 0), body, of_type.dtype == "resource")
        node = main.proto.node.add(name=name, op="Identity" if origin else "Placeholder")
        node.attr["T" if origin else "dtype"].type = dtype_number(of_type)
        if origin:
            node.input.append(f"{renamed.get(origin.symbol, origin.symbol)}:{origin.port}")
        else:
            fill_shape(node.attr["shape"].shape, of_type if of_type.element is None else ValueType())
    main.proto.node.extend(_in_graph(function, node) for node in function.nodes)
    return editor.result()


def _origin(value: Value, body: Body, is_handle: bool) -> Value | None:
    """The constant or the variable of the main graph that every call passes for this argument."""
    graph, producer = value.graph, value.producer
    if isinstance(producer, Node):
        if graph.kind == "main" and (is_handle or producer.constant):
            return value
        source = graph.resolve(producer.ref(0)) if producer.info.passes_through and producer.inputs else None
        return _origin(source, body, is_handle) if source else None
    origins = set()
    for outer, call, attribute in body.calls.get(graph, ()):
        given = call.data_inputs(outer)
        ports = call.info.body_ports(attribute, len(given), len(graph.inputs), len(graph.outputs))
        slot = ports.inputs[list(graph.inputs).index(producer)]  # type: ignore[arg-type]
        # A loop gives its other variables new values in each turn.
        is_fixed = slot >= 0 and outer is not graph and (is_handle or call.info.control != "loop")
        source = given[slot] if is_fixed else None
        origins.add(_origin(source, body, is_handle) if source else None)
    return origins.pop() if len(origins) == 1 else None


def _in_graph(function: Graph, node: Node) -> Proto:
    """A graph counts a node's outputs through, where a function names them."""
    if any(attribute.kind == "reference" for attribute in node.attributes.values()):
        raise InvalidOption(f"{function.name!r} takes attributes from its calls; cut around one of those")
    message = copied(node.proto, "input")
    for text, ref in zip(node.inputs, node.refs, strict=True):
        message.input.extend(_tensors(function, text, ref) if ref.output else [text])
    return message


def _tensors(function: Graph, text: str, ref: Ref) -> list[str]:
    """`split:output`, without a number, stands for a whole list."""
    is_list = text.count(":") == 1
    names: list[str] = []
    while (value := function.resolve(ref)) and value.port >= 0 and (is_list or not names):
        names.append(value.name)
        is_list = is_list and value.producer.output_count(function) is not None
        ref = ref._replace(port=ref.port + 1)
    return names or [text]
