"""The arguments and types in a program's JSON, where each union is an object with one key."""

from collections.abc import Iterator, Mapping
from typing import Any

from graphdot.dialects.torch_export.sizes import size_of
from graphdot.ir.attributes import Attribute
from graphdot.ir.size_text import readable
from graphdot.ir.types import UNKNOWN, Dim, ValueType

Json = Any

_DTYPES = {
    **dict(enumerate(("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"), 1)),
    **dict(enumerate(("complex32", "complex64", "complex128", "bool", "bfloat16"), 9)),
    **dict(enumerate(("uint16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"), 28)),
    **dict(enumerate(("float8_e8m0fnu", "uint32", "uint64"), 33)),
}
_LAYOUTS = ("sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc", "_mkldnn", "strided")
_MEMORY_FORMATS = ("contiguous_format", "channels_last", "channels_last_3d", "preserve_format")
_ENUMS = {"as_layout": dict(enumerate(_LAYOUTS, 1)), "as_memory_format": dict(enumerate(_MEMORY_FORMATS, 1))}
# The floats that are not finite come as strings.
_PLAIN = {"int": int, "float": float, "bool": bool, "string": str}
_SCALARS = {"sym_int_values": "int64", "sym_float_values": "float64", "sym_bool_values": "bool"}
_NAMING = ("as_tensor", "as_custom_obj", "as_token")
_UNIONS = ("as_sym_int", "as_sym_float", "as_sym_bool", "as_optional_tensor")


def chosen(union: Json) -> tuple[str, Json]:
    """Early versions spell the choice out."""
    if "$type" in union:
        return union["$type"], union["$value"]
    ((key, value),) = (
        union.items() if len(union) == 1 else (item for item in union.items() if item[1] is not None)
    )
    return key, value


def text(value: Json) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{type(value).__name__} in place of a string")
    return value


def dim(size: Json) -> Dim:
    key, value = chosen(size)
    return size_of(text(value["expr_str"])) if key == "as_expr" else int(value)


def tensor_type(meta: Json) -> ValueType:
    return ValueType(_DTYPES.get(meta["dtype"]), tuple(map(dim, meta["sizes"])))


class Values:
    """What one graph states of its values. `renamed` has the module's names for its placeholders."""

    def __init__(self, graph: Json, renamed: Mapping[str, str]) -> None:
        self._renamed = renamed
        self._sizes = graph.get("sym_int_values", {})
        self._types = {name: tensor_type(meta) for name, meta in graph["tensor_values"].items()}
        for table, dtype in _SCALARS.items():
            self._types |= dict.fromkeys(graph.get(table, ()), ValueType(dtype, ()))

    def type_of(self, name: str) -> ValueType:
        return self._types.get(name, UNKNOWN)

    def name(self, written: str) -> str:
        return self._renamed.get(written, written)

    def is_state(self, written: str) -> bool:
        return written in self._renamed

    def literal(self, argument: Json) -> Attribute | None:
        """None if its references are all there is to it. Among literals, a computed size is its formula."""
        key, value = chosen(argument)
        kind = key.removeprefix("as_")
        if kind in _PLAIN:
            return Attribute(kind, text(value) if kind == "string" else _PLAIN[kind](value))
        if kind[:-1] in _PLAIN:
            items = map(text if kind == "strings" else _PLAIN[kind[:-1]], value)
            return Attribute(f"list({kind[:-1]})", tuple(items)) if value else Attribute("list", ())
        if key in _UNIONS:
            return None if chosen(value)[0] == "as_name" else self.literal(value)
        if key[:-1] in _UNIONS and key != "as_optional_tensors":
            return self._partly_computed(value)
        if key in _NAMING or key.endswith("tensors"):
            return None if value else Attribute("list", ())
        if key == "as_none":
            return Attribute("none", None)
        if key == "as_scalar_type":
            return Attribute("type", _DTYPES.get(value, str(value)))
        if key == "as_device":
            index = value.get("index")
            return Attribute("text", text(value["type"]) + ("" if index is None else f":{index}"))
        if key == "as_complex":
            return Attribute("text", str(complex(float(value["real"]), float(value["imag"]))))
        if key == "as_operator":
            return Attribute("text", text(value).removeprefix("torch.ops."))
        return Attribute("text", text(_ENUMS[key].get(value, str(value)) if key in _ENUMS else str(value)))

    def _partly_computed(self, items: Json) -> Attribute:
        pairs = list(map(chosen, items))
        if pairs and all(key == "as_int" for key, _ in pairs):
            return Attribute("list(int)", tuple(int(value) for _, value in pairs))
        sizes = [
            value if key != "as_name" else dim(self._sizes[value]) if value in self._sizes else None
            for key, value in pairs
        ]
        return Attribute("list(text)", tuple("?" if size is None else readable(str(size)) for size in sizes))


def references(argument: Json, place: str = "") -> Iterator[tuple[str, str]]:
    """The values that an argument names, each after its place: `place`, or `place[2]` in a list."""
    key, value = chosen(argument)
    if key == "as_name":
        yield place, text(value)
    elif key in _NAMING:
        yield place, text(value["name"] if isinstance(value, dict) else value)
    elif key in _UNIONS:
        yield from references(value, place)
    elif key == "as_string_to_argument":
        for name, item in value.items():
            yield from references(item, f"{place}[{text(name)}]")
    elif key == "as_nested_tensors" or key[:-1] in (*_NAMING, *_UNIONS):
        item_key = "as_tensors" if key == "as_nested_tensors" else key[:-1]
        for index, item in enumerate(value):
            yield from references({item_key: item}, f"{place}[{index}]")
