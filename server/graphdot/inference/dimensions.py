"""What pinning a named dimension means for the others."""

import bisect
from collections.abc import Iterable, Mapping

from graphdot.errors import InvalidOption
from graphdot.inference.engine import Inference
from graphdot.ir.analysis import DeclaredSize
from graphdot.ir.size_algebra import Formula, number
from graphdot.ir.size_text import names_in, parse, readable

_LARGEST_SIZE = 2**62


def pinnable_names(inference: Inference) -> list[str]:
    """Beside those that the file declares."""
    return [name for size in inference.data_sizes for name in (size.name, *size.aliases)]


def check_bounds(inference: Inference, dims: Mapping[str, int]) -> None:
    for size in inference.data_sizes:
        for name in dims.keys() & {size.name, *size.aliases}:
            refusal = f"the dimension {name!r} cannot be {dims[name]}"
            if size.value is not None and size.value != dims[name]:
                raise InvalidOption(f"{refusal}: it is {size.value}")
            if size.most is not None and dims[name] > size.most:
                raise InvalidOption(f"{refusal}: it counts among {size.most} elements")


def implied_dims(
    declared: Iterable[DeclaredSize], dims: Mapping[str, int]
) -> tuple[dict[str, int], list[str]]:
    """The further pins that follow where a pinned name is declared for a formula, and notes where none do."""
    values = {name: number(size) for name, size in dims.items()}
    equations: dict[str, list[Formula]] = {}
    for size in declared:
        if dims.keys() >= set(names_in(size.stated)) and (found := parse(size.inferred)):
            equations.setdefault(size.stated, []).append(found)
    implied: dict[str, int] = {}
    notes = []
    for stated, formulas in equations.items():
        formula = parse(stated)
        wanted = dims.get(stated, formula and formula.replaced(values).number)
        # Exporters reuse a name for sizes that differ, so it is enough that one of them agrees.
        if not isinstance(wanted, int) or any(found.number == wanted for found in formulas):
            continue
        found = next((found for found in formulas if found.names), formulas[0])
        solutions = _solutions(stated, found, wanted)
        if solutions is not None and len(solutions) == 1:
            implied.setdefault(found.names[0], solutions[0])
        else:
            notes.append(
                f"{stated} is {readable(found)}, which its being {wanted} does not settle. "
                f"Pin {' and '.join(found.names)} instead."
            )
    return implied, notes


def _solutions(stated: str, formula: Formula, wanted: int) -> range | None:
    """None unless it has one name, and grows with it."""
    refusal = f"the dimension {stated!r} cannot be {wanted}: it is {readable(formula)}"
    if not formula.names:
        raise InvalidOption(refusal)
    if len(formula.names) > 1 or not formula.never_falls:
        return None

    def value(size: int) -> int:
        return formula.replaced({formula.names[0]: number(size)}).constant

    sizes = range(_LARGEST_SIZE)
    first = bisect.bisect_left(sizes, wanted, key=value)
    past = bisect.bisect_right(sizes, wanted, key=value)
    if first == past:
        nearest = [value(size) for size in (first - 1, first) if size in sizes]
        raise InvalidOption(f"{refusal}, so try {' or '.join(str(size) for size in nearest if size >= 0)}")
    return range(first, past)
