"""A formula in few enough characters for a box: `14.2 M·batch·seq + 9.2 K·batch·seq²`."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graphdot.analysis.costs.dimensions import Dimensions
from graphdot.analysis.costs.units import format_count
from graphdot.caching import kept_on
from graphdot.ir.count import Symbolic, count_of, factor_value, value_at
from graphdot.ir.size_algebra import Factor, Formula

_CHARACTERS = 48
# A term with less than this share of another is lost in that one's rounding.
_NEGLIGIBLE = 0.005
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

# A coefficient for each product of variables, which are sorted and repeated for their powers.
_Polynomial = dict[tuple[str, ...], float]


class _Term(NamedTuple):
    coefficient: float
    powers: Counter[str]
    # At the example sizes.
    value: float


def short_form(count: Symbolic, dimensions: Dimensions) -> str:
    """It starts with `≈` if a quotient is not rounded or a term that matters is left out."""
    return kept_on(dimensions, _writer)(count)


def _writer(dimensions: Dimensions) -> Callable[[Symbolic], str]:
    """Groups repeat, and so do their formulas."""
    return functools.cache(lambda count: _written(count, dimensions))


def _written(count: Symbolic, dimensions: Dimensions) -> str:
    examples = dimensions.rough_examples(count)
    names = {variable: dimensions.short_name(variable) for variable in examples}
    terms = [
        _Term(coefficient, Counter(product), coefficient * math.prod(examples[name] for name in product))
        for product, coefficient in _smooth(count.formula, examples).items()
        if coefficient
    ]
    is_exact = not any(factor.operands for product, _ in count.formula.terms for factor in product)
    kept = [term for term in terms if not _is_negligible(term, terms)]
    if not is_exact:
        largest = max((abs(term.value) for term in kept), default=0)
        kept = [term for term in kept if abs(term.value) >= _NEGLIGIBLE * largest]
    kept.sort(key=lambda term: (term.coefficient < 0, term.powers.total(), -term.value))
    while True:
        for write in (_sum, _factored):
            if len(text := write(kept, names)) <= _CHARACTERS or len(kept) == 1:
                return "≈ " * (not is_exact) + text
        kept.remove(min(kept, key=lambda term: abs(term.value)))
        is_exact = False


def _is_negligible(term: _Term, terms: Sequence[_Term]) -> bool:
    """Only beside a term that grows faster, and dwarfs it even where all sizes are 1."""
    return any(
        term.powers < other.powers and abs(term.coefficient) < _NEGLIGIBLE * abs(other.coefficient)
        for other in terms
    )


def _smooth(formula: Formula, examples: Mapping[str, int]) -> _Polynomial:
    """With quotients as fractions, and with the operand of `min` or `max` that holds at the examples."""
    smooth: _Polynomial = defaultdict(float)
    for product, times in formula.terms:
        expanded: _Polynomial = {(): times}
        for factor in product:
            expanded = _times(expanded, _smooth_factor(factor, examples))
        for names, coefficient in expanded.items():
            smooth[names] += coefficient
    return smooth


def _smooth_factor(factor: Factor, examples: Mapping[str, int]) -> _Polynomial:
    if not factor.operands:
        return {(factor.name,): 1}
    value = factor_value(factor, examples)
    values = [value_at(count_of(operand), examples) for operand in factor.operands]
    if factor.name in ("Min", "Max"):
        return _smooth(factor.operands[values.index(value)], examples)
    if factor.name == "floor" and values[1]:
        dividend = _smooth(factor.operands[0], examples)
        return {names: coefficient / values[1] for names, coefficient in dividend.items() if names}
    return {(): value}


def _times(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    product: _Polynomial = defaultdict(float)
    for a, m in left.items():
        for b, n in right.items():
            product[tuple(sorted(a + b))] += m * n
    return product


def _sum(terms: Sequence[_Term], names: Mapping[str, str]) -> str:
    text = ""
    for term in terms:
        factors = _factors(term.powers, names)
        size = abs(term.coefficient)
        number = [format_count(size)] if size != 1 or not factors else []
        text += (" − " if term.coefficient < 0 else " + ") + "·".join([*number, *factors])
    return text.removeprefix(" + ").strip() or "0"


def _factored(terms: Sequence[_Term], names: Mapping[str, str]) -> str:
    shared = Counter({name: min((term.powers[name] for term in terms), default=0) for name in names})
    rest = [term._replace(powers=term.powers - shared) for term in terms]
    return "·".join([*_factors(shared, names), f"({_sum(rest, names)})"])


def _factors(powers: Counter[str], names: Mapping[str, str]) -> list[str]:
    """In the order of `names`, which is that of the inputs' axes."""
    exponents = {name: str(power).translate(_SUPERSCRIPTS) for name, power in powers.items() if power > 1}
    return [short + exponents.get(name, "") for name, short in names.items() if powers[name]]
