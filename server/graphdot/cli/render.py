"""`graphdot render`."""

import argparse
from typing import Any

from graphdot.cli.loading import ModelLoader, add_reading_arguments, pairs
from graphdot.cli.pictures import Destination, add_picture_arguments
from graphdot.cli.terminal import progress, report_note
from graphdot.drawing.analysis import needs_inference
from graphdot.drawing.layout import warm_up
from graphdot.drawing.options import OPTIONS, RenderOptions, flag
from graphdot.drawing.picture import draw

_NUMBERS = {"integer": int, "number": float}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a model, or a SavedModel folder")
    parser.add_argument("-o", "--output", metavar="OUT", help="where to write; standard output by default")
    add_picture_arguments(parser)
    add_reading_arguments(parser)
    groups: dict[tuple[str, ...], Any] = {(): parser.add_argument_group("options for every style")}
    for name, option in OPTIONS.items():
        if option.styles not in groups:
            groups[option.styles] = parser.add_argument_group(
                f"options for --style {', '.join(option.styles)}"
            )
        settings: dict[str, Any] = {"dest": name, "help": option.description}
        if option.type == "boolean":
            settings["action"] = argparse.BooleanOptionalAction
        elif option.type in ("list", "map"):
            settings |= {"action": "append", "metavar": "KEY" if option.type == "list" else "NAME=VALUE"}
        else:
            settings |= {"type": _NUMBERS.get(option.type, str), "metavar": "|".join(option.choices) or None}
        if option.repeats:
            settings["action"] = "append"
        # One flag gives one item, so the singular reads better.
        singular = [flag(name).removesuffix("s")] if option.type == "map" else []
        groups[option.styles].add_argument(flag(name), *singular, **settings)


def run(arguments: argparse.Namespace) -> int:
    options = RenderOptions.from_flags({flag(name): _value(arguments, name) for name in OPTIONS})
    destination = Destination(arguments)
    if destination.format != "dot":
        warm_up()
    loader = ModelLoader(arguments, infer=needs_inference(options), pins=options.pins)
    model = loader.read(arguments.file)
    destination.check(model)
    analysis = loader.analyse(arguments.file, model)
    with progress(f"Drawing {arguments.file}"):
        drawing = draw(analysis, options, destination.format)
    for note in drawing.notes:
        if note not in analysis.notes:
            report_note(arguments.file, note)
    destination.write(drawing)
    return 0


def _value(arguments: argparse.Namespace, name: str) -> Any:
    given = getattr(arguments, name)
    return pairs(given, flag(name)) if OPTIONS[name].type == "map" and given else given
