"""`graphdot find`."""

import argparse
import json

from graphdot.cli import loading
from graphdot.cli.terminal import FAILED, FOUND
from graphdot.errors import GraphDotError
from graphdot.ir.analysis import Analysis
from graphdot.ir.members import Node
from graphdot.text.wording import printable
from graphdot.view.search import hit_detail, matches, needs_types

_NOTHING_MATCHES = FOUND


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "query",
        nargs="+",
        metavar="QUERY",
        help="all must hold: a word, /regex/, op:Conv, attr:group=2, shape:1x*, dtype:int8, between:A,B",
    )
    parser.add_argument("--json", action="store_true", help="print the names as one object")
    loading.add_shape_arguments(parser)
    loading.add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    path, query = arguments.file, " ".join(arguments.query)
    loader = loading.ModelLoader.of(arguments)
    try:
        model = loader.read(path)
        # Names alone need no inference, which takes seconds to start.
        analysis = loader.analyse(path, model) if needs_types(query) or loader.pins else Analysis(model)
        found = matches(analysis, query)
    except GraphDotError as error:
        loading.report_unreadable(arguments, path, error)
        return FAILED
    if arguments.json:
        nodes = [member.label for _, member in found if isinstance(member, Node)]
        values = [member.label for _, member in found if not isinstance(member, Node)]
        print(json.dumps({"path": path, "nodes": nodes, "values": list(dict.fromkeys(values))}))
    else:
        for graph, member in found:
            print(f"{printable(member.label)}\t{printable(hit_detail(analysis, graph, member))}")
    return 0 if found else _NOTHING_MATCHES
