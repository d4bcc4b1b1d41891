"""A layer's configuration, and the literal arguments of its call, as attributes.

A value of no single kind, such as `[null, 3]`, is a `text` that holds its JSON, so rules can read it back.
"""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from graphdot.ir.attributes import Attribute

Json = Any
_Value = TypeVar("_Value")

# Within a literal, it stands for the argument's next input.
TENSOR = "<tensor>"
ELLIPSIS = "..."
# The attribute of a layer in a model within TimeDistributed layers: how many of those there are.
DISTRIBUTED = "time_distributed"

# The attributes in which a TensorFlow op states the dtype of its data.
DATA_TYPES = ("T", "Tparams")

_KINDS = {bool: "bool", int: "int", float: "float", str: "string"}
_FLOATS = {"half": "float16", "float": "float32", "double": "float64"}
_WRAPPED = ("layer", "backward_layer", "cell")
# They name a layer, or say what its input is.
_LEFT_OUT = frozenset({"name", "batch_input_shape", "module", "function_type", "output_shape_module"})
_NO_GRAPH = frozenset({"layers", "input_layers", "output_layers"})


def attribute(value: Json) -> Attribute:
    if type(value) in _KINDS:
        return Attribute(_KINDS[type(value)], value)
    if isinstance(value, list):
        kinds = set(map(type, value))
        if len(kinds) == 1 and (kind := _KINDS.get(*kinds)):
            return Attribute(f"list({kind})", tuple(value))
    return Attribute("text", json.dumps(value))


def option(attributes: Mapping[str, Attribute], name: str, default: Json = None) -> Json:
    """What `attribute` was given. Raises `ValueError` for a text that is no JSON."""
    found = attributes.get(name)
    if found is None:
        return default
    return json.loads(found.value) if found.kind == "text" else found.plain


def within(attributes: Mapping[str, _Value], wrapped: str) -> dict[str, _Value]:
    """Those of a wrapped layer or cell."""
    start = f"{wrapped}."
    return {name.removeprefix(start): found for name, found in attributes.items() if name.startswith(start)}


def layer_options(config: Mapping[str, Json], prefix: str = "") -> Iterator[tuple[str, Json]]:
    """A wrapped layer gives its class, and then its own options, as `layer` and `layer.units`."""
    for key, value in config.items():
        name = prefix + key
        if value is None or key in _LEFT_OUT or value == {}:
            continue
        if type(value) in _KINDS:
            yield name, value
        elif key in _WRAPPED and _is_object(value):
            yield from _wrapped(name, value)
        elif key in ("cells", "layers") and isinstance(value, list) and all(map(_is_object, value)):
            for number, cell in enumerate(value):
                yield from _wrapped(f"{name}.{number}", cell)
        elif key == "dtype" and _is_object(value):
            policy = value["config"]
            yield name, policy.get("name") or f"{policy.get('mode')}_from_{policy.get('source_name')}"
        elif key in ("function", "output_shape") and (code := _code(value)):
            # The digest lets a diff see that the code changed.
            yield name, f"lambda {hashlib.sha256(code.encode(errors='replace')).hexdigest()[:6]}"
        elif key == "node_def":
            yield from _node_options(value)
        elif key == "constants" and "node_def" in config:
            yield from ((f"input{int(slot)}", plain(constant)) for slot, constant in value.items())
        elif key not in _NO_GRAPH:
            yield name, plain(value)


def plain(value: Json) -> Json:
    """Without the wrappers in which Keras keeps what JSON lacks. Another object reads like its making."""
    if isinstance(value, list):
        return list(map(plain, value))
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get("class_name"), str):
        return {key: plain(item) for key, item in value.items()}
    config = value.get("config")
    match value["class_name"]:
        case "__tuple__" | "TensorShape" | "__typespec__" | "__tensor__" | "__numpy__" | "__bytes__":
            held = config.get("value") if isinstance(config, dict) else config
            return plain(value.get("items", held))
        case "__slice__":
            return plain(config)
        case "__ellipsis__":
            return ELLIPSIS
    if not isinstance(config, dict):
        return config if isinstance(config, str) else value["class_name"]
    given = [f"{key}={plain(item)}" for key, item in config.items() if item is not None]
    return f"{value['class_name']}({', '.join(given)})" if given else value["class_name"]


def _is_object(value: Json) -> bool:
    return isinstance(value, dict) and "class_name" in value and isinstance(value.get("config"), dict)


def _wrapped(name: str, entry: Json) -> Iterator[tuple[str, Json]]:
    yield name, entry["class_name"]
    yield from layer_options(entry["config"], f"{name}.")


def _code(value: Json) -> str | None:
    """A Python function's bytecode, which is never decoded."""
    if _is_object(value) and value["class_name"] == "__lambda__":
        return str(value["config"].get("code"))
    parts = plain(value)
    return parts[0] if isinstance(parts, list) and len(parts) == 3 and isinstance(parts[0], str) else None


def _node_options(node: Json) -> Iterator[tuple[str, Json]]:
    """Of the one op in a TensorFlowOpLayer."""
    yield "function", node["op"]
    for name, stated in node.get("attr", {}).items():
        for kind, value in stated.items() if name in DATA_TYPES or name[0] not in "_T" else ():
            yield name, _node_value(kind, value)


def _node_value(kind: str, value: Json) -> Json:
    """From protobuf's JSON, which quotes its integers and has its strings in Base64."""
    match kind:
        case "i":
            return int(value)
        case "s":
            return base64.b64decode(value).decode(errors="replace")
        case "type":
            name = value.removeprefix("DT_").lower()
            return _FLOATS.get(name, name)
        case "shape" if not value.get("unknownRank"):
            sizes = (int(dim.get("size", 0)) for dim in value.get("dim", ()))
            return [None if size < 0 else size for size in sizes]
        case "list":
            return [_node_value(inner, item) for inner, items in value.items() for item in items]
    return value
