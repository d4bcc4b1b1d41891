"""Symbolic dimensions: the file's own names, and those invented for sizes that are merely unknown.

An invented name lets `n*12 / n` cancel. It means nothing to a user, who is shown an unknown dimension.
A size that depends on data has a name that the user is shown; see data_sizes.py.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import onnx_ir as ir

from graphdot.inference.facts import Fact, FactShape
from graphdot.ir import size_algebra
from graphdot.ir.size_text import names_in, parse, simplified, with_names

# Names that start with an underscore are this module's. A name of the file's that could be mistaken for
# one, or that is no identifier, travels as `_a` and its bytes in hexadecimal.
_ALIAS = re.compile(r"\b_a((?:[0-9a-f]{2})+)\b")
# Before the name of a size that depends on data.
DATA = "_n"
_DATA = re.compile(rf"\b{DATA}")
# An integer of which nothing is known, not even that it is a size.
_VALUE = re.compile(r"\b_uv")
_INVENTED = re.compile(r"\b_[ud]")
_INVENTED_NAME = re.compile(r"\b_u\w+")
# The library's own inventions are numbered from 0 for each node.
_FRESH = re.compile(r"\b_d(?=\d)")
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_EXPRESSION = re.compile(r"(?=.*(?:[+*/(]| - ))(?!.*(?:\*\*|\b_))[\w +\-*/(),]+", re.ASCII)
INTEGERS = ("int32", "int64")
# Exporters write these for a size that they do not know. Two of them need not be equal.
ANONYMOUS = ("", "?", "-1", "None", "*")
# A longer expression tells a reader nothing, and a chain of ops can double its length at each step.
_LONGEST_EXPRESSION = 120
_CACHED = 4096


def stated_fact(stated: Any, pins: Mapping[str, int]) -> Fact:
    """The fact for a dtype, shape and element as the file declares them."""
    dtype, shape, element = stated
    dims = None if shape is None else tuple(_stated_dim(dim, pins) for dim in shape)
    return Fact(dtype, dims, inner=(stated_fact(element, pins),) if element else ())


def shown(fact: Fact) -> Any:
    shape = None if fact.shape is None else tuple(map(shown_dim, fact.shape))
    return fact.dtype, shape, shown(fact.inner[0]) if fact.inner else None


def readable(text: str) -> str:
    """A message of ONNX's, without this module's names."""
    return re.sub(r"\b_(?:[uad][0-9a-f]|uv|n)\w*", lambda name: shown_dim(name[0]) or "?", text)


def is_vague(dim: Any) -> bool:
    return dim is None or (isinstance(dim, str) and _INVENTED.search(dim) is not None)


def is_gap(dim: Any) -> bool:
    """Whether it became unknown at the node that was just inferred."""
    return dim is None or (isinstance(dim, str) and _FRESH.search(dim) is not None)


def is_from_values(dim: Any) -> bool:
    return isinstance(dim, str) and _VALUE.search(dim) is not None


def plain(text: str) -> Any:
    """A formula in the one spelling that equal sizes have."""
    size = simplified(text)
    return None if isinstance(size, str) and len(size) > _LONGEST_EXPRESSION else size


def whole(item: Any) -> Any:
    """An element of a small tensor as a size. None if it may have a fraction."""
    if isinstance(item, float):
        return int(item) if item.is_integer() else None
    return None if item is None or parse(item) is None else item


def element_count(fact: Fact) -> Any:
    if fact.shape is None or None in fact.shape:
        return None
    return plain("*".join(f"({dim})" for dim in (1, *fact.shape)))


@functools.lru_cache(_CACHED)
def is_at_least(a: Any, b: Any, smallest: int = 1) -> bool:
    """Whether that is evident. Only a size that depends on data is expected to fall below `smallest`."""
    gap = None if a is None or b is None else parse(f"({a}) - ({b})")
    if gap is None or any(map(is_from_values, gap.names)):
        return False
    shift = size_algebra.number(smallest)
    raised = {name: size_algebra.named(name) + shift for name in gap.names if not name.startswith(DATA)}
    try:
        return gap.replaced(raised).is_never_negative
    except ValueError:
        return False


def extreme(function: str, *sizes: Any) -> Any:
    """`Min` or `Max`. Not of an unknown integer, since formulas take names not to be negative."""
    if any(map(is_from_values, sizes)):
        return None
    best = sizes[0]
    for size in sizes[1:]:
        if best is None or size is None:
            return None
        winner, loser = (best, size) if function == "Max" else (size, best)
        if is_at_least(loser, winner):
            best = size
        elif not is_at_least(winner, loser):
            best = f"{function}({best}, {size})"
    return plain(f"({best})")


def has_gaps(fact: Fact) -> bool:
    """Whether `named` would change it."""
    integers = fact.value if fact.dtype in INTEGERS else None
    return _is_unknown_integer(fact) or any(map(is_gap, (*(fact.shape or ()), *(integers or ()))))


def named(fact: Fact, salt: str, port: int) -> Fact:
    """Names its unknown dimensions. `salt` is peculiar to the node, and the same after an edit elsewhere."""

    def name_one(dim: Any, stem: str, place: str) -> Any:
        if dim is None:
            return f"{stem}s{place}"
        return plain(_FRESH.sub(f"{stem}_", dim)) if isinstance(dim, str) and is_gap(dim) else dim

    def name(dims: FactShape | None, stem: str) -> FactShape | None:
        return dims and tuple(name_one(dim, stem, f"{port}_{axis}") for axis, dim in enumerate(dims))

    value = (None,) if _is_unknown_integer(fact) else fact.value
    # A name stands for a whole number, so an unknown float has none.
    value = name(value, f"_uv{salt}") if fact.dtype in INTEGERS else value
    return fact._replace(shape=name(fact.shape, f"_u{salt}"), value=value)


def renamed(fact: Fact, new_name: Callable[[str], str]) -> Fact:
    """`fact`, with another name for each invented one."""

    def rename_one(dim: Any) -> Any:
        if not isinstance(dim, str) or not is_vague(dim):
            return dim
        text = _INVENTED_NAME.sub(lambda name: new_name(name[0]), dim)
        # Equal sizes must be spelt alike, and a formula's terms are in the order of their names.
        return text if text.isidentifier() else plain(text)

    def rename(dims: FactShape | None) -> FactShape | None:
        return dims and tuple(map(rename_one, dims))

    inner = tuple(renamed(part, new_name) for part in fact.inner)
    return fact._replace(shape=rename(fact.shape), value=rename(fact.value), inner=inner)


def refined(fact: Fact, stated: Fact, given: Collection[str] = ()) -> Fact:
    """`fact`, with its gaps filled from a statement that does not contradict it.

    The names that are `given` with the model's inputs say more than one for a size that depends on data.
    """
    shape = stated.shape if fact.shape is None else fact.shape
    if fact.shape and stated.shape and len(fact.shape) == len(stated.shape):
        shape = tuple(
            other if not isinstance(own, int) and _says_more(other, own, given) else own
            for own, other in zip(fact.shape, stated.shape)
        )
    inner = tuple(map(refined, fact.inner, stated.inner)) or fact.inner or stated.inner
    return fact._replace(dtype=fact.dtype or stated.dtype, shape=shape, inner=inner)


def to_library(dim: Any) -> Any:
    return _symbolic(dim) if isinstance(dim, str) else dim


def from_library(dim: Any) -> Any:
    if not isinstance(dim, ir.SymbolicDim):
        return int(dim)
    text = dim.value
    if text is None or text.isidentifier():
        return text
    return int(text) if re.fullmatch(r"-?\d+", text) else plain(text)


def _is_unknown_integer(fact: Fact) -> bool:
    """It is named too, so that two sizes which are made from it are known to be equal."""
    return fact.value is None and fact.dtype in INTEGERS and fact.shape in ((), (1,))


def _says_more(stated: Any, own: Any, given: Collection[str]) -> bool:
    if stated is None or isinstance(stated, int) or own is None:
        return stated is not None
    if _DATA.search(own) and all(name in given for name in names_in(stated)):
        return True
    return is_vague(own) > is_vague(stated)


def _stated_dim(dim: Any, pins: Mapping[str, int]) -> Any:
    if not isinstance(dim, str):
        return dim if dim is None or dim >= 0 else None
    if dim in pins:
        return pins[dim]
    if dim in ANONYMOUS:
        return None
    if _NAME.fullmatch(dim):
        return dim
    if not _is_expression(dim):
        return "_a" + dim.encode().hex()
    if pins and any(name in pins for name in names_in(dim)):
        dim = with_names(dim, {name: str(pins[name]) for name in names_in(dim) if name in pins})
    size = plain(dim)
    is_size = size >= 0 if isinstance(size, int) else size is not None and names_in(size)
    return size if is_size else None


@functools.lru_cache(_CACHED)
def _is_expression(text: str) -> bool:
    if len(text) > _LONGEST_EXPRESSION or not _EXPRESSION.fullmatch(text):
        return False
    try:
        _symbolic(text).free_symbols()
    except (ValueError, TypeError, ArithmeticError):
        return False
    return True


@functools.lru_cache(_CACHED)
def _symbolic(text: str) -> ir.SymbolicDim:
    return ir.SymbolicDim(text)


def shown_dim(dim: Any) -> Any:
    if not isinstance(dim, str):
        return dim
    if is_vague(dim):
        return None
    return _ALIAS.sub(lambda match: bytes.fromhex(match[1]).decode(errors="replace"), _DATA.sub("", dim))
