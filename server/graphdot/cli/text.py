"""`graphdot text`."""

import argparse
import sys

from graphdot.cli.terminal import progress
from graphdot.reading.read import as_text, read_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")


def run(arguments: argparse.Namespace) -> int:
    with progress(f"Reading {arguments.file}"):
        text = as_text(read_path(arguments.file))
    sys.stdout.write(text)
    return 0
