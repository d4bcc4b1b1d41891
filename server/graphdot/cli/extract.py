"""`graphdot extract`."""

import argparse
from pathlib import Path

from graphdot.analysis.extract.run import extract_named
from graphdot.analysis.extract.target import check_target
from graphdot.cli import loading
from graphdot.cli.terminal import progress
from graphdot.cli.written import print_written


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a model, or a SavedModel folder")
    names = {"nargs": "+", "action": "extend", "metavar": "NAME", "default": []}
    parser.add_argument("--outputs", required=True, help="the tensors or nodes where it ends", **names)  # type: ignore[arg-type]
    parser.add_argument("--inputs", help="where it starts; by default at the model's own inputs", **names)  # type: ignore[arg-type]
    parser.add_argument("--graph", default="", help="the function or subgraph, if several have these names")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="the model to write")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    loading.add_shape_arguments(parser)
    loading.add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    loader = loading.ModelLoader.of(arguments)
    model = loader.read(arguments.file)
    target = Path(arguments.output)
    # Before inference, so that a refusal comes at once.
    check_target(model, target, force=arguments.force)
    analysis = loader.analyse(arguments.file, model)
    with progress(f"Writing {target}"):
        written = extract_named(
            analysis,
            arguments.inputs,
            arguments.outputs,
            target,
            within=arguments.graph,
            force=arguments.force,
        )
    print_written(target, written, ", ".join)
    return 0
