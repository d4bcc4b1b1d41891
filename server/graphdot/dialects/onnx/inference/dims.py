"""Symbolic dimensions: the file's own names, and those invented for sizes that are merely unknown.

An invented name lets `n*12 / n` cancel. It means nothing to a user, who is shown an unknown dimension.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

import onnx_ir as ir

from graphdot.inference.facts import Fact, FactShape

# Names that start with an underscore are this module's. A name of the file's that could be mistaken for
# one, or that is no identifier, travels as `_a` and its bytes in hexadecimal.
_ALIAS = re.compile(r"\b_a((?:[0-9a-f]{2})+)\b")
_INVENTED = re.compile(r"\b_[ud]")
_INVENTED_NAME = re.compile(r"\b_u\w+")
# The library's own inventions are numbered from 0 for each node.
_FRESH = re.compile(r"\b_d(?=\d)")
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_EXPRESSION = re.compile(r"(?=.*(?:[+*/(]| - ))(?!.*(?:\*\*|\b_))[\w +\-*/(),]+", re.ASCII)
# Exporters write these for a size that they do not know. Two of them need not be equal.
_ANONYMOUS = ("", "?", "-1", "None", "*")
# A longer expression tells a reader nothing, and a chain of ops can double its length at each step.
_LONGEST_EXPRESSION = 120
_CACHED = 4096
# Larger than any offset that a model subtracts from a size.
_LARGE_SIZE = 2**31


def stated_fact(stated: Any, pins: Mapping[str, int]) -> Fact:
    """The fact for a dtype, shape and element as the file declares them."""
    dtype, shape, element = stated
    dims = None if shape is None else tuple(_stated_dim(dim, pins) for dim in shape)
    return Fact(dtype, dims, inner=(stated_fact(element, pins),) if element else ())


def shown(fact: Fact) -> Any:
    shape = None if fact.shape is None else tuple(map(_shown_dim, fact.shape))
    return fact.dtype, shape, shown(fact.inner[0]) if fact.inner else None


def readable(text: str) -> str:
    """A message of ONNX's, without this module's names."""
    return re.sub(r"\b_[uad][0-9a-f]\w*", lambda name: _shown_dim(name[0]) or "?", text)


def is_vague(dim: Any) -> bool:
    return dim is None or (isinstance(dim, str) and _INVENTED.search(dim) is not None)


def may_change_sign(value: Any) -> bool:
    """Whether it is negative for small sizes and not for large ones, or the reverse, as `n - 20` is."""
    if not isinstance(value, str) or "-" not in value:
        return False
    symbolic = _symbolic(value)
    ends = [symbolic.evaluate(dict.fromkeys(symbolic.free_symbols(), size)) for size in (1, _LARGE_SIZE)]
    return len({isinstance(end, int) and end < 0 for end in ends}) > 1


def has_gaps(fact: Fact) -> bool:
    """Whether `named` would change it."""
    dims = (*(fact.shape or ()), *(fact.value or ()))
    return any(dim is None or (isinstance(dim, str) and _FRESH.search(dim)) for dim in dims)


def named(fact: Fact, salt: str, port: int) -> Fact:
    """Names its unknown dimensions. `salt` is peculiar to the node, and the same after an edit elsewhere."""

    def name_one(dim: Any, place: str) -> Any:
        if dim is None:
            return f"_u{salt}{place}"
        return _FRESH.sub(f"_u{salt}_", dim) if isinstance(dim, str) else dim

    def name(dims: FactShape | None, kind: str) -> FactShape | None:
        return dims and tuple(name_one(dim, f"{kind}{port}_{axis}") for axis, dim in enumerate(dims))

    return fact._replace(shape=name(fact.shape, "s"), value=name(fact.value, "v"))


def renamed(fact: Fact, new_name: Callable[[str], str]) -> Fact:
    """`fact`, with another name for each invented one."""

    def rename_one(dim: Any) -> Any:
        if not isinstance(dim, str) or not is_vague(dim):
            return dim
        text = _INVENTED_NAME.sub(lambda name: new_name(name[0]), dim)
        # Equal sizes must be spelt alike, and a formula's terms are in the order of their names.
        return text if text.isidentifier() else from_library(_symbolic(text) + 0)

    def rename(dims: FactShape | None) -> FactShape | None:
        return dims and tuple(map(rename_one, dims))

    inner = tuple(renamed(part, new_name) for part in fact.inner)
    return fact._replace(shape=rename(fact.shape), value=rename(fact.value), inner=inner)


def refined(fact: Fact, stated: Fact) -> Fact:
    """`fact`, with its gaps filled from a statement that does not contradict it."""
    shape = stated.shape if fact.shape is None else fact.shape
    if fact.shape and stated.shape and len(fact.shape) == len(stated.shape):
        shape = tuple(
            other if not isinstance(own, int) and _says_more(other, own) else own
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
    if text is None or len(text) > _LONGEST_EXPRESSION:
        return None
    return int(text) if re.fullmatch(r"-?\d+", text) else text


def _says_more(stated: Any, own: Any) -> bool:
    return isinstance(stated, int) or (
        stated is not None and (own is None or is_vague(own) > is_vague(stated))
    )


def _stated_dim(dim: Any, pins: Mapping[str, int]) -> Any:
    if not isinstance(dim, str):
        return dim if dim is None or dim >= 0 else None
    if dim in pins:
        return pins[dim]
    if dim in _ANONYMOUS:
        return None
    if _NAME.fullmatch(dim):
        return dim
    if not _is_expression(dim):
        return "_a" + dim.encode().hex()
    if pins and any(name in pins for name in _NAME.findall(dim)):
        size = _symbolic(dim).evaluate(pins)
        size = from_library(size)
        return None if isinstance(size, int) and size < 0 else size
    return dim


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


def _shown_dim(dim: Any) -> Any:
    if not isinstance(dim, str):
        return dim
    return (
        None
        if is_vague(dim)
        else _ALIAS.sub(lambda match: bytes.fromhex(match[1]).decode(errors="replace"), dim)
    )
