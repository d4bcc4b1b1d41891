"""`graphdot serve`."""

import argparse
import gc
import os
import sys

from graphdot.drawing import layout
from graphdot.lsp.deferred_types import import_protocol_types


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="use standard input and output, which is the default"
    )
    # vscode-languageclient adds this on its own.
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    # Nothing that a start makes is garbage.
    gc.disable()
    import_protocol_types()
    from graphdot.lsp.start import serve

    # Graphviz starts on another core while the file is read. Sooner, it would compete with the editor.
    layout.warm_up()
    status = serve()
    sys.stderr.flush()
    # Threads may still be reading a large file, and there is nothing left to wait for.
    os._exit(status)
