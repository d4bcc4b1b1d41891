"""What each op takes, gives and does: torch's schemas are in schemas.txt, and our words in meanings.txt."""

import ast
import functools
import re
from collections.abc import Collection

from graphdot.dialects.op_lists import table_lines
from graphdot.ir.attributes import Attribute
from graphdot.ir.signature import AttributeSpec, OpSignature, Parameter

NAMESPACES = ("aten", "prims", "quantized_decomposed")
# The arithmetic on sizes is Python's own.
PYTHON_MODULES = ("_operator", "operator", "math", "torch", "builtins")
# The ops that run graphs have no schema, and an archive gives their arguments no names. `...` takes the rest.
_HIGHER_ORDER = {
    "cond": "Tensor pred, Graph true_fn, Graph false_fn, Tensor[] operands",
    "while_loop": "Graph cond_fn, Graph body_fn, Tensor[] carried_inputs, Tensor[] additional_inputs",
    "map_impl": "Graph f, Tensor[] xs, Tensor[] additional_inputs",
    "scan": "Graph combine_fn, Tensor[] init, Tensor[] xs, Tensor[] additional_inputs",
    "associative_scan": "Graph combine_fn, Tensor[] xs, Tensor[] additional_inputs",
    "wrap_with_set_grad_enabled": "bool enabled, Graph fn, Tensor... args",
    "wrap_with_autocast": (
        "str device_type, ScalarType? dtype, bool enabled, bool? cache_enabled, Graph fn, Tensor... args"
    ),
    "invoke_subgraph": "Graph fn, str identifier, Tensor... args",
}
_SHORT_NAMES = {"wrap_with_set_grad_enabled": "set_grad_enabled", "wrap_with_autocast": "autocast"}
# A type, with any note on aliasing in it, a name and a default.
_FORMAL = re.compile(r"(\w+(?:\([^)]*\))?[\w?\[\].]*)(?: (\w+))?(?:=(\[[^\]]*\]|\"[^\"]*\"|[^,]+))?")
_ALIASING = re.compile(r"\([^)]*\)")
_KINDS = {bool: "bool", int: "int", float: "float", str: "string", type(None): "none"}


@functools.cache
def op_names() -> Collection[str]:
    return tuple(_rows())


def packet_name(op: str) -> str:
    """Without the overload: `aten.add` for `aten.add.Tensor`."""
    return ".".join(op.split(".")[:2])


@functools.lru_cache(maxsize=4096)
def short_name(op: str) -> str:
    namespace, _, name = packet_name(op).partition(".")
    is_own = namespace in (*NAMESPACES, *PYTHON_MODULES, "higher_order")
    return _SHORT_NAMES.get(name, name) if is_own else packet_name(op)


@functools.lru_cache(maxsize=4096)
def is_unlisted(op: str) -> bool:
    """Whether it is torch's own, though it has no schema here."""
    if op in _rows():
        return False
    is_left_out = op.startswith("aten._foreach") or (op.endswith("out") and packet_name(op) in _packets())
    return is_left_out or op.partition(".")[0] in (*PYTHON_MODULES, "higher_order")


def tag_of(op: str) -> str:
    """`pointwise`, `reduction` or `view`, where torch says so."""
    return _rows().get(op, "").partition(" ")[0]


def argument_name(op: str, position: int) -> str:
    """For an argument that the archive leaves unnamed."""
    formals = _FORMAL.findall(_HIGHER_ORDER.get(op.removeprefix("higher_order."), ""))
    if formals and formals[-1][0].endswith("...") and position >= len(formals) - 1:
        return f"{formals[-1][1]}[{position - len(formals) + 1}]"
    return formals[position][1] if position < len(formals) else f"args[{position}]"


def find_signature(op: str) -> OpSignature | None:
    return _signature(op) if op in _rows() else None


def description(op: str) -> str:
    """Markdown."""
    name = packet_name(op).partition(".")[2]
    meaning = _meanings().get(name, "")
    if not meaning and name.removesuffix("_") in _meanings():
        meaning = f"{_meanings()[name.removesuffix('_')]} It writes the result into its first argument."
    return f"{meaning}\n\n`{op}{_rows()[op].partition(' ')[2]}`".strip()


@functools.cache
def _rows() -> dict[str, str]:
    rows = {f"higher_order.{name}": f"- ({formals}) -> Tensor[]" for name, formals in _HIGHER_ORDER.items()}
    return rows | dict(line.split(" ", 1) for line in table_lines(__package__, "schemas.txt"))


@functools.cache
def _packets() -> frozenset[str]:
    return frozenset(map(packet_name, _rows()))


@functools.cache
def _meanings() -> dict[str, str]:
    rows = (line.split(" | ", 1) for line in table_lines(__package__, "meanings.txt"))
    return {name: meaning for names, meaning in rows for name in names.split()}


@functools.cache
def _signature(op: str) -> OpSignature:
    taken, _, given = _rows()[op].partition(" (")[2].partition(") -> ")
    inputs, attributes = [], {}
    for kind, name, default in _FORMAL.findall(taken):
        kind = _ALIASING.sub("", kind)
        if kind.startswith("Tensor"):
            inputs.append(Parameter(name, optional=kind.endswith("?"), variadic=kind.endswith(("]", "..."))))
        else:
            attributes[name] = AttributeSpec(name, kind, not default, _default(default))
    results = _FORMAL.findall(given)
    outputs = tuple(
        Parameter(name or f"output{n if len(results) > 1 else ''}", variadic=kind.endswith("]"))
        for n, (kind, name, _) in enumerate(results)
    )
    return OpSignature(op, tuple(inputs), outputs, attributes)


def _default(text: str) -> Attribute | None:
    try:
        value = ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return Attribute("text", text) if text else None
    if isinstance(value, list):
        return Attribute("list(int)", tuple(value))
    return Attribute(_KINDS[type(value)], value)
