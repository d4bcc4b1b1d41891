"""Reads a size's formula from text, and writes it for programs or for people."""

import ast
import functools
import itertools
import math
import re
from collections.abc import Mapping

from graphdot.ir.size_algebra import (
    ONE,
    Factor,
    Formula,
    cancelled,
    common_part,
    extreme,
    lone_factor,
    named,
    number,
)

# A dividend and a divisor.
_Fraction = tuple[Formula, Formula]

# A hyphen alone does not make a formula: `seq-len` is a name.
_FORMULA = re.compile(r"(?=.*(?:[+*/(%]| - |^-))[\w +\-*/(),%]{1,600}", re.ASCII)
# A name in a formula, unless it is a function's such as `floor`.
_NAME = re.compile(r"\b[A-Za-z_]\w*\b(?!\()")
_HIGHEST_POWER = 8
_CACHED = 4096


def names_in(size: str) -> list[str]:
    """The dimensions that a size mentions. One that is no formula is itself a name."""
    return list(dict.fromkeys(_NAME.findall(size))) if _FORMULA.fullmatch(size) else [size]


def with_names(size: str, new: Mapping[str, str]) -> str:
    if size in new or not _FORMULA.fullmatch(size):
        return new.get(size, size)
    return _NAME.sub(lambda name: new.get(name[0], name[0]), size)


def parse(size: int | str) -> Formula | None:
    """None for a text that is not arithmetic, or whose value need not be a whole number."""
    if isinstance(size, int):
        return number(size)
    if not _FORMULA.fullmatch(size):
        return named(size)
    fraction = _parse(size)
    return fraction[0] if fraction and fraction[1] == ONE else None


def written(formula: Formula) -> int | str:
    """As inference gives a size: a number, or Python with `floor`, `Min`, `Max` and `Mod`."""
    return _sum(formula, for_people=False) if formula.number is None else formula.number


@functools.lru_cache(_CACHED)
def simplified(size: str) -> int | str:
    formula = parse(size)
    return size if formula is None else written(formula)


@functools.lru_cache(_CACHED)
def readable(size: str | Formula) -> str:
    """As a person would write it: `ceil(h/32)`, `past+seq`, `(n-3)//2`."""
    if isinstance(size, Formula):
        return _sum(size, for_people=True)
    fraction = _parse(size) if _FORMULA.fullmatch(size) else None
    if fraction is None:
        return size
    dividend, divisor = fraction
    text = _sum(dividend, for_people=True) if divisor == ONE else _quotient(*fraction, "/", for_people=True)
    # A product of sums is longer when it is multiplied out.
    own = re.sub(r"\bM(?=(?:in|ax)\()", "m", size.replace(" ", ""))
    return own if len(own) < len(text) and "floor" not in own else text


def is_sum(text: str) -> bool:
    """Whether it has a plus or a minus outside all brackets."""
    return any(sign in _outside_brackets(text) for sign in "+-")


@functools.lru_cache(_CACHED)
def _parse(size: str) -> _Fraction | None:
    try:
        return _read(ast.parse(size.strip(), mode="eval").body)
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError):
        return None


def _read(node: ast.expr) -> _Fraction:
    match node:
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            return number(value), ONE
        case ast.Name(id=name):
            return named(name), ONE
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            dividend, divisor = _read(operand)
            return -dividend, divisor
        case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=int(power))) if power <= _HIGHEST_POWER:
            dividend, divisor = _read(node.left)
            if dividend.number is None:
                return math.prod([dividend] * power, start=ONE), math.prod([divisor] * power, start=ONE)
        case ast.BinOp(left=left, op=operator, right=right):
            dividend, divisor = _combined(_read(left), operator, _read(right))
            if not divisor.terms:
                raise ZeroDivisionError
            return cancelled(dividend, divisor)
        case ast.Call(func=ast.Name(id=function), args=operands, keywords=[]):
            return _called(function.lower(), [_read(operand) for operand in operands]), ONE
    raise ValueError


def _combined(left: _Fraction, operator: ast.operator, right: _Fraction) -> _Fraction:
    (a, b), (c, d) = left, right
    match operator:
        case ast.Add():
            return a * d + c * b, b * d
        case ast.Sub():
            return a * d - c * b, b * d
        case ast.Mult():
            return a * c, b * d
        case ast.Div():
            return a * d, b * c
        case ast.FloorDiv():
            return (a * d) // (b * c), ONE
        case ast.Mod() if b == d == ONE:
            return a % c, ONE
    raise ValueError


def _called(function: str, operands: list[_Fraction]) -> Formula:
    are_whole = all(divisor == ONE for _, divisor in operands)
    match function, operands:
        case "floor", [(dividend, divisor)]:
            return dividend // divisor
        case "ceil" | "ceiling", [(dividend, divisor)]:
            if divisor.number and divisor.number > 0:
                return (dividend + divisor - ONE) // divisor
            return -(-dividend // divisor)
        case "mod", [(dividend, _), (divisor, _)] if are_whole:
            return dividend % divisor
        case "min" | "max", [_, *_] if are_whole:
            return extreme(function.title(), (operand for operand, _ in operands))
    raise ValueError


def _sum(formula: Formula, *, for_people: bool) -> str:
    if for_people and (shorter := _as_one_quotient(formula) or _as_product(formula)):
        return shorter
    space = "" if for_people else " "
    text = ""
    for product, times in sorted(formula.terms, key=lambda term: term[1] < 0):
        parts = [str(abs(times))] if abs(times) != 1 or not product else []
        stands_alone = len(product) == 1 and not parts and (times > 0 or bool(text))
        for factor, alike in itertools.groupby(product):
            part = _factor(factor, for_people=for_people)
            part = part if stands_alone else _bracketed(part)
            power = len(list(alike))
            parts.append(part if power == 1 else f"{part}**{power}")
        sign = "+" if times > 0 else "-"
        # The library's parser would take `-n**2` for the square of `-n`.
        first = "" if times > 0 else "-1*" if "**" in parts[0] else "-"
        text += (f"{space}{sign}{space}" if text else first) + "*".join(parts)
    return text or "0"


def _as_one_quotient(formula: Formula) -> str:
    """`(n-1)//2` says more than `ceil(n/2)-1`."""
    constant = number(formula.constant)
    factor = lone_factor(formula - constant)
    if formula.constant < 0 and factor and factor.name == "floor" and factor.operands:
        dividend, divisor = factor.operands
        if dividend.constant:
            return _quotient(dividend + constant * divisor, divisor, "//", for_people=True)
    return ""


def _as_product(formula: Formula) -> str:
    if len(formula.terms) < 2:
        return ""
    shared = common_part(formula)
    rest = formula.divided(shared)
    if rest is None or shared.number is not None:
        return ""
    first = _sum(shared, for_people=True)
    return f"{_bracketed(first) if lone_factor(shared) else first}*({_sum(rest, for_people=True)})"


def _factor(factor: Factor, *, for_people: bool) -> str:
    if not factor.operands:
        return factor.name
    if factor.name == "floor":
        dividend, divisor = factor.operands
        if not for_people:
            return f"floor({_quotient(dividend, divisor, '/', for_people=False)})"
        if divisor.number == dividend.constant + 1:
            return f"ceil({_quotient(dividend - number(dividend.constant), divisor, '/', for_people=True)})"
        return _quotient(dividend, divisor, "//", for_people=True)
    operands = [_sum(operand, for_people=for_people) for operand in factor.operands]
    if not for_people:
        return f"{factor.name}({', '.join(operands)})"
    if factor.name == "Mod":
        return _quotient(factor.operands[0], factor.operands[1], "%", for_people=True)
    return f"{factor.name.lower()}({','.join(operands)})"


def _quotient(dividend: Formula, divisor: Formula, operator: str, *, for_people: bool) -> str:
    above = _sum(dividend, for_people=for_people)
    below = _bracketed(_sum(divisor, for_people=for_people))
    return f"({above}){operator}{below}" if is_sum(above) else f"{above}{operator}{below}"


def _bracketed(text: str) -> str:
    return f"({text})" if re.search(r"[-+*/%]", _outside_brackets(text)) else text


def _outside_brackets(text: str) -> str:
    depths = itertools.accumulate((character == "(") - (character == ")") for character in text)
    return "".join(character for character, depth in zip(text, depths, strict=True) if depth <= 0)
