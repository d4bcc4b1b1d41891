"""A run as lines for a terminal."""

from collections.abc import Iterator, Sequence

from graphdot.analysis.runs import wording
from graphdot.analysis.runs.result import AgainstJson, RunJson
from graphdot.ir.types import format_shape
from graphdot.text.numbers import seconds_text
from graphdot.text.wording import counted, cut_middle, printable

_LISTED = 8
_LONGEST_NAME = 60

# What a line means, for its colour, and its text.
Line = tuple[str, str]


def run_lines(run: RunJson, *, in_full: bool = False) -> Iterator[Line]:
    """The findings come last, where a reader of a long list is."""
    limit = None if in_full else _LISTED
    tensors = run["tensors"]
    yield (
        "bold",
        printable(f"{run['path'] or 'The model'}: {counted(len(tensors), 'tensor')} in {run['runtime']}"),
    )
    inputs = [
        (
            name,
            f"{each['dtype']} {format_shape(tuple(each['shape']))}",
            "given" if each["given"] else "made up",
        )
        for name, each in run["inputs"].items()
    ]
    yield from _table("Inputs", inputs, limit)
    names = list(tensors) if in_full else [name for name in run["outputs"] if name in tensors]
    rows = [
        (name, wording.type_text(tensors[name]), wording.statistics_text(tensors[name])) for name in names
    ]
    yield from _table("Tensors" if in_full else "Outputs", rows, limit)
    if total := run["seconds"]:
        timed = sorted(run["nodes"].items(), key=lambda item: -item[1]["seconds"])
        rows = [
            (name, f"{n['seconds'] / total:4.0%}", wording.time_text(n)) for name, n in timed if n["seconds"]
        ]
        yield from _table(f"Time: {seconds_text(total)}", rows, limit)
    if run["against"]:
        yield from _comparison(run, run["against"], limit)
    found = list(wording.findings(run))
    for code, node, message in found:
        yield "error", f"{printable(node) + ': ' if node else ''}{message} [{code}]"
    if not found:
        agreement = f", and within {run['against']['tolerance']:g} of the other's" if run["against"] else ""
        yield "added", f"The outputs are finite{agreement}."


def _comparison(run: RunJson, against: AgainstJson, limit: int | None) -> Iterator[Line]:
    listed = against["tensors"]
    title = f"Against {against['path'] or 'the other'}: {counted(len(listed), 'tensor')} compared"
    ends = [
        (each["tensor"], wording.difference_text(each)) for each in listed if each["tensor"] in run["outputs"]
    ]
    yield from _table(printable(title), ends, limit)
    ranked = sorted((each for each in listed if each["addedError"]), key=lambda each: -each["addedError"])
    rows = [
        (each["node"], f"+{each['addedError']:.3g}", f"{each['relativeError']:.3g} so far") for each in ranked
    ]
    yield from _table("Relative error added", rows if len(listed) > len(ends) else [], limit)


def _table(title: str, rows: Sequence[Sequence[str]], limit: int | None) -> Iterator[Line]:
    if not rows:
        return
    yield "bold", title
    cells = [[cut_middle(printable(name), _LONGEST_NAME), *rest] for name, *rest in rows[:limit]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "", f"  {'  '.join(map(str.ljust, row, widths))}".rstrip()
    if len(rows) > len(cells):
        yield "", f"  … and {len(rows) - len(cells):,} more"
