"""`graphdot diff`."""

import argparse
import json

from graphdot.analysis.diff.compare import Comparison, compare
from graphdot.analysis.diff.listing import diff_json, diff_lines
from graphdot.cli.loading import report_unreadable
from graphdot.cli.pictures import Destination, add_format_argument
from graphdot.cli.terminal import FAILED, FOUND, coloured, progress, report_note
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.options import OPTIONS, RenderOptions
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.formats.read import read_path

_COLOURS = {"added": "added", "removed": "removed", "changed": "warning", "renamed": "info"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a model, or a SavedModel folder")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("--json", action="store_true", help="print the differences as one object")
    parser.add_argument("-o", "--output", metavar="PICTURE", help="also draw both models as one picture")
    add_format_argument(parser)
    parser.add_argument("--theme", choices=OPTIONS["theme"].choices, help="the picture's colours")
    parser.add_argument("--rankdir", choices=OPTIONS["rankdir"].choices, help="its direction of flow")
    parser.add_argument("--collapse", choices=("auto", "none"), help="none draws unchanged nodes too")


def run(arguments: argparse.Namespace) -> int:
    models = []
    for path in (arguments.old, arguments.new):
        try:
            with progress(f"Reading {path}"):
                models.append(read_path(path))
        except GraphDotError as error:
            report_unreadable(arguments, path, error)
            return FAILED
    with progress("Comparing"):
        comparison = compare(models[0], models[1])
    if arguments.output:
        _draw(comparison, arguments)
    if arguments.json:
        print(json.dumps(diff_json(comparison)))
    else:
        for status, line in diff_lines(comparison):
            print(coloured(line, _COLOURS[status]) if status else line)
    for note in comparison.notes:
        report_note(arguments.new, note)
    return FOUND if comparison.changes else 0


def _draw(comparison: Comparison, arguments: argparse.Namespace) -> None:
    destination = Destination(arguments)
    if destination.path is None:
        raise InvalidOption("the differences go to standard output, so the picture needs a file")
    destination.check(comparison.old, comparison.new)
    options = RenderOptions.from_python(
        **{n: getattr(arguments, n) for n in ("theme", "rankdir", "collapse")}
    )
    destination.write(draw_diff(comparison, options, destination.format))
