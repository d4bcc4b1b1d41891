"""Where the commands that draw put their picture."""

import argparse
import sys
from pathlib import Path

from graphdot.drawing.output import FORMATS, Drawing, format_for
from graphdot.drawing.saving import check_destination, save_picture
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.ir.graph import Model


def add_picture_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=FORMATS, help="by default that of the picture's extension, else svg"
    )
    parser.add_argument("--force", action="store_true", help="replace the file even if it is no picture")


class Destination:
    """The file that `-o` names, or standard output."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.path = Path(arguments.output) if arguments.output not in (None, "", "-") else None
        self.format: str = arguments.format or format_for(self.path or "")
        self._force: bool = arguments.force

    def check(self, *models: Model) -> None:
        if self.path:
            check_destination(self.path, *models, force=self._force)
        elif self.format in ("png", "pdf") and sys.stdout.isatty():
            raise InvalidOption(f"a terminal cannot show {self.format}; name a file with -o")

    def write(self, drawing: Drawing) -> None:
        if self.path is None:
            sys.stdout.buffer.write(drawing.data)
            return
        try:
            save_picture(self.path, drawing.data)
        except OSError as error:
            raise GraphDotError(f"cannot write {self.path}: {error.strerror}") from None
