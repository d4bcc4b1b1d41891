"""The command that writes a part of a model."""

from dataclasses import dataclass, field
from pathlib import Path

from graphdot.analysis.extract.cut import on_the_way
from graphdot.analysis.extract.run import Extracted, extract_named, extract_selected
from graphdot.analysis.extract.target import check_target
from graphdot.cancel import CancelToken
from graphdot.drawing.options import RenderOptions
from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.lsp.commands.arguments import (
    ViewArgument,
)
from graphdot.lsp.commands.results import ExtractResult
from graphdot.lsp.server import Server
from graphdot.view.locate import find_group, focused_members


@dataclass(frozen=True, kw_only=True)
class ExtractArgument(ViewArgument):
    target: Path
    force: bool = False
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    from_: str = ""
    graph: str = ""


async def extract_graph(server: Server, argument: ExtractArgument) -> ExtractResult:
    target = argument.target
    force = argument.force
    options = argument.options
    with server.file(argument.uri) as file:
        revision = await file.current()
        await server.background.run(lambda _: check_target(revision.model, target, force=force))
        analysis = await revision.inferred()

    def write(cancel: CancelToken) -> Extracted:
        if argument.outputs:
            return extract_named(
                analysis,
                argument.inputs,
                argument.outputs,
                target,
                within=argument.graph,
                force=force,
                cancel=cancel,
            )
        graph, members = _selection(analysis, options, argument.keys)
        if argument.from_:
            members = on_the_way(graph, _selection(analysis, options, [argument.from_])[1], members)
        return extract_selected(analysis, graph, members, target, force=force, cancel=cancel)

    written = await server.background.run(write)
    return {
        "inputs": written.inputs,
        "outputs": written.outputs,
        "nodes": written.nodes,
        "notes": written.notes,
    }


def _selection(analysis: Analysis, options: RenderOptions, keys: list[str]) -> tuple[Graph, list[Member]]:
    if not keys and options.focus:
        return focused_members(analysis, options)
    selected: dict[Graph, list[Member]] = {}
    for key in keys:
        if found := analysis.model.find(key):
            selected.setdefault(found[0], []).append(found[1])
        elif group := find_group(analysis, options, key):
            selected.setdefault(group.graph, []).extend(group.members)
        else:
            raise NodeNotFound(f"nothing has the key {key!r}; the file may have changed")
    if len(selected) != 1:
        raise InvalidOption("give 'outputs', or 'keys' that are all in one graph, or a focus")
    return selected.popitem()
