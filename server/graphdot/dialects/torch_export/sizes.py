"""Symbolic sizes, which an archive has as SymPy's own text. That text is parsed and never evaluated."""

import ast
import functools
from fractions import Fraction
from typing import NamedTuple

from graphdot.ir.size_text import parse, readable, written
from graphdot.ir.types import Dim

_INFIX = {
    "Add": "+",
    "Mul": "*",
    **dict.fromkeys(("FloorDiv", "CleanDiv"), "//"),
    **dict.fromkeys(("Mod", "PythonMod"), "%"),
    **dict.fromkeys(("Rational", "IntTrueDiv", "FloatTrueDiv", "TrueDiv"), "/"),
}
# Sizes are not negative, so truncating one is its floor.
_FUNCTIONS = {
    **dict.fromkeys(("floor", "FloorToInt", "TruncToInt"), "floor"),
    **dict.fromkeys(("ceiling", "CeilToInt"), "ceil"),
    **dict.fromkeys(("Integer", "ToFloat", "Identity"), ""),
    "Min": "Min",
    "Max": "Max",
}
_POWERS = ("Pow", "PowByNatural")
_LONGEST = 500


class SizeRange(NamedTuple):
    """The values of a size for which the program holds. None is no bound."""

    size: str
    least: int | None
    most: int | None

    def describe(self) -> str:
        name = readable(self.size)
        if self.most is None:
            return name if self.least is None else f"{name} ≥ {self.least}"
        return f"{name} ≤ {self.most}" if self.least is None else f"{self.least} ≤ {name} ≤ {self.most}"

    def admits(self, value: int) -> bool:
        """Torch records 2 as the least of every free size, and runs the program on 0 and 1 all the same."""
        is_too_small = self.least is not None and self.least > 2 and value < self.least
        return not is_too_small and (self.most is None or value <= self.most)


@functools.lru_cache(maxsize=4096)
def size_of(expression: str) -> Dim:
    """None for what is no whole-number arithmetic."""
    try:
        text = _arithmetic(ast.parse(expression, mode="eval").body)
        formula = parse(f"({text})") if len(text) <= _LONGEST and text.isascii() else None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        return None
    return None if formula is None else written(formula)


def _arithmetic(node: ast.expr) -> str:
    match node:
        case ast.Call(func=ast.Name(id="Symbol"), args=[ast.Constant(value=str(name))]) if (
            name.isidentifier()
        ):
            return name
        case ast.Call(func=ast.Name(id="Float"), args=[ast.Constant(value=str(digits))]):
            return f"({Fraction(repr(float(digits)))})"
        case ast.Call(func=ast.Name(id=function), args=[base, power]) if function in _POWERS:
            exponent = int(_arithmetic(power).strip("()"))
            return f"({'1/' * (exponent < 0)}{_arithmetic(base)}**{abs(exponent)})"
        case ast.Call(func=ast.Name(id=function), args=operands) if function in _INFIX:
            return f"({_INFIX[function].join(map(_arithmetic, operands))})"
        case ast.Call(func=ast.Name(id=function), args=operands) if function in _FUNCTIONS:
            return f"{_FUNCTIONS[function]}({','.join(map(_arithmetic, operands))})"
        case ast.Name() | ast.BinOp() | ast.UnaryOp() | ast.Constant(value=int()):
            # The keys of the ranges, and all sizes of early versions, are plain Python.
            return f"({ast.unparse(node)})"
    raise ValueError
