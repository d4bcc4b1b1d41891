"""The flags that say how a model is read and analysed, and the loop over several files."""

import argparse
import json
import os
from collections.abc import Callable
from typing import Self

from graphdot.analysis.analyse import analyse
from graphdot.analysis.shapes import Inferrer
from graphdot.cli.terminal import FAILED, progress, report_failure, report_note
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.inference.pins import Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.reading.read import read_path


def add_shape_arguments(parser: argparse.ArgumentParser) -> None:
    """`render` has these among its render options."""
    parser.add_argument(
        "--shapes", choices=("wait", "off"), default="wait", help="infer shapes, or use only those stated"
    )
    parser.add_argument(
        "--input-shape", action="append", default=[], metavar="NAME=1,128", help="pin an input's shape"
    )
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=1", help="pin a named dimension")


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--companion", default="", metavar="FILE", help="the weights of an OpenCV-style text graph"
    )
    parser.add_argument(
        "--tensorflow-python", metavar="PYTHON", help="another interpreter, with TensorFlow, for inference"
    )
    parser.add_argument(
        "--op-library", action="append", default=[], metavar="FILE", help="a custom-op library to load there"
    )


class ModelLoader:
    """Keeps the workers, and the notes already shown, from one file to the next."""

    def __init__(self, arguments: argparse.Namespace, *, infer: bool, pins: Pins) -> None:
        self._companion = os.path.abspath(arguments.companion) if arguments.companion else ""
        self.inferrer = Inferrer(arguments.tensorflow_python, arguments.op_library)
        self._infer = infer
        self.pins = pins
        self._noted: set[str] = set()
        if self._companion and not os.path.isfile(self._companion):
            raise InvalidOption(f"--companion names no file: {arguments.companion}")

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> Self:
        """For a command that has the flags of `add_shape_arguments`."""
        pins = Pins.parse(pairs(arguments.input_shape, "--input-shape"), pairs(arguments.dim, "--dim"))
        return cls(arguments, infer=arguments.shapes == "wait", pins=pins)

    def load(self, path: str) -> Analysis:
        return self.analyse(path, self.read(path))

    def read(self, path: str) -> Model:
        with progress(f"Reading {path}"):
            return read_path(path, self._companion)

    def analyse(self, path: str, model: Model, pins: Pins | None = None) -> Analysis:
        """`pins` stand in for those of the flags."""
        with progress(f"Analysing {path}"):
            analysis = analyse(model, infer=self._infer, pins=pins or self.pins, inferrer=self.inferrer)
        for note in analysis.notes:
            if note not in self._noted:
                self._noted.add(note)
                report_note(path, note)
        return analysis


def for_each_file(arguments: argparse.Namespace, handle: Callable[[str], int]) -> int:
    """The worst status. A file that fails does not stop the rest."""
    status = 0
    for path in arguments.files:
        try:
            status = max(status, handle(path))
        except GraphDotError as error:
            status = FAILED
            report_unreadable(arguments, path, error)
    return status


def report_unreadable(arguments: argparse.Namespace, path: str, error: GraphDotError) -> None:
    report_failure(path, error)
    if arguments.json:
        print(json.dumps({"path": path, "error": str(error)}))


def pairs(values: list[str], flag: str) -> dict[str, str]:
    for value in values:
        if not value.rpartition("=")[0]:
            raise InvalidOption(f"{flag} takes NAME=VALUE, not {value!r}")
    return {name: value for name, _, value in (text.rpartition("=") for text in values)}
