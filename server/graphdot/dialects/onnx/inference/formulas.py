"""Arithmetic on the elements of small tensors, where some are formulas in named sizes or are unknown.

A float that came from a size is followed for as long as it is computed exactly.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from graphdot.dialects.onnx.inference import dims

# A float32 holds the product of a size and such a fraction exactly.
_FINEST_FRACTION = 256


def _whole(template: str, *operands: Any) -> Any:
    sizes = list(map(dims.whole, operands))
    return None if None in sizes else dims.plain(template.format(*(f"({size})" for size in sizes)))


def _multiply(a: Any, b: Any) -> Any:
    size, factor = (b, a) if isinstance(a, float) else (a, b)
    if isinstance(factor, float) and 0 < factor < _FINEST_FRACTION:
        exact = Fraction(factor)
        is_exact = exact.denominator <= _FINEST_FRACTION
        return _whole("{}*{}/{}", size, exact.numerator, exact.denominator) if is_exact else None
    return _whole("{}*{}", a, b)


def _divide_integers(a: Any, b: Any) -> Any:
    """The kernel rounds towards zero. A dividend whose sign is not evident is taken to be a size."""
    if not dims.is_at_least(b, 1):
        return None
    return _whole("-(-{}//{})" if dims.is_at_least(0, a) else "{}//{}", a, b)


def _divide_floats(a: Any, b: Any) -> Any:
    return _whole("{}/{}", a, b) if dims.is_at_least(dims.whole(b), 1) else None


def _remainder(a: Any, b: Any) -> Any:
    """Only where `fmod` makes no difference."""
    return _whole("Mod({}, {})", a, b) if dims.is_at_least(a, 0) and dims.is_at_least(b, 1) else None


def _extreme(function: str, *operands: Any) -> Any:
    sizes = list(map(dims.whole, operands))
    return None if None in sizes else dims.extreme(function, *sizes)


def _rounded(template: str, a: Any) -> Any:
    return dims.plain(template.format(a)) if isinstance(a, str) else None


def _equal(a: Any, b: Any) -> bool | None:
    if a is None or b is None:
        return None
    if a == b or not (isinstance(a, str) or isinstance(b, str)):
        return bool(a == b)
    # Exporters compare sizes with -1 before an Expand. A sum of names is a size, and so not negative.
    symbol, other = (a, b) if isinstance(a, str) else (b, a)
    if isinstance(other, int) and other < 0 and ("-" not in symbol or dims.is_at_least(symbol, 0)):
        return False
    return None


def _at_least(a: Any, b: Any, margin: int = 0) -> bool | None:
    """It decides which branch runs, so it must hold for an empty tensor too."""
    gap = _whole("{} - {} - {}", a, b, margin)
    if dims.is_at_least(gap, 0, smallest=0):
        return True
    return False if dims.is_at_least(-1, gap, smallest=0) else None


def _where(condition: Any, a: Any, b: Any) -> Any:
    if condition is None or isinstance(condition, str):
        return a if a == b else None
    return a if condition else b


def _not(a: Any) -> bool | None:
    return not a if isinstance(a, bool) else None


def cast(item: Any, dtype: str | None) -> Any:
    if not isinstance(item, str):
        whole = dims.whole(item)
        return whole if whole is None or dtype in dims.INTEGERS else float(whole)
    if dtype in dims.INTEGERS and dims.whole(item) is None:
        return _rounded("floor({})", item) if "-" not in item else None
    return item


_add = partial(_whole, "{} + {}")

# Each takes one element of each input.
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "Add": _add,
    "Ceil": partial(_rounded, "ceil({})"),
    "Div": _divide_integers,
    "Equal": _equal,
    "Floor": partial(_rounded, "floor({})"),
    "Greater": partial(_at_least, margin=1),
    "GreaterOrEqual": _at_least,
    "Less": lambda a, b: _at_least(b, a, 1),
    "LessOrEqual": lambda a, b: _at_least(b, a),
    "Max": partial(_extreme, "Max"),
    "Min": partial(_extreme, "Min"),
    "Mod": _remainder,
    "Mul": _multiply,
    "Neg": partial(_whole, "-{}"),
    "Not": _not,
    "Sub": partial(_whole, "{} - {}"),
    "Where": _where,
}
OF_FLOATS = ELEMENTWISE | {"Div": _divide_floats}
# Each takes all the elements of one input.
REDUCTIONS: dict[str, Callable[..., Any]] = {
    "ReduceMax": partial(_extreme, "Max"),
    "ReduceMin": partial(_extreme, "Min"),
    "ReduceProd": lambda *items: reduce(_multiply, items),
    "ReduceSum": lambda *items: reduce(_add, items),
}
