"""`graphdot edit`."""

import argparse
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from graphdot.analysis.edit.run import edit_model
from graphdot.analysis.edit.steps import KINDS, read_steps
from graphdot.cli import loading
from graphdot.cli.terminal import FAILED, progress
from graphdot.cli.written import print_written
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.inference.pins import NO_PINS
from graphdot.text.wording import first_few


class _Edit(argparse.Action):
    """Gathers all kinds of edit in one list, since their order counts."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None
    ) -> None:
        namespace.edits = [*namespace.edits, (self.const, *values)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Else argparse would take the shape -1,3 for a flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.add_argument("file", metavar="FILE", help="a model, or a SavedModel folder")
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="the model to write; it may be FILE"
    )
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    parser.add_argument("--json", action="store_true", help="print what was written as JSON")
    edits = parser.add_argument_group("edits", "They apply in the order given: all of them, or none.")
    for kind, (operands, summary) in KINDS.items():
        edits.add_argument(
            f"--{kind}",
            action=_Edit,
            dest="edits",
            const=kind,
            default=[],
            nargs=len(operands),
            metavar=operands,
            help=summary,
        )
    loading.add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    target = Path(arguments.output)
    try:
        if not arguments.edits:
            raise InvalidOption(f"give at least one edit: {', '.join(f'--{kind}' for kind in KINDS)}")
        steps = read_steps(list(map(_with_json_value, arguments.edits)))
        loader = loading.ModelLoader(arguments, infer=True, pins=NO_PINS)
        model = loader.read(arguments.file)
        with progress(f"Writing {target}"):
            written = edit_model(model, steps, target, force=arguments.force, inferrer=loader.inferrer)
    except GraphDotError as error:
        loading.report_unreadable(arguments, arguments.file, error)
        return FAILED
    if arguments.json:
        print(json.dumps({**asdict(written), "path": arguments.output}))
        return 0
    print_written(target, written, first_few)
    return 0


def _with_json_value(edit: Sequence[str]) -> Sequence[object]:
    if edit[0] != "set-attr":
        return edit
    try:
        return (*edit[:-1], json.loads(edit[-1]))
    except (ValueError, RecursionError):
        raise InvalidOption(
            f"--set-attr takes JSON, and {edit[-1][:80]!r} is none; a string needs quotes, as in '\"SAME\"'"
        ) from None
