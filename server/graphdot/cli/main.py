"""Parses the command line, and turns every failure into one line."""

import argparse
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from graphdot.cli.terminal import FAILED, report_failure
from graphdot.errors import GraphDotError
from graphdot.version import VERSION

# Each is a module of this package with `add_arguments` and `run`. Only the chosen one is imported.
_COMMANDS = {
    "render": "draw a model as SVG, PNG, PDF or DOT",
    "check": "report what is wrong with models",
    "inspect": "list models' inputs, outputs, ops and costs",
    "find": "list the nodes and values that match a query",
    "source": "list the lines of Python that made a model, with their shapes and costs",
    "weights": "list models' weights with their ranges, NaNs, duplicates and unused ones",
    "diff": "list the nodes and weights that differ between two models",
    "run": "run a model, and find its NaNs, its times and where it parts from another",
    "extract": "write the part between chosen tensors as a model of its own",
    "edit": "rename, reshape, remove or expose parts of a model, and save it with its weights",
    "text": "print a binary model as protobuf text, without its weights",
    "serve": "run the language server on standard input and output",
}
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    # Reading makes objects by the million and frees none, so frequent collections only cost time.
    gc.set_threshold(100_000)
    words = sys.argv[1:] if argv is None else list(argv)
    arguments = _parser(words[0] if words else "").parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except GraphDotError as error:
        report_failure(getattr(arguments, "file", None), error)
        return FAILED
    except OSError as error:
        # Windows reports a write to a closed pipe as an invalid argument.
        if error.errno in (errno.EPIPE, errno.EINVAL) and error.filename is None:
            # Else Python complains when it flushes once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _BROKEN_PIPE
        report_failure(error.filename, error.strerror or error)
        return FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "graphdot", description="Read, check, draw, compare, run and edit ML models."
    )
    parser.add_argument("--version", action="version", version=f"graphdot {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            module = importlib.import_module(f"graphdot.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
