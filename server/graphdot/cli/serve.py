"""`graphdot serve`."""

import argparse
import os
import sys

from graphdot.lsp.start import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="use standard input and output, which is the default"
    )
    # vscode-languageclient adds this on its own.
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    status = serve()
    sys.stderr.flush()
    # Threads may still be reading a large file, and there is nothing left to wait for.
    os._exit(status)
