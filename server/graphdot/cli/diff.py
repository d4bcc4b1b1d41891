"""`graphdot diff`."""

import argparse
import json
from functools import partial

from graphdot.analysis.analyse import analyse
from graphdot.analysis.diff.compare import Comparison, compare
from graphdot.analysis.diff.listing import diff_lines
from graphdot.cli.loading import report_unreadable
from graphdot.cli.pictures import Destination, add_picture_arguments
from graphdot.cli.terminal import FAILED, FOUND, coloured, progress, report_note
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.options import OPTIONS, RenderOptions
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.ide.review_markdown import review_markdown
from graphdot.reading.read import read_path
from graphdot.view.diff.review import Review
from graphdot.view.diff.text import review_lines

_COLOURS = {
    "added": "added",
    "removed": "removed",
    "changed": "warning",
    "renamed": "info",
    "breaking": "error",
    "note": "info",
    "bold": "bold",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a model, or a SavedModel folder")
    parser.add_argument("new", metavar="NEW")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the differences as one object")
    form.add_argument("--markdown", action="store_true", help="print them as Markdown, for a pull request")
    form.add_argument("--all", action="store_true", help="list every op and weight that differs")
    parser.add_argument(
        "--shapes", choices=("wait", "off"), default="wait", help="infer shapes for the FLOPs, or not"
    )
    parser.add_argument("-o", "--output", metavar="PICTURE", help="also draw both models as one picture")
    add_picture_arguments(parser)
    parser.add_argument("--theme", choices=OPTIONS["theme"].choices, help="the picture's colours")
    parser.add_argument("--rankdir", choices=OPTIONS["rankdir"].choices, help="its direction of flow")
    parser.add_argument("--collapse", choices=("auto", "none"), help="none draws unchanged nodes too")
    parser.add_argument("--legend", action="store_true", help="draw the key to the colours")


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
        looks = {name: getattr(arguments, name) for name in ("theme", "rankdir", "collapse", "legend")}
        destination.write(draw_diff(comparison, RenderOptions.from_python(**looks), destination.format))
    if destination is None or destination.path:
        _list(comparison, arguments)
    for note in comparison.notes:
        report_note(arguments.new, note)
    return FOUND if comparison.differs else 0


def _destination(arguments: argparse.Namespace) -> Destination | None:
    """With a format and no file, the picture goes to standard output, in place of the list."""
    if not (arguments.output or arguments.format):
        return None
    destination = Destination(arguments)
    if destination.path is None and (arguments.json or arguments.markdown):
        flag = "--json" if arguments.json else "--markdown"
        raise InvalidOption(f"{flag} takes standard output, so the picture needs a file; name one with -o")
    return destination


def _list(comparison: Comparison, arguments: argparse.Namespace) -> None:
    review = Review(comparison, partial(analyse, infer=arguments.shapes == "wait"))
    with progress("Summing up"):
        if arguments.json:
            text = json.dumps(review.json())
        elif arguments.markdown:
            text = review_markdown(review).rstrip()
        else:
            lines = diff_lines(comparison) if arguments.all else review_lines(review)
            text = "\n".join(coloured(line, _COLOURS[status]) if status else line for status, line in lines)
    print(text)
