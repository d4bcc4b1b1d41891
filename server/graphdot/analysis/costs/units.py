"""Large numbers in three digits and a unit."""

from collections.abc import Iterable


def format_count(count: float) -> str:
    """`25.6 M`."""
    return _scaled(count, 1000, ("", " K", " M", " G", " T"))


def format_bytes(count: int | None) -> str:
    return "" if count is None else _scaled(count, 1024, (" B", " KiB", " MiB", " GiB", " TiB"))


def _scaled(count: float, base: int, units: Iterable[str]) -> str:
    *smaller, largest = units
    for unit in smaller:
        if count < 999.5:
            return f"{count:.3g}{unit}"
        count /= base
    return f"{count:.3g}{largest}" if count < 999.5 else f"{count:,.0f}{largest}"
