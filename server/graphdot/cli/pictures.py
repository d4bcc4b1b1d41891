"""Where the commands that draw put their picture."""

import argparse
import sys
from pathlib import Path

from graphdot.drawing.output import FORMATS, Drawing, format_for
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.formats.weights.locations import would_harm
from graphdot.ir.model import Model


def add_format_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=FORMATS, help="by default that of the picture's extension, else svg"
    )


class Destination:
    """The file that `-o` names, or standard output."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.path = Path(arguments.output) if arguments.output not in (None, "", "-") else None
        self.format: str = arguments.format or format_for(self.path or "")

    def check(self, *models: Model) -> None:
        if self.path and self.path.is_file() and any(would_harm(model, self.path) for model in models):
            raise InvalidOption(
                f"the picture would replace {self.path}, which is part of a model; choose another name"
            )

    def write(self, drawing: Drawing) -> None:
        if self.path is None:
            sys.stdout.buffer.write(drawing.data)
            return
        try:
            self.path.write_bytes(drawing.data)
        except OSError as error:
            raise GraphDotError(f"cannot write {self.path}: {error.strerror}") from None
