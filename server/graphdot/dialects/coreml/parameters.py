"""The parameters of a layer, or of a model without layers, as attributes."""

import hashlib
from dataclasses import dataclass, field

from graphdot.dialects.coreml.schema import WEIGHT_PARAMS, message_type
from graphdot.ir.attributes import Attribute
from graphdot.protobuf.schema import Proto

_KINDS = {bool: "bool", int: "int", float: "float", str: "string"}
# Shorter names for the choices that nearly every network has.
_CHOICES = {
    "NonlinearityType": "function",
    "ConvolutionPaddingType": "padding",
    "PoolingPaddingType": "padding",
    "PaddingType": "mode",
}
# A longer list is data, such as a vocabulary.
_MOST_ITEMS = 64


@dataclass
class Parameters:
    """Inner messages are flattened, and a choice among them is given by its name."""

    attributes: dict[str, Attribute] = field(default_factory=dict)
    weights: dict[str, Proto] = field(default_factory=dict)

    def add(self, message: Proto, prefix: str = "") -> "Parameters":
        of_type = message_type(message.DESCRIPTOR.full_name)
        for name, spec in of_type.fields.items():
            value, key = getattr(message, name), prefix + name
            if name in of_type.repeated:
                self._add_list(key, value, spec)
            elif spec.message_type is None:
                if not spec.containing_oneof or message.HasField(name):
                    self.attributes[key] = _scalar(value, spec)
            elif message.HasField(name):
                if spec.containing_oneof:
                    choice = spec.containing_oneof.name
                    self.attributes[prefix + _CHOICES.get(choice, choice)] = Attribute("string", name)
                self._add_message(key, value, prefix)
        return self

    def _add_message(self, key: str, value: Proto, prefix: str) -> None:
        if value.DESCRIPTOR.full_name == WEIGHT_PARAMS:
            self.weights[key] = value
        elif value.DESCRIPTOR.name == "BorderAmounts":
            if edges := [n for each in value.borderAmounts for n in (each.startEdgeSize, each.endEdgeSize)]:
                self.attributes[key] = Attribute("list(int)", tuple(edges))
        elif value.DESCRIPTOR.name in ("StringVector", "Int64Vector", "DoubleVector", "FloatVector"):
            self._add_list(key, value.vector, value.DESCRIPTOR.fields[0])
        elif value.DESCRIPTOR.name != "NeuralNetwork":
            self.add(value, prefix)

    def _add_list(self, key: str, items: Proto, spec: Proto) -> None:
        if not items:
            return
        inner = spec.message_type and spec.message_type.name
        if inner == "WeightParams":
            self.weights.update((f"{key}{n}", item) for n, item in enumerate(items))
        elif inner == "LSTMWeightParams":
            for direction, item in zip(("forward.", "backward."), items, strict=False):
                self.add(item, direction)
        elif inner == "ActivationParams":
            names = tuple(item.WhichOneof("NonlinearityType") or "" for item in items)
            self.attributes[key] = Attribute("list(string)", names)
        elif inner == "ParametersEntry":
            for name in sorted(items):
                for own, value in items[name].ListFields():
                    self.attributes[f"{key}.{name}"] = _scalar(value, own)
        elif inner or len(items) > _MOST_ITEMS:
            self.attributes[key] = Attribute("text", f"{len(items):,} in all")
        else:
            values = [_scalar(item, spec) for item in items]
            self.attributes[key] = Attribute(f"list({values[0].kind})", tuple(each.value for each in values))


def model_attributes(params: Proto) -> dict[str, Attribute]:
    """With a digest, by which a comparison sees changes in what is only counted, such as a tree's nodes."""
    data = params.SerializeToString(deterministic=True)
    contents = f"{len(data):,} bytes, SHA-256 {hashlib.sha256(data).hexdigest()[:16]}"
    return {**Parameters().add(params).attributes, "contents": Attribute("text", contents)}


def _scalar(value: object, spec: Proto) -> Attribute:
    if isinstance(value, bytes):
        return Attribute("text", f"{len(value):,} bytes")
    if spec.enum_type and value in spec.enum_type.values_by_number:
        return Attribute("string", spec.enum_type.values_by_number[value].name)
    return Attribute(_KINDS[type(value)], value)
