"""What `tf.saved_model.load` knows of a signature, from the object graph and not the SignatureDef.

There a signature is a function whose arguments and results stand in the order of their sorted names.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphdot.dialects.tensorflow.editing.references import meta_graph, rewrite
from graphdot.errors import Refused
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.protobuf.pieces import copied
from graphdot.protobuf.schema import Proto


class SavedSignature(NamedTuple):
    function: Graph
    # Its SavedBareConcreteFunction and its SavedConcreteFunction.
    bare: Proto
    concrete: Proto


def saved_signature(main: Graph, key: str) -> SavedSignature | None:
    meta = meta_graph(main)
    if meta is None or not meta.object_graph_def.nodes:
        return None
    objects = meta.object_graph_def
    saved = objects.nodes[0]
    for name in ("signatures", key):
        child = next((child for child in saved.children if child.local_name == name), None)
        if child is None:
            return None
        saved = objects.nodes[child.node_id]
    name = saved.bare_concrete_function.concrete_function_name
    function = main.function(name)
    if function is None or name not in objects.concrete_functions:
        return None
    return SavedSignature(function, saved.bare_concrete_function, objects.concrete_functions[name])


def tensor_specs(structure: Proto) -> Iterator[Proto]:
    """Those in a StructuredValue, in the order of a function's arguments or results."""
    kind = structure.WhichOneof("kind")
    if kind == "tensor_spec_value":
        yield structure.tensor_spec_value
    elif kind in ("list_value", "tuple_value"):
        for item in getattr(structure, kind).values:
            yield from tensor_specs(item)
    elif kind == "named_tuple_value":
        for pair in structure.named_tuple_value.values:
            yield from tensor_specs(pair.value)
    elif kind == "dict_value":
        for key in sorted(structure.dict_value.fields):
            yield from tensor_specs(structure.dict_value.fields[key])


def rename_key(entries: Proto, old: str, new: str) -> None:
    entries[new].CopyFrom(entries[old])
    del entries[old]


def rename_input(saved: SavedSignature, old: str, new: str) -> None:
    keywords = list(saved.bare.argument_keywords)
    positional, named = saved.concrete.canonicalized_input_signature.tuple_value.values
    fields = named.dict_value.fields
    if (
        old not in keywords
        or old not in fields
        or positional.tuple_value.values
        or len(fields) != len(keywords)
    ):
        raise Refused("this signature's arguments are not plain tensors, so its inputs cannot be renamed")
    rename_key(fields, old, new)
    if fields[new].tensor_spec_value.name == old:
        fields[new].tensor_spec_value.name = new
    keywords[keywords.index(old)] = new
    saved.bare.argument_keywords[:] = sorted(keywords)
    _rename_parameter(saved.bare.function_spec.fullargspec, old, new)
    _order_arguments(saved.function, [keywords.index(name) for name in sorted(keywords)])


def change_output(saved: SavedSignature, old: str, new: str | None) -> None:
    """Renames it, or with None drops it."""
    fields = saved.concrete.output_signature.dict_value.fields
    if old not in fields or len(fields) != len(saved.function.outputs):
        raise Refused("this signature's results are not plain tensors, so its outputs cannot be changed")
    names = [new if name == old else name for name in sorted(fields)]
    if new is None:
        del fields[old]
    else:
        rename_key(fields, old, new)
        if fields[new].tensor_spec_value.name == old:
            fields[new].tensor_spec_value.name = new
    _order_results(saved.function, [names.index(name) for name in sorted(fields)])


def _rename_parameter(specification: Proto, old: str, new: str) -> None:
    for pair in specification.named_tuple_value.values:
        for item in pair.value.list_value.values if pair.key in ("args", "kwonlyargs") else ():
            if item.string_value == old:
                item.string_value = new
        if pair.key == "kwonlydefaults" and old in pair.value.dict_value.fields:
            rename_key(pair.value.dict_value.fields, old, new)


def _order_arguments(function: Graph, order: list[int]) -> None:
    """`order` has the old position of each of the first arguments."""
    if order == sorted(order):
        return
    message = function.proto
    order = [*order, *range(len(order), len(message.signature.input_arg))]
    _pick(message.signature.input_arg, order)
    if "_input_shapes" in message.attr:
        _pick(message.attr["_input_shapes"].list.shape, order)
    attributes = {index: copied(message.arg_attr[index]) for index in message.arg_attr}
    message.ClearField("arg_attr")
    for new, old in enumerate(order):
        if old in attributes:
            message.arg_attr[new].CopyFrom(attributes[old])
    for _, call in _calls(function):
        _pick(call.proto.input, [*order, *range(len(order), len(call.inputs))])
        _pick(call.proto.attr["Tin"].list.type, order)


def _order_results(function: Graph, order: list[int]) -> None:
    """A result that is not in `order` goes."""
    message = function.proto
    if order == list(range(len(message.signature.output_arg))):
        return
    for index, result in enumerate(message.signature.output_arg):
        if index not in order:
            del message.ret[result.name]
    _pick(message.signature.output_arg, order)
    for graph, call in _calls(function):
        _pick(call.proto.attr["Tout"].list.type, order)
        if "_output_shapes" in call.attributes:
            _pick(call.proto.attr["_output_shapes"].list.shape, order)
        _move_ports(graph, call, order)


def _move_ports(graph: Graph, call: Node, order: list[int]) -> None:
    def moved(text: str) -> str:
        ref = graph.model.parse_ref(text)
        if ref.control:
            return text
        if ref.port not in order:
            raise Refused(f"something else than this signature reads {text!r}")
        return f"{call.name}:{order.index(ref.port)}"

    rewrite(graph, call.name, moved)


def _calls(function: Graph) -> Iterator[tuple[Graph, Node]]:
    for graph in function.model.graphs:
        for node in graph.nodes:
            if any(callee is function for _, callee in node.callees(graph)):
                if graph is not function.root or "Tin" not in node.attributes:
                    raise Refused(f"{node.name!r} calls this signature too, and would no longer fit it")
                yield graph, node


def _pick(items: Proto, order: Sequence[int]) -> None:
    picked = [copied(item) if hasattr(item, "DESCRIPTOR") else item for item in (items[n] for n in order)]
    del items[:]
    items.extend(picked)
