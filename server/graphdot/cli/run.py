"""`graphdot run`."""

import argparse
import json
import os

from graphdot.analysis.runs.listing import run_lines
from graphdot.analysis.runs.result import RunJson, has_findings
from graphdot.analysis.runs.run import run_model
from graphdot.analysis.runs.settings import RunSettings
from graphdot.api import load
from graphdot.cli.loading import pairs, report_unreadable
from graphdot.cli.terminal import FAILED, FOUND, coloured, progress, report_note
from graphdot.errors import GraphDotError
from graphdot.inference.pins import Pins
from graphdot.limits import RUN_SECONDS
from graphdot.reading.read import read_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="an ONNX or TensorFlow Lite model, or a frozen TensorFlow graph")
    add(
        "--input",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="a .npy, .npz or .pb file, or a folder of ONNX's test data; other inputs are made up",
    )
    add("--input-shape", action="append", default=[], metavar="NAME=1,128", help="the shape to make up")
    add("--dim", action="append", default=[], metavar="NAME=1", help="the size of a named dimension")
    add("--seed", type=int, default=0, metavar="N", help="of the inputs that are made up")
    add("--against", metavar="OTHER", help="run this model on the same inputs, and compare")
    add("--tolerance", type=float, metavar="ERROR", help="the relative error past which the two diverge")
    add("--times", action=argparse.BooleanOptionalAction, default=True, help="make a second, profiled run")
    add("--deadline", type=float, default=RUN_SECONDS, metavar="SECONDS", help="%(default)g by default")
    add("--max-memory", metavar="4GB", help="of the worker; half of the machine's by default")
    add("--runtime-python", metavar="PYTHON", help="another interpreter, which has the runtime")
    add("--tensorflow-python", metavar="PYTHON", help="the same, for TensorFlow alone")
    add("--all", action="store_true", help="list every tensor and node")
    add("--json", action="store_true", help="print the results as one object")


def run(arguments: argparse.Namespace) -> int:
    try:
        result = _run(arguments)
    except GraphDotError as error:
        report_unreadable(arguments, arguments.file, error)
        return FAILED
    result["path"] = arguments.file
    for note in result["notes"]:
        report_note(arguments.file, note)
    if arguments.json:
        print(json.dumps(result))
    else:
        for meaning, line in run_lines(result, in_full=arguments.all):
            print(coloured(line, meaning) if meaning else line)
    return FOUND if has_findings(result) else 0


def _run(arguments: argparse.Namespace) -> RunJson:
    settings = RunSettings(
        pins=Pins.parse(pairs(arguments.input_shape, "--input-shape"), pairs(arguments.dim, "--dim")),
        seed=arguments.seed,
        times=arguments.times,
        tolerance=arguments.tolerance,
        deadline=arguments.deadline,
        max_memory=arguments.max_memory,
        python=arguments.runtime_python,
        pythons={"tensorflow": arguments.tensorflow_python},
    )
    status = f"Reading {arguments.file}"

    def note(title: str, share: float) -> None:
        nonlocal status
        status = f"{title}: {share:.0%}" if share else title

    with progress(lambda: status):
        model = read_path(arguments.file)
        other = load(arguments.against) if arguments.against else None
        return run_model(model, list(map(_input, arguments.input)), other, settings, progress=note)


def _input(text: str) -> tuple[str, str]:
    """A name or a path may hold `=` too, so the split is where a file's name begins."""
    splits = [("", text), *((text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "=")]
    # A shell leaves the tilde of `NAME=~/x.npy` alone.
    splits = [(name, os.path.expanduser(path)) for name, path in splits]
    return next((split for split in splits if os.path.exists(split[1])), splits[min(1, len(splits) - 1)])
