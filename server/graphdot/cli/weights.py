"""`graphdot weights`."""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence

from graphdot.analysis.tensors import wording
from graphdot.analysis.tensors.histogram import Histogram, histogram
from graphdot.analysis.tensors.report import histogram_json, weight_json
from graphdot.analysis.tensors.statistics import Statistics
from graphdot.analysis.tensors.stored import stored_named
from graphdot.analysis.tensors.survey import Surveyed, measure, survey
from graphdot.cli.loading import for_each_file
from graphdot.cli.terminal import coloured, progress, report_note
from graphdot.reading.read import read_path
from graphdot.text.wording import cut_middle

_LISTED = 20
_LONGEST_NAME = 60
_BAR_WIDTH = 50
_HEADINGS = ("Name", "Type", "Size", "Min", "Max", "Zeros", "Notes")
_NUMBER_COLUMNS = range(2, 6)
_NOTHING = Statistics()


def _magnitude(found: Statistics) -> float:
    return max(abs(found.min or 0), abs(found.max or 0))


_ORDERS: dict[str, Callable[[Surveyed], float | str]] = {
    "size": lambda each: -(each.stored.bytes or 0),
    "range": lambda each: -_magnitude(each.statistics or _NOTHING),
    "zeros": lambda each: -(each.statistics or _NOTHING).zeros / (each.stored.tensor.type.size or 1),
    "name": lambda each: each.stored.name,
    "file": lambda each: 0,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print each file's weights as one object")
    parser.add_argument("--sort", choices=_ORDERS, help="by default size for the table, and file for JSON")
    parser.add_argument(
        "--all", action="store_true", help=f"list more than the first {_LISTED} and the faulty"
    )
    parser.add_argument("--histogram", metavar="NAME", help="read only this weight, and add its histogram")


def run(arguments: argparse.Namespace) -> int:
    def list_weights(path: str) -> int:
        surveyed = _survey(path)
        surveyed.sort(key=_ORDERS[arguments.sort or ("file" if arguments.json else "size")])
        for reason in dict.fromkeys(each.unreadable for each in surveyed if each.unreadable):
            report_note(path, f"not every weight was read: {reason}")
        if arguments.json:
            print(json.dumps({"path": path, "weights": [weight_json(each) for each in surveyed]}))
        else:
            print(f"{coloured(path, 'bold')}: {'; '.join(wording.summary(surveyed))}")
            _print_weights(surveyed, len(surveyed) if arguments.all else _LISTED)
        return 0

    def show_weight(path: str) -> int:
        with progress(f"Reading {arguments.histogram}"):
            one = measure(stored_named(read_path(path).graphs, arguments.histogram))
            if arguments.json:
                weight = {**weight_json(one), "histogram": histogram_json(one)}
                lines = [json.dumps({"path": path, "weights": [weight]})]
            else:
                lines = [*_table([one]), *_bars(histogram(one.stored, one.statistics))]
        print("\n".join(lines))
        return 0

    return for_each_file(arguments, show_weight if arguments.histogram else list_weights)


def _survey(path: str) -> list[Surveyed]:
    share = 0.0

    def note(done: int, total: int) -> None:
        nonlocal share
        share = done / (total or 1)

    with progress(lambda: f"Reading the weights of {path}: {share:.0%}"):
        return survey(read_path(path), progress=note)


def _print_weights(surveyed: Sequence[Surveyed], limit: int) -> None:
    listed = [*surveyed[:limit], *filter(wording.is_alarming, surveyed[limit:])]
    if listed:
        print("\n".join(_table(listed)))
    if left_out := len(surveyed) - len(listed):
        print(f"  … and {left_out:,} more; --all lists them")


def _table(surveyed: Sequence[Surveyed]) -> Iterator[str]:
    rows = [list(_HEADINGS)]
    for each in surveyed:
        name, *rest = map(str, wording.cells(each).values())
        rows.append([cut_middle(name, _LONGEST_NAME), *rest])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, is_bad in zip(rows, [False, *(bool(each.fault) for each in surveyed)], strict=True):
        padded = [
            cell.rjust(widths[n]) if n in _NUMBER_COLUMNS else cell.ljust(widths[n])
            for n, cell in enumerate(row)
        ]
        line = f"  {'  '.join(padded)}".rstrip()
        yield coloured(line, "error") if is_bad else line


def _bars(found: Histogram | None) -> Iterator[str]:
    if found is None:
        return
    tallest = max(found.counts)
    for edge, count in zip(found.edges, found.counts, strict=False):
        # Rounded up, so that a lone outlier shows.
        bar = "█" * -(-count * _BAR_WIDTH // tallest)
        yield f"  {wording.format_number(edge):>11}  {bar:{_BAR_WIDTH}}  {count:,}"
