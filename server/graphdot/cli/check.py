"""`graphdot check`."""

import argparse
import json

from graphdot.analysis.analyse import validate_codes
from graphdot.analysis.report import ProblemJson, problem_json
from graphdot.cli import loading
from graphdot.cli.terminal import FOUND, coloured
from graphdot.errors import NotAGraph
from graphdot.reading.document import MalformedText
from graphdot.text.wording import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one object for each file")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="CODE[,CODE]", help="silence these codes"
    )
    loading.add_shape_arguments(parser)
    loading.add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    ignored = validate_codes([code.strip() for listed in arguments.ignore for code in listed.split(",")])
    loader = loading.ModelLoader.of(arguments)
    failing = {"error", "warning"} if arguments.strict else {"error"}

    def check_file(path: str) -> int:
        diagnostics = [found for found in _diagnostics(loader, path) if found["code"] not in ignored]
        if arguments.json:
            print(json.dumps({"path": path, "diagnostics": diagnostics}))
        else:
            for found in diagnostics:
                print(_line(path, found))
        return FOUND if any(found["severity"] in failing for found in diagnostics) else 0

    return loading.for_each_file(arguments, check_file)


def _diagnostics(loader: loading.ModelLoader, path: str) -> list[ProblemJson]:
    try:
        analysis = loader.load(path)
    except NotAGraph:
        return []
    except MalformedText as error:
        return [problem_json(error.text, error.problem)]
    return [problem_json(analysis.model.text, problem) for problem in analysis.problems]


def _line(path: str, found: ProblemJson) -> str:
    place = [found["line"], found["column"]] if found["line"] else [found["node"]]
    where = ":".join(map(str, filter(None, [path, *place])))
    severity = coloured(found["severity"], found["severity"])
    return f"{printable(where)}: {severity}: {printable(found['message'])} [{found['code']}]"
