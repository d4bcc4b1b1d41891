"""The edits that fit one node or value, as a menu offers them."""

import json
from collections.abc import Iterator
from typing import NotRequired, TypedDict

from graphdot.analysis.edit.names import fed_members, value_key
from graphdot.dialects.registry import dialect_of
from graphdot.ir.attributes import Attribute, item_kind
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.text.wording import quoted

# A node with more outputs than this is offered edits for the first ones only.
_MOST_OUTPUTS = 4


class Choice(TypedDict):
    name: str
    kind: str
    # JSON. It is empty where there is none to start from.
    value: str
    isSet: bool


class Offer(TypedDict):
    title: str
    # Its last operands are missing where the user is to be asked for them.
    edit: list[str]
    prompt: NotRequired[str]
    value: NotRequired[str]
    attributes: NotRequired[list[Choice]]


def offers(graph: Graph, member: Member) -> list[Offer]:
    kinds = dialect_of(graph.model).edits
    found = _of_node(graph, member) if isinstance(member, Node) else _of_declared(graph, member)
    return [offer for offer in found if offer["edit"][0] in kinds]


def _of_declared(graph: Graph, member: Member) -> Iterator[Offer]:
    assert isinstance(member, Declared)
    value = graph.resolve(member.refs[0]) if member.refs else Value(graph, member, 0)
    if value is None or not (member.refs or member.defines):
        return
    if member.signature:
        yield _rename("Rename…", member.name, member.name)
    elif member.name == value.symbol:
        yield _rename("Rename…", value_key(value), member.name)
    yield from _shape(graph, value.producer if member.refs else member) if member.role == "input" else ()
    if member.role == "output" and _has_model_outputs(graph):
        yield {"title": "Drop Output", "edit": ["drop-output", value_key(value)]}


def _of_node(graph: Graph, node: Node) -> Iterator[Offer]:
    key = graph.keys[node]
    count = node.output_count(graph)
    ports = range(min(1 if count is None else count, _MOST_OUTPUTS))
    values = [Value(graph, node, port) for port in ports if node.output_name(port)]

    def of(value: Value) -> str:
        return f" {quoted(value.name, 40)}" * (len(values) > 1)

    if dialect_of(graph.model).naming.names_nodes:
        yield _rename("Rename…", key, node.name)
    for value in values if not node.is_read_by_name else ():
        yield _rename(f"Rename Tensor{of(value)}…", value_key(value), value.name)
    yield from _shape(graph, node)
    if attributes := _attributes(graph, node):
        yield {"title": "Edit Attribute…", "edit": ["set-attr", key], "attributes": attributes}
    if next(iter(node.data_inputs(graph)), None) and not node.info.is_input:
        yield {"title": "Remove", "edit": ["remove", key]}
    outputs = {graph.resolve(end.refs[0]) for end in graph.outputs}
    # A graph that declares no outputs is asked for its last nodes.
    is_last = not graph.outputs and node.is_read_by_name and not any(graph.users(node.name))
    for value in values if _has_model_outputs(graph) else ():
        if value in outputs or (is_last and value.port == 0):
            yield {"title": f"Drop Output{of(value)}", "edit": ["drop-output", value_key(value)]}
        else:
            yield {"title": f"Mark{of(value)} as Output", "edit": ["add-output", value_key(value)]}


def _has_model_outputs(graph: Graph) -> bool:
    return graph is graph.model.main or bool(graph.body.signature_keys)


def _rename(title: str, target: str, name: str) -> Offer:
    return {"title": title, "edit": ["rename", target], "prompt": "The new name", "value": name}


def _shape(graph: Graph, member: Member) -> Iterator[Offer]:
    if graph is graph.model.main and member in fed_members(graph):
        shape = next((stated.shape for stated in member.stated_types(graph)), None)
        sizes = ",".join("?" if size is None else str(size) for size in shape or ())
        yield {
            "title": "Change Shape…",
            "edit": ["set-shape", value_key(Value(graph, member, 0))],
            "prompt": "Sizes and names, such as batch,3,224,224",
            "value": "scalar" if shape == () else sizes,
        }


def _attributes(graph: Graph, node: Node) -> list[Choice]:
    signature = node.signature(graph)
    specs = signature.attributes if signature else {}
    choices: list[Choice] = [
        {"name": name, "kind": attribute.kind, "value": _json(attribute), "isSet": True}
        for name, attribute in node.attributes.items()
    ]
    choices += [
        {"name": name, "kind": spec.kind, "value": _json(spec.default), "isSet": False}
        for name, spec in specs.items()
        if name not in node.attributes
    ]
    return [choice for choice in choices if item_kind(choice["kind"]) not in ("graph", "valuetype")]


def _json(attribute: Attribute | None) -> str:
    if attribute is None or attribute.kind == "reference":
        return ""
    if item_kind(attribute.kind) == "float":
        # The shortest digits that give the same 32 bits, as the author wrote them.
        import numpy as np

        numbers = [float(str(np.float32(item))) for item in attribute.items]
        return json.dumps(numbers if attribute.is_list else numbers[0])
    return json.dumps(attribute.plain, ensure_ascii=False, default=str)
