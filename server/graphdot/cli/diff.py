"""`graphdot diff`."""

import argparse
import json

from graphdot.analysis.diff.compare import Comparison, compare
from graphdot.analysis.diff.listing import diff_json, diff_lines
from graphdot.cli.loading import report_unreadable
from graphdot.cli.pictures import Destination, add_picture_arguments
from graphdot.cli.terminal import FAILED, FOUND, coloured, progress, report_note
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.options import OPTIONS, RenderOptions
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.reading.read import read_path

_COLOURS = {"added": "added", "removed": "removed", "changed": "warning", "renamed": "info"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a model, or a SavedModel folder")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("--json", action="store_true", help="print the differences as one object")
    parser.add_argument("-o", "--output", metavar="PICTURE", help="also draw both models as one picture")
    add_picture_arguments(parser)
    parser.add_argument("--theme", choices=OPTIONS["theme"].choices, help="the picture's colours")
    parser.add_argument("--rankdir", choices=OPTIONS["rankdir"].choices, help="its direction of flow")
    parser.add_argument("--collapse", choices=("auto", "none"), help="none draws unchanged nodes too")


def run(arguments: argparse.Namespace) -> int:
    destination = _destination(arguments)
    models = []
    for path in (arguments.old, arguments.new):
        try:
            with progress(f"Reading {path}"):
                models.append(read_path(path))
        except GraphDotError as error:
            report_unreadable(arguments, path, error)
            return FAILED
    if destination:
        destination.check(*models)
    with progress("Comparing"):
        comparison = compare(models[0], models[1])
    if destination:
        looks = {name: getattr(arguments, name) for name in ("theme", "rankdir", "collapse")}
        destination.write(draw_diff(comparison, RenderOptions.from_python(**looks), destination.format))
    if destination is None or destination.path:
        _list(comparison, as_json=arguments.json)
    for note in comparison.notes:
        report_note(arguments.new, note)
    return FOUND if comparison.differs else 0


def _destination(arguments: argparse.Namespace) -> Destination | None:
    """With a format and no file, the picture goes to standard output, in place of the list."""
    if not (arguments.output or arguments.format):
        return None
    destination = Destination(arguments)
    if destination.path is None and arguments.json:
        raise InvalidOption("--json takes standard output, so the picture needs a file; name one with -o")
    return destination


def _list(comparison: Comparison, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(diff_json(comparison)))
        return
    for status, line in diff_lines(comparison):
        print(coloured(line, _COLOURS[status]) if status else line)
