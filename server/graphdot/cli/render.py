"""`graphdot render`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from graphdot.cli.loading import Loader, add_reading_arguments
from graphdot.cli.terminal import progress, report_note
from graphdot.drawing.facts import needs_inference
from graphdot.drawing.layout import warm_up
from graphdot.drawing.options import OPTIONS, RenderOptions, flag
from graphdot.drawing.picture import FORMATS, draw, format_for
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.shapes.pins import Pins

_NUMBERS = {"integer": int, "number": float}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a model, or a SavedModel folder")
    parser.add_argument("-o", "--output", metavar="OUT", help="where to write; standard output by default")
    parser.add_argument("--format", choices=FORMATS, help="by default that of OUT's extension, else svg")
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
        # One flag gives one item, so the singular reads better.
        singular = [flag(name).removesuffix("s")] if option.type == "map" else []
        groups[option.styles].add_argument(flag(name), *singular, **settings)


def run(arguments: argparse.Namespace) -> int:
    options = RenderOptions.from_flags({flag(name): _value(arguments, name) for name in OPTIONS})
    output = None if arguments.output == "-" else arguments.output
    format = arguments.format or format_for(output or "")
    if format != "dot":
        warm_up()
    pins = Pins.parse(options.input_shapes, options.dims)
    facts = Loader(arguments, infer=needs_inference(options), pins=pins).load(arguments.file)
    if output and facts.model.path and Path(output).exists() and facts.model.path.samefile(output):
        raise InvalidOption("the picture would replace the model; choose another name for it")
    with progress(f"Drawing {arguments.file}"):
        drawing = draw(facts, options, format)
    content = drawing.content.encode() if isinstance(drawing.content, str) else drawing.content
    for note in drawing.notes:
        if note not in facts.notes:
            report_note(arguments.file, note)
    if output is None:
        sys.stdout.buffer.write(content)
        return 0
    try:
        Path(output).write_bytes(content)
    except OSError as error:
        raise GraphDotError(f"cannot write {output}: {error.strerror}") from None
    return 0


def _value(arguments: argparse.Namespace, name: str) -> Any:
    given = getattr(arguments, name)
    if OPTIONS[name].type != "map" or given is None:
        return given
    pairs = {}
    for item in given:
        key, _, value = item.rpartition("=")
        if not key:
            raise InvalidOption(f"bad value {item!r} for {flag(name)}: expected NAME=VALUE")
        pairs[key] = int(value) if name == "dims" and value.isdecimal() else value
    return pairs
