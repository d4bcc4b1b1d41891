"""`graphdot diff`."""

import argparse
import json
from pathlib import Path

from graphdot.analysis.diff.compare import Comparison, compare
from graphdot.analysis.diff.listing import diff_json, diff_lines
from graphdot.cli.terminal import FAILED, FOUND, coloured, progress, report_failure, report_note
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.options import OPTIONS, RenderOptions
from graphdot.drawing.picture import FORMATS, format_for
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.formats.read import read_path

_COLOURS = {"added": "added", "removed": "removed", "changed": "warning", "renamed": "info"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a model, or a SavedModel folder")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("--json", action="store_true", help="print the differences as one object")
    parser.add_argument("-o", "--output", metavar="PICTURE", help="also draw both models as one picture")
    parser.add_argument("--format", choices=FORMATS, help="by default that of PICTURE's extension, else svg")
    for name in ("theme", "rankdir"):
        parser.add_argument(f"--{name}", choices=OPTIONS[name].choices, help=OPTIONS[name].description)
    parser.add_argument("--collapse", choices=("auto", "none"), help="none draws unchanged nodes too")


def run(arguments: argparse.Namespace) -> int:
    models = []
    for path in (arguments.old, arguments.new):
        try:
            with progress(f"Reading {path}"):
                models.append(read_path(path))
        except GraphDotError as error:
            report_failure(path, error)
            if arguments.json:
                print(json.dumps({"path": path, "error": str(error)}))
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
    output = Path(arguments.output)
    for model in (comparison.old, comparison.new):
        if model.path and output.exists() and output.samefile(model.path):
            raise InvalidOption(f"{output} is one of the models; choose another name for the picture")
    options = RenderOptions.from_python(
        **{n: getattr(arguments, n) for n in ("theme", "rankdir", "collapse")}
    )
    content = draw_diff(comparison, options, arguments.format or format_for(output)).content
    output.write_bytes(content.encode() if isinstance(content, str) else content)
