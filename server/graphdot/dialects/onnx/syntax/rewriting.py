"""The edits that make a text in ONNX's syntax hold a changed message."""

import re
from typing import Any

from graphdot.dialects.onnx.schema import data_field, message_type
from graphdot.dialects.onnx.syntax.literals import TYPE_KEYWORDS
from graphdot.errors import Refused
from graphdot.protobuf.pairing import content
from graphdot.protobuf.pieces import copied
from graphdot.protobuf.rewriting import Rewriter
from graphdot.protobuf.schema import Proto, as_text
from graphdot.protobuf.tokens import escape
from graphdot.protobuf.tree import Field
from graphdot.text.buffer import Buffer
from graphdot.text.edits import Edit, after, before
from graphdot.text.span import Span

_DTYPE = message_type("onnx.TensorProto").new.DataType
_CONTAINERS = {"sequence_type": "seq", "optional_type": "optional"}


def name_text(text: Buffer, span: Span, name: str) -> str:
    """What puts `name` where a name stands at `span`, which may be between quotes."""
    if span.start and text.slice(span.start - 1, span.start) == '"':
        return _string(name)[1:-1]
    return _name(name)


class SyntaxRewriter(Rewriter):
    def message(self, syntax: Field, old: Proto, new: Proto) -> None:
        if content(old) == content(new):
            return
        kind = old.DESCRIPTOR.name
        if kind == "NodeProto":
            self._node(syntax, old, new)
        elif (
            kind == "ValueInfoProto"
            and content(old.type) != content(new.type)
            and (typed := syntax.last("type"))
        ):
            self.edits.append(Edit(typed.span, _type(new.type)))
            super().message(syntax, copied(old, "type"), copied(new, "type"))
        elif _is_other_value(old, new):
            self.edits.append(Edit(syntax.span, _text(new)))
        else:
            super().message(syntax, old, new)

    def replace_scalar(self, field: Field, value: Any, owner: Proto) -> None:
        self.edits.append(Edit(field.content, name_text(self.text, field.content, value)))

    def insert(
        self, parent: Field, name: str, value: Proto, owner: Proto, near: Field | None, is_after: bool
    ) -> None:
        text = _text(value)
        if name == "initializer":
            # It stands with the annotations, in angle brackets after the outputs.
            end = parent.all("output")[-1].span.end
            closing = re.match(r"\s*\)(\s*<(\s*>)?)?", after(self.text, end))
            assert closing
            at = end + closing.end() - len(closing[2] or "")
            text = text if closing[2] else f"{text}, " if closing[1] else f" <{text}>"
        elif near:
            gap = f"{self.newline}{self._margin(near.span.start) or ''}" if name == "node" else ", "
            at, text = (near.span.end, gap + text) if is_after else (near.span.start, text + gap)
        else:
            raise Refused(f"this syntax has no place for the new {name}; write the model as a binary")
        self.edits.append(Edit(Span(at, at), text))

    def _node(self, syntax: Field, old: Proto, new: Proto) -> None:
        attributes, op = (
            syntax.all("attribute"),
            syntax.last("overload", "string") or syntax.last("op_type", "string"),
        )
        assert op
        if (old.op_type, len(old.input), len(old.output)) != (new.op_type, len(new.input), len(new.output)):
            self.edits.append(Edit(syntax.span, _text(new)))
            return
        old, new = copied(old), copied(new)
        if new.name and not syntax.last("name", "string"):
            self.edits.append(Edit(Span(syntax.span.start, syntax.span.start), f"[{_name(new.name)}] "))
            new.ClearField("name")
        if new.attribute and not attributes:
            self.edits.append(Edit(Span(op.span.end, op.span.end), _attributes(new)))
            new.ClearField("attribute")
        elif attributes and not new.attribute:
            start, end = attributes[0].span.start, attributes[-1].span.end
            opening = re.search(r"\s*<\s*\Z", before(self.text, start))
            closing = re.match(r"\s*>", after(self.text, end))
            assert opening and closing
            self.edits.append(Edit(Span(start - len(opening[0]), end + closing.end()), ""))
            old.ClearField("attribute")
        super().message(syntax, old, new)


def _is_other_value(old: Proto, new: Proto) -> bool:
    """Whether it is an attribute that holds no graph, or a tensor of which more than the name differs."""
    if old.DESCRIPTOR.name == "AttributeProto":
        return not (new.HasField("g") or new.graphs)
    is_tensor = old.DESCRIPTOR.name == "TensorProto"
    return is_tensor and content(copied(old, "name")) != content(copied(new, "name"))


def _text(message: Proto) -> str:
    match message.DESCRIPTOR.name:
        case "ValueInfoProto":
            return f"{_type(message.type)} {_name(message.name)}"
        case "TensorProto":
            return _tensor(message, f" {_name(message.name)} =")
        case "AttributeProto":
            return _attribute(message)
    label = f"[{_name(message.name)}] " if message.name else ""
    inputs, outputs = (", ".join(map(_name, names)) for names in (message.input, message.output))
    return f"{label}{outputs} = {message.op_type}{_attributes(message)} ({inputs})"


def _attributes(node: Proto) -> str:
    return f" <{', '.join(map(_attribute, node.attribute))}>" if node.attribute else ""


def _attribute(attribute: Proto) -> str:
    kind = type(attribute).AttributeType.Name(attribute.type).lower()
    value = getattr(attribute, kind if kind.endswith("s") else kind[0])
    if not kind.endswith("s"):
        return f"{attribute.name} = {_literal(value)}"
    # Nothing else tells the type of an empty list.
    return f"{attribute.name}{'' if value else f': {kind}'} = [{', '.join(map(_literal, value))}]"


def _literal(value: Any) -> str:
    if isinstance(value, bytes):
        return _string(as_text(value))
    if isinstance(value, float):
        import numpy as np

        return str(np.float32(value)) if np.float32(value) == value else repr(value)
    return str(value) if isinstance(value, int) else _tensor(value, "")


def _tensor(tensor: Proto, name: str) -> str:
    shape = f"[{','.join(map(str, tensor.dims))}]" if tensor.dims else ""
    values = ", ".join(map(_literal, getattr(tensor, data_field(tensor.data_type))))
    return f"{_DTYPE.Name(tensor.data_type).lower()}{shape}{name} {{{values}}}"


def _type(of_type: Proto) -> str:
    kind = of_type.WhichOneof("value")
    if kind in _CONTAINERS:
        return f"{_CONTAINERS[kind]}({_type(getattr(of_type, kind).elem_type)})"
    if kind != "tensor_type":
        raise Refused("this type cannot be written in ONNX's textual syntax; write the model as a binary")
    tensor = of_type.tensor_type
    dims = [
        str(d.dim_value) if d.HasField("dim_value") else _name(d.dim_param) or "?" for d in tensor.shape.dim
    ]
    shape = f"[{','.join(dims)}]" if dims or not tensor.HasField("shape") else ""
    return f"{_DTYPE.Name(tensor.elem_type).lower()}{shape}"


def _name(name: str) -> str:
    is_plain = re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", name) and name not in TYPE_KEYWORDS
    return name if is_plain else _string(name)


def _string(text: str) -> str:
    return '"' + escape(text).replace("\\'", "'") + '"'
