"""Simplified and readable sizes keep their value."""

import math
import random
from fractions import Fraction

import pytest

from graphdot.ir.size_text import readable, simplified
from graphdot.ir.types import format_shape

FUNCTIONS = {"floor": math.floor, "ceil": math.ceil, "Min": min, "Max": max, "Mod": lambda a, b: a % b}


def value(size, **names):
    exact = {name: Fraction(n) for name, n in names.items()}
    return eval(str(size), {name: lambda *a, f=f: Fraction(f(*a)) for name, f in FUNCTIONS.items()}, exact)


@pytest.mark.parametrize(
    ("size", "text"),
    [
        ("floor(floor(floor(floor(floor(h/2 + 1/2)/2 + 1/2)/2 + 1/2)/2 + 1/2)/2 + 1/2)", "ceil(h/32)"),
        ("(((h - 1)//32)) + 1", "ceil(h/32)"),
        ("floor(floor(h/2)/16)", "h//32"),
        ("floor(floor(n/2 - 1/2)/2 - 1/2)", "(n-3)//4"),
        ("floor(32*batch*(length + past)/(8*length + 8*past))", "4*batch"),
        ("past + seq", "past+seq"),
        ("batch*past + batch*seq", "batch*(past+seq)"),
        ("n**2 + n*(n - 1) + n", "2*n**2"),
        ("Min(512, seq)", "min(512,seq)"),
        ("2*floor(h/2)", "2*(h//2)"),
        ("(h - 2)*(w - 2)", "(h-2)*(w-2)"),
        ("h/2", "h/2"),
        ("seq-len", "seq-len"),
        ("batch size", "batch size"),
        ("n/0", "n/0"),
        ("9**9**9**9", "9**9**9**9"),
        ("open(n)", "open(n)"),
    ],
)
def test_a_size_reads_as_a_person_writes_it(size, text):
    assert readable(size) == text


def test_only_a_sum_is_bracketed_in_a_shape():
    assert format_shape(("past + seq", "floor((n + 2)/4)", None)) == "(past+seq)×(n+2)//4×?"


def formula(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "a", str(rng.randint(1, 9))])
    x, y, k = formula(rng, depth - 1), formula(rng, rng.randrange(depth)), rng.randint(1, 8)
    return rng.choice(
        [
            f"({x} + {y})",
            f"({x} - {y})",
            f"({x} * {y})",
            f"(-{x})",
            f"(({x} + {rng.randint(-9, 9)})//{k})",
            f"floor(({x} - {y})/{k})",
            f"ceil(({x} + 0*a)/{k})",
            f"({x}//{y})",
            f"({x}*{y}//({k}*{y}))",
            f"Mod({x}, {k})",
            f"Min({x}, {y})",
            f"Max({x}, {y})",
        ]
    )


def test_every_form_has_the_same_value():
    rng = random.Random(1)
    compared = 0
    for _ in range(300):
        size = formula(rng, rng.randint(1, 4))
        for _ in range(6):
            names = {"a": rng.randint(0, 70), "b": rng.randint(0, 5)}
            try:
                expected = value(size, **names)
            except ZeroDivisionError:
                continue
            compared += 1
            assert value(simplified(size), **names) == expected, size
            assert value(readable(size), **names) == expected, size
    assert compared > 1500
