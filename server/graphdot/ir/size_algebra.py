"""Exact arithmetic on sizes that are formulas in named dimensions, which are whole numbers from 0 up.

A formula is kept as a polynomial with its quotients reduced, so most equal sizes come out alike. Nothing here
rounds or guesses: every step holds for all values of the names.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

# Multiplying sums out can double the terms at each step.
_MOST_TERMS = 64
_MOST_FACTORS = 16


class TooComplex(ValueError):
    """The formula is past what is worth multiplying out."""


class Factor(NamedTuple):
    """A named dimension if it has no operands, or else `floor` (of a quotient), `Mod`, `Min` or `Max`."""

    name: str
    operands: tuple[Formula, ...] = ()


# Sorted, with a factor repeated for its power. The empty product is 1.
Product = tuple[Factor, ...]


@dataclass(frozen=True, order=True)
class Formula:
    # Each product with its coefficient, the constant last.
    terms: tuple[tuple[Product, int], ...] = ()

    @staticmethod
    def of(terms: Iterable[tuple[Product, int]]) -> Formula:
        total: Counter[Product] = Counter()
        for product, times in terms:
            total[tuple(sorted(product))] += times
        kept = [term for term in total.items() if term[1]]
        if len(kept) > _MOST_TERMS or any(len(product) > _MOST_FACTORS for product, _ in kept):
            raise TooComplex
        return Formula(tuple(sorted(kept, key=lambda term: (-len(term[0]), term[0]))))

    def __add__(self, other: Formula) -> Formula:
        return Formula.of((*self.terms, *other.terms))

    def __neg__(self) -> Formula:
        return Formula(tuple((product, -times) for product, times in self.terms))

    def __sub__(self, other: Formula) -> Formula:
        return self + -other

    def __mul__(self, other: Formula) -> Formula:
        if other == ONE:
            return self
        return Formula.of((a + b, m * n) for a, m in self.terms for b, n in other.terms)

    def __floordiv__(self, divisor: Formula) -> Formula:
        if divisor.number == 0:
            raise ZeroDivisionError
        if divisor.terms[0][1] < 0:
            return -self // -divisor
        if divisor.number is not None:
            return _floor_by_number(self, divisor.number)
        whole = self.divided(divisor)
        if whole is not None:
            return whole
        dividend, divisor = cancelled(self, divisor)
        return dividend // divisor if divisor.number else _applied("floor", dividend, divisor)

    def __mod__(self, divisor: Formula) -> Formula:
        rest = self - self // divisor * divisor
        return rest if rest.number is not None else _applied("Mod", self, divisor)

    @property
    def constant(self) -> int:
        return next((times for product, times in self.terms if not product), 0)

    @property
    def number(self) -> int | None:
        return None if any(product for product, _ in self.terms) else self.constant

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(factor.name for factor in self._factors() if not factor.operands))

    @property
    def is_never_negative(self) -> bool:
        """False also where that is not evident."""
        return all(times > 0 and all(map(_is_never_negative, product)) for product, times in self.terms)

    @property
    def never_falls(self) -> bool:
        """Whether it evidently never gets smaller as a name grows."""
        return all(
            times > 0
            and all(map(_never_falls, product))
            and (len(product) == 1 or all(map(_is_never_negative, product)))
            for product, times in self.terms
            if product
        )

    def divided(self, divisor: Formula) -> Formula | None:
        """The quotient, if the polynomials leave no remainder."""
        quotient = ZERO
        rest = self
        leading, scale = divisor.terms[0]
        for _ in range(_MOST_TERMS):
            if not rest.terms:
                return quotient
            product, times = rest.terms[0]
            if times % scale or Counter(leading) - Counter(product):
                return None
            step = Formula.of([(tuple((Counter(product) - Counter(leading)).elements()), times // scale)])
            quotient += step
            rest -= step * divisor
        return None

    def replaced(self, values: Mapping[str, Formula]) -> Formula:
        total = ZERO
        for product, times in self.terms:
            total += math.prod((_replaced(factor, values) for factor in product), start=number(times))
        return total

    def _factors(self) -> Iterator[Factor]:
        for product, _ in self.terms:
            for factor in product:
                yield factor
                for operand in factor.operands:
                    yield from operand._factors()


def number(value: int) -> Formula:
    return Formula((((), value),) if value else ())


def named(name: str) -> Formula:
    return _applied(name)


ZERO = number(0)
ONE = number(1)


def extreme(function: str, operands: Iterable[Formula]) -> Formula:
    """`Min` or `Max`, without the operands that can never decide it."""
    flat: set[Formula] = set()
    for operand in operands:
        factor = lone_factor(operand)
        flat.update(factor.operands if factor and factor.name == function and factor.operands else [operand])

    def loses(operand: Formula, rival: Formula) -> bool:
        margin = rival - operand if function == "Max" else operand - rival
        return operand != rival and margin.is_never_negative

    kept = sorted(operand for operand in flat if not any(loses(operand, rival) for rival in flat))
    return kept[0] if len(kept) == 1 else _applied(function, *kept)


def lone_factor(formula: Formula) -> Factor | None:
    match formula.terms:
        case [((factor,), 1)]:
            return factor
    return None


def common_part(*formulas: Formula) -> Formula:
    """The greatest single term that divides them all."""
    terms = [term for formula in formulas for term in formula.terms]
    shared = Counter(terms[0][0])
    for product, _ in terms:
        shared &= Counter(product)
    return Formula.of([(tuple(shared.elements()), math.gcd(*(times for _, times in terms)))])


def cancelled(dividend: Formula, divisor: Formula) -> tuple[Formula, Formula]:
    """A fraction, without what its two parts evidently share."""
    if divisor == ONE:
        return dividend, divisor
    for part in (divisor.divided(common_part(divisor)) or ONE, common_part(dividend, divisor)):
        above = dividend.divided(part)
        below = divisor.divided(part)
        if above is not None and below is not None:
            dividend, divisor = above, below
    return dividend, divisor


def _applied(name: str, *operands: Formula) -> Formula:
    return Formula((((Factor(name, operands),), 1),))


def _floor_by_number(dividend: Formula, divisor: int) -> Formula:
    """Whatever the divisor goes into is moved out of the quotient, and so is most of the constant."""
    whole = Formula.of((p, times // divisor) for p, times in dividend.terms if not (p and times % divisor))
    rest = dividend - whole * number(divisor)
    if rest.number is not None:
        return whole
    shared = math.gcd(divisor, *(times for product, times in rest.terms if product))
    rest = Formula.of((product, times // shared) for product, times in rest.terms)
    divisor //= shared
    for term in rest.terms:
        inner = lone_factor(Formula((term,)))
        if inner and inner.name == "floor" and inner.operands and (step := inner.operands[1].number):
            # floor((floor(a/b) + r)/c) is floor((a + b*r)/(b*c)), which is how strides multiply.
            others = rest - Formula((term,))
            return whole + _floor_by_number(inner.operands[0] + others * number(step), step * divisor)
    return whole + _applied("floor", rest, number(divisor))


def _is_never_negative(factor: Factor) -> bool:
    holds = any if factor.name == "Max" and factor.operands else all
    return holds(operand.is_never_negative for operand in factor.operands)


def _never_falls(factor: Factor) -> bool:
    if factor.operands and factor.name in ("floor", "Mod"):
        return factor.name == "floor" and factor.operands[0].never_falls and bool(factor.operands[1].number)
    return all(operand.never_falls for operand in factor.operands)


def _replaced(factor: Factor, values: Mapping[str, Formula]) -> Formula:
    if not factor.operands:
        return values.get(factor.name, named(factor.name))
    operands = [operand.replaced(values) for operand in factor.operands]
    if factor.name == "floor":
        return operands[0] // operands[1]
    return operands[0] % operands[1] if factor.name == "Mod" else extreme(factor.name, operands)
