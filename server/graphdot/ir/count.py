"""Counts that depend on free sizes. They mix with integers, so one cost rule gives a number or a formula."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from graphdot.ir.size_algebra import Factor, Formula, Product, extreme, number

# Layers repeat, and so does the arithmetic on their sizes.
_CACHED = 8192
_OPERATORS = {"floor": "//", "Mod": "%"}


class Symbolic:
    """A formula that is not just a number. Its names are Python identifiers."""

    __slots__ = ("_hash", "formula")

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self._hash = hash(formula)

    def __repr__(self) -> str:
        return _python(self.formula)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Symbolic) and self.formula == other.formula)

    def __add__(self, other: Count) -> Count:
        return _combined(Formula.__add__, self, other)

    def __sub__(self, other: Count) -> Count:
        return _combined(Formula.__sub__, self, other)

    def __rsub__(self, other: int) -> Count:
        return _combined(Formula.__sub__, other, self)

    def __mul__(self, other: Count) -> Count:
        return _combined(Formula.__mul__, self, other)

    def __floordiv__(self, other: Count) -> Count:
        return _combined(Formula.__floordiv__, self, other)

    def __rfloordiv__(self, other: int) -> Count:
        return _combined(Formula.__floordiv__, other, self)

    __radd__ = __add__
    __rmul__ = __mul__


Count = int | Symbolic


def count_of(formula: Formula) -> Count:
    return Symbolic(formula) if formula.number is None else formula.number


def total(counts: Mapping[Count, int]) -> Count:
    """The sum of each count times its number. It may have more terms than one size is allowed."""
    terms = Counter[Product]()
    for count, times in counts.items():
        for product, coefficient in _formula(count).terms:
            terms[product] += coefficient * times
    kept = (term for term in terms.items() if term[1])
    return count_of(Formula(tuple(sorted(kept, key=lambda term: (-len(term[0]), term[0])))))


def largest(counts: Iterable[Count]) -> Count:
    return count_of(extreme("Max", map(_formula, counts)))


def variables(count: Count | None) -> list[str]:
    return count.formula.names if isinstance(count, Symbolic) else []


def value_at(count: Count, sizes: Mapping[str, int]) -> int:
    return count if isinstance(count, int) else _value(count.formula, sizes)


@functools.lru_cache(_CACHED, typed=True)
def _combined(operator: Callable[[Formula, Formula], Formula], left: Count, right: Count) -> Count:
    return count_of(operator(_formula(left), _formula(right)))


def _formula(count: Count) -> Formula:
    if isinstance(count, Symbolic):
        return count.formula
    if not isinstance(count, int):
        raise TypeError(f"{count!r} is no size")
    return number(int(count))


def _value(formula: Formula, sizes: Mapping[str, int]) -> int:
    return sum(
        times * math.prod(factor_value(factor, sizes) for factor in product)
        for product, times in formula.terms
    )


def factor_value(factor: Factor, sizes: Mapping[str, int]) -> int:
    if not factor.operands:
        return sizes[factor.name]
    values = [_value(operand, sizes) for operand in factor.operands]
    if factor.name in _OPERATORS:
        # A size is divided by zero only where the tensor is empty.
        quotient, remainder = divmod(values[0], values[1]) if values[1] else (0, 0)
        return quotient if factor.name == "floor" else remainder
    return min(values) if factor.name == "Min" else max(values)


def _python(formula: Formula) -> str:
    text = ""
    for product, times in sorted(formula.terms, key=lambda term: term[1] < 0):
        parts = [str(abs(times))] if abs(times) != 1 or not product else []
        for factor, alike in groupby(product):
            power = len(list(alike))
            parts.append(_python_factor(factor) + (f"**{power}" if power > 1 else ""))
        text += (" - " if times < 0 else " + ") + "*".join(parts)
    return "-" + text[3:] if text.startswith(" - ") else text[3:] or "0"


def _python_factor(factor: Factor) -> str:
    operands = [_python(operand) for operand in factor.operands]
    if not operands:
        return factor.name
    if factor.name not in _OPERATORS:
        return f"{factor.name.lower()}({', '.join(operands)})"
    above, below = (text if text.isidentifier() or text.isdigit() else f"({text})" for text in operands)
    return f"({above}{_OPERATORS[factor.name]}{below})"
