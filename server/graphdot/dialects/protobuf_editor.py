"""What the editors of the protobuf dialects share."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from graphdot.dialects.editor import Editor
from graphdot.dialects.protobuf_writer import encoded, notation_for
from graphdot.errors import InvalidOption
from graphdot.ir.attributes import Plain, item_kind
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node
from graphdot.protobuf.binary import Readers, model_of
from graphdot.protobuf.encoding import Encoder
from graphdot.protobuf.pieces import Piece, copied
from graphdot.protobuf.schema import Proto
from graphdot.text.wording import quoted

_JSON_KINDS = {bool: "bool", int: "int", float: "float", str: "string", dict: "tensor"}


class ProtobufEditor(Editor):
    """Each member's `proto` is a part of `message`, and is changed in place."""

    readers: Readers

    def __init__(self, model: Model) -> None:
        self.message = copied(model.proto)
        super().__init__(model_of(self.message, self.readers, like=model))

    def result(self) -> Model:
        return model_of(self.message, self.readers, like=self.model)

    def encoded(self, file: Path) -> Iterator[bytes]:
        return encoded(Encoder(), Piece(self.message, self.model.main), notation_for(self.model, file))


def remove_from(messages: Proto, gone: Callable[[Proto], bool]) -> None:
    for index in reversed([index for index, message in enumerate(messages) if gone(message)]):
        del messages[index]


def remove_nodes(messages: Proto, graph: Graph, members: Collection[object]) -> None:
    """`messages` lists the nodes of `graph`, and perhaps others that came since."""
    gone = {id(node.proto) for node in graph.nodes if node in members}
    remove_from(messages, lambda message: id(message) in gone)


def attribute_kind(graph: Graph, node: Node, name: str, value: Plain) -> str:
    """The kind that the op asks for, else the one that the attribute has, else the value's own."""
    signature = node.signature(graph)
    spec = signature.attributes.get(name) if signature else None
    known = [spec.kind if spec else "", node.attributes[name].kind if name in node.attributes else ""]
    for kind in known:
        if kind not in ("", "any", "none", "list", "reference"):
            return kind
    if not isinstance(value, list):
        return _JSON_KINDS[type(value)]
    kinds = {_JSON_KINDS.get(type(item), "int") for item in value} or {"int"}
    return f"list({'float' if 'float' in kinds else min(kinds)})"


def attribute_items(name: str, kind: str, value: Plain) -> list[Any]:
    """The values of a list, or else the one value, each checked if its kind is a plain one."""
    is_list, item = kind.startswith("list"), item_kind(kind)
    items = value if is_list and isinstance(value, list) else [value]
    wanted = {"int": (int, bool), "float": (int, float), "bool": (bool,), "string": (str,), "type": (str,)}
    fits = all(type(each) in wanted[item] for each in items) if item in wanted else True
    if not fits or (is_list and not isinstance(value, list)):
        raise InvalidOption(f"{quoted(name)} takes {kind}, and the value is none")
    return [each.encode() if item == "string" else each for each in items]  # type: ignore[union-attr]


def tensor_array(name: str, value: Plain, dtype: str | None) -> Any:
    """From a number, nested lists, or an object with `values` and perhaps `dtype` and `shape`."""
    import numpy as np

    from graphdot.ir.elements import numpy_type

    given: dict[str, Any] = value if isinstance(value, dict) else {"values": value}
    try:
        plain = np.array(given["values"])
        dtype = given.get("dtype") or dtype or {"f": "float32", "b": "bool"}.get(plain.dtype.kind, "int64")
        of_type = numpy_type(dtype)
        if of_type is None or plain.dtype.kind not in "biuf":
            raise ValueError("only tensors of numbers can be given")
        array = plain.astype(of_type).reshape(given.get("shape", plain.shape))
        if of_type.kind in "biu" and not np.array_equal(array.ravel(), plain.ravel()):
            raise ValueError(f"they are no values of {dtype}")
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        raise InvalidOption(f"{quoted(name)} takes a tensor, and the value is none: {error}") from None
    return array
