"""Measured numbers, in a few digits."""


def seconds_text(seconds: float) -> str:
    for unit, scale in (("µs", 1e6), ("ms", 1e3)):
        if abs(seconds) * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:,.2f} s"


def number_text(number: float) -> str:
    """`0.1235`, `1234.5`, `12,346` or `1.235e+20`."""
    size = abs(number)
    if 1e4 <= size < 1e15:
        return f"{number:,.0f}"
    return f"{number:.{6 if 10 <= size < 1e4 else 4}g}"
