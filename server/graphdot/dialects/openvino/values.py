"""OpenVINO's element types, shapes and attribute values, in the IR's terms."""

import functools
import re

from graphdot.dialects.openvino.elements import Element
from graphdot.ir.attributes import Attribute
from graphdot.ir.types import Shape, ValueType

_KINDS = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "u": "uint"}
_NAMED = {
    "boolean": "bool",
    "bool": "bool",
    "string": "string",
    "bin": "uint1",
    "nf4": "nf4",
    "f4e2m1": "float4_e2m1fn",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f8e8m0": "float8_e8m0fnu",
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,20}")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|inf|nan)")
# These hold a list even where it has one item or none.
_LISTS = re.compile(r"strides|dilations|pads_(begin|end)|kernel|output_padding|axes|\w+_mask|activations\w*")
_DTYPES = re.compile(r"(destination|output|element|variable|index_element)_type")


@functools.lru_cache(maxsize=256)
def dtype_name(written: str) -> str | None:
    """`float16` for an attribute's `f16`, and for a port's `FP16`."""
    found = re.fullmatch(r"(fp?|bf|i|u)([0-9]{1,2})", written.lower())
    return _KINDS[found[1]] + found[2] if found else _NAMED.get(written.lower())


def number(written: str | None) -> int | None:
    return int(written) if written and _INTEGER.fullmatch(written.strip()) else None


def written_shape(written: str) -> Shape | None:
    """`1, 3`, `?,3` or `1..8,3`. A range is a free size, and `...` a free rank."""
    text = written.strip().strip("[]")
    return None if text == "..." else _sizes(tuple(text.split(","))) if text else ()


def port_type(port: Element) -> ValueType:
    """A port without `<dim>`s is a scalar or has a free rank, which only inference can tell."""
    shape = _sizes(tuple(port.dims)) if port.dims else None
    return ValueType(dtype_name(port.attributes.get("precision", "")), shape)


def tensor_names(written: str) -> tuple[str, ...]:
    return tuple(name.replace("\\,", ",") for name in re.split(r"(?<!\\),", written) if name)


@functools.lru_cache(maxsize=1024)
def attribute(name: str, written: str) -> Attribute:
    """The XML has only strings, so the kind goes by the look of the value."""
    if _DTYPES.fullmatch(name) and (dtype := dtype_name(written)):
        return Attribute("type", dtype)
    if name in ("variable_id", "equation"):
        return Attribute("string", written)
    items = [_scalar(item.strip()) for item in written.split(",")] if written.strip() else []
    if len(items) == 1 and not _LISTS.fullmatch(name):
        return items[0]
    kinds = {item.kind for item in items}
    if kinds == {"int", "float"}:
        return Attribute("list(float)", tuple(float(item.value) for item in items))
    if len(kinds) == 1:
        return Attribute(f"list({items[0].kind})", tuple(item.value for item in items))
    return Attribute("list", ()) if _LISTS.fullmatch(name) and not items else Attribute("string", written)


def _scalar(written: str) -> Attribute:
    if _INTEGER.fullmatch(written):
        return Attribute("int", int(written))
    if _FLOAT.fullmatch(written):
        return Attribute("float", float(written))
    is_flag = written.lower() in ("true", "false")
    return Attribute("bool", written.lower() == "true") if is_flag else Attribute("string", written)


@functools.lru_cache(maxsize=1024)
def _sizes(written: tuple[str, ...]) -> Shape:
    return tuple(size if size is not None and size >= 0 else None for size in map(number, written))
