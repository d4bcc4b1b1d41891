"""`graphdot source`."""

import argparse
import json
from itertools import groupby
from pathlib import Path

from graphdot.analysis.costs.cost import cost_json
from graphdot.analysis.costs.wording import flops_text, parameters_text
from graphdot.analysis.report import frame_json
from graphdot.cli import loading
from graphdot.cli.terminal import FAILED, FOUND, coloured, report_note
from graphdot.errors import GraphDotError, NodeNotFound
from graphdot.ir.graph import Model
from graphdot.ir.members import Node
from graphdot.source.finder import search_places
from graphdot.source.locator import Location, Locator
from graphdot.source.report import SourceLine, source_lines
from graphdot.source.wording import NO_SOURCE, state_text
from graphdot.text.wording import counted, printable

_NOTHING_RECORDED = FOUND


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--node", metavar="NAME", help="list the calls that made this node, innermost first")
    parser.add_argument(
        "--root", action="append", default=[], metavar="FOLDER", help="look here, not in the current folder"
    )
    parser.add_argument(
        "--map", action="append", default=[], metavar="PREFIX=FOLDER", help="where recorded paths are now"
    )
    parser.add_argument("--json", action="store_true", help="print one object")
    loading.add_shape_arguments(parser)
    loading.add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    path = arguments.file
    loader = loading.ModelLoader.of(arguments)
    locator = Locator(search_places(arguments.root, loading.pairs(arguments.map, "--map")))
    try:
        model = loader.read(path)
        if arguments.node is None:
            count = _print_lines(arguments, source_lines(loader.analyse(path, model), locator))
        else:
            frames = _node(model, arguments.node).source
            count = _print_frames(arguments, [locator.locate(model, f, anywhere=True) for f in frames])
    except GraphDotError as error:
        loading.report_unreadable(arguments, path, error)
        return FAILED
    if not count:
        report_note(path, NO_SOURCE if arguments.node is None else "no source is recorded for this node")
    return 0 if count else _NOTHING_RECORDED


def _node(model: Model, name: str) -> Node:
    """Of whichever graph has it. If none does, the error is the main graph's."""
    for graph in model.graphs:
        try:
            return graph.node(name)
        except NodeNotFound:
            continue
    return model.main.node(name)


def _print_frames(arguments: argparse.Namespace, locations: list[Location]) -> int:
    if arguments.json:
        print(json.dumps({"path": arguments.file, "source": list(map(_place_json, locations))}))
        return len(locations)
    for location in locations:
        frame, remark = location.frame, state_text(location)
        place = f"{_shown(location.path)}:{location.line}" if location.line else f"{frame.file}:{frame.line}"
        text = ": ".join(filter(None, [place, f"in {frame.function}", frame.text]))
        print(printable(text + (f"  [{remark}]" if remark else "")))
    return len(locations)


def _print_lines(arguments: argparse.Namespace, lines: list[SourceLine]) -> int:
    if arguments.json:
        print(json.dumps({"path": arguments.file, "lines": list(map(_line_json, lines))}))
        return len(lines)
    for file, grouped in groupby(lines, key=lambda line: line.frame.file):
        own = list(grouped)
        heading = _shown(own[0].path) if own[0].path else f"{file} ({_why_unread(own[0])})"
        print(coloured(printable(heading), "bold"))
        for line in own:
            calls = counted(len(line.shapes), "call") if len(line.shapes) > 1 else ""
            remark = state_text(line) if line.path and not line.line else ""
            figures = [line.hint, calls, counted(len(line.nodes), "node")]
            figures += [parameters_text(line.cost), flops_text(line.cost), remark]
            print(f"{line.line or line.frame.line:>6}  {printable(line.frame.text or line.frame.function)}")
            print(f"{'':10}{printable(' · '.join(filter(None, figures)))}")
    return len(lines)


def _why_unread(location: Location) -> str:
    fitting = " and ".join(map(_shown, location.candidates))
    return f"{fitting} fit equally; choose with --map" if fitting else "not found; see --root and --map"


def _shown(path: Path | None) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path and path.is_relative_to(here) else path)


def _place_json(location: Location) -> dict[str, object]:
    return {
        **frame_json(location.frame),
        "text": location.frame.text,
        "state": location.state,
        "foundFile": location.path and str(location.path),
        "foundLine": location.line,
        "candidates": list(map(str, location.candidates)),
    }


def _line_json(line: SourceLine) -> dict[str, object]:
    nodes = [node.label for node in line.nodes]
    figures = {"hint": line.hint, "shapes": line.shapes, "ops": line.ops, "nodes": nodes}
    return {**_place_json(line), **figures, **cost_json(line.cost)}
