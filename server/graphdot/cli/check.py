"""`graphdot check`."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from graphdot.analysis.analyse import validate_codes
from graphdot.analysis.guards.project import project_files, project_guards
from graphdot.analysis.guards.rules import NO_GUARDS, Guards
from graphdot.analysis.loading import RUNTIMES, LoadChecker, validate_runtimes
from graphdot.analysis.report import ProblemJson, problem_json
from graphdot.cli import loading
from graphdot.cli.findings import github_line, sarif_log, text_line
from graphdot.cli.terminal import FOUND, progress
from graphdot.errors import GraphDotError, InvalidOption, NotAGraph
from graphdot.ir.analysis import Analysis
from graphdot.reading.document import MalformedText

_GUARD_FLAGS = ("baseline", "max_parameters", "max_flops", "max_bytes", "allow_ops", "weights")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one object for each file")
    parser.add_argument(
        "--format", choices=("text", "github", "sarif"), default="text", help="workflow annotations, or SARIF"
    )
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="CODE[,CODE]", help="silence these codes"
    )
    parser.add_argument(
        "--runtime",
        action="append",
        default=[],
        metavar="NAME[,NAME]",
        help=f"add each reason why it would not load there: {', '.join(RUNTIMES)}",
    )
    parser.add_argument(
        "--runtime-python", metavar="PYTHON", help="another interpreter, which has the runtime"
    )
    loading.add_shape_arguments(parser)
    loading.add_reading_arguments(parser)
    guards = parser.add_argument_group("guards", "These outrank [tool.graphdot] in pyproject.toml.")
    guards.add_argument("--baseline", metavar="OLD", help="fail if a caller of this model would break")
    guards.add_argument("--max-parameters", metavar="N", help="fail above so many, as 25M")
    guards.add_argument("--max-flops", metavar="N", help="fail above so many, as 8G")
    guards.add_argument("--max-bytes", metavar="N", help="fail if the weights take more, as 100MB")
    guards.add_argument("--allow-ops", action="append", metavar="OP[,OP]", help="fail on any other op")
    guards.add_argument("--weights", action="store_true", default=None, help="fail on NaN and infinity")
    guards.add_argument("--no-config", action="store_true", help="leave pyproject.toml unread")


def run(arguments: argparse.Namespace) -> int:
    ignored = validate_codes(_listed(arguments.ignore))
    runtimes = validate_runtimes(_listed(arguments.runtime))
    checker = LoadChecker(arguments.runtime_python)
    if arguments.json and arguments.format != "text":
        raise InvalidOption(f"--json and --format {arguments.format} both say how to print; give one")
    loader = loading.ModelLoader.of(arguments)
    flags = {name: getattr(arguments, name) for name in _GUARD_FLAGS}
    flags |= {"input-shapes": dict(loader.pins.input_shapes), "dims": dict(loader.pins.dims)}
    # A bad flag is said once, not for each file.
    NO_GUARDS.updated(flags, Path())
    failing = {"error", "warning"} if arguments.strict else {"error"}
    findings: dict[str, list[ProblemJson]] = {}
    failures: dict[str, str] = {}

    def with_refusals(analysis: Analysis) -> Analysis:
        with progress("Asking the runtime"):
            return checker.checked(analysis, runtimes) if runtimes else analysis

    def check_file(path: str) -> int:
        files = [] if arguments.no_config else project_files(Path(path).parent, Path())
        try:
            guards = project_guards(Path(path), files).updated(flags, Path())
            diagnostics = [
                found
                for found in _diagnostics(loader, path, guards, with_refusals)
                if found["code"] not in ignored
            ]
        except GraphDotError as error:
            failures[path] = str(error)
            raise
        findings[path] = diagnostics
        if arguments.json:
            print(json.dumps({"path": path, "diagnostics": diagnostics}))
        elif arguments.format != "sarif":
            for found in diagnostics:
                print(github_line(path, found) if arguments.format == "github" else text_line(path, found))
        return FOUND if any(found["severity"] in failing for found in diagnostics) else 0

    status = loading.for_each_file(arguments, check_file)
    if arguments.format == "sarif":
        print(sarif_log(findings, failures))
    return status


def _listed(flags: list[str]) -> list[str]:
    return [item.strip() for listed in flags for item in listed.split(",")]


def _diagnostics(
    loader: loading.ModelLoader, path: str, guards: Guards, with_refusals: Callable[[Analysis], Analysis]
) -> list[ProblemJson]:
    try:
        analysis = loader.analyse(path, loader.read(path), guards.pins)
    except NotAGraph:
        return []
    except MalformedText as error:
        return [problem_json(error.text, error.problem)]
    problems = list(with_refusals(analysis).problems)
    if guards:
        from graphdot.analysis.guards.run import guard_problems

        with progress(f"Guarding {path}"):
            problems += guard_problems(analysis, guards)
    return [problem_json(analysis.model.text, problem) for problem in problems]
