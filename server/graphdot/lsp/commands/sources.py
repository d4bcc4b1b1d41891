"""The commands that lead from a model to its Python source, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from lsprotocol import types

from graphdot.errors import InvalidOption
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.source import SourceFrame
from graphdot.lsp.commands.arguments import DescribeArgument, FileArgument, Position, ViewArgument
from graphdot.lsp.commands.results import ROWS, SourceRow
from graphdot.lsp.server import Server
from graphdot.source.presence import has_source
from graphdot.text.wording import printable
from graphdot.view.locate import find_group

if TYPE_CHECKING:
    from graphdot.source.locator import Locator


@dataclass(frozen=True, kw_only=True)
class FindSourceArgument(DescribeArgument):
    frame: int = 0
    choice: Path | None = None
    python: str = ""


@dataclass(frozen=True, kw_only=True)
class LineArgument(ViewArgument):
    source: Path
    line: int


class FoundSource(TypedDict):
    state: str
    uri: str | None
    line: int | None
    candidates: list[str]
    message: str
    recordedFile: str


class LineBoxes(TypedDict):
    paths: list[list[str]]
    # Of the line's first node, by which a client can enter another graph.
    key: str


async def watch_graph(server: Server, argument: FileArgument) -> None:
    with server.file(argument.uri) as file:
        await (await file.current()).checked()
        file.drawn_as.add(argument.uri)
        file.follow()


async def find_source(server: Server, argument: FindSourceArgument) -> FoundSource | None:
    """Stands for the user's gesture, and so also looks outside the workspace."""
    with server.file(argument.uri) as file:
        analysis = (await file.current()).analysis
    locator = server.python.locator
    locator.finder.forget()
    if argument.python:
        locator.finder.add_interpreter(Path(argument.python))
    found = await server.background.run(lambda _: _find(server, analysis, locator, argument))
    if argument.choice:
        server.refresh_hints()
    return found


async def locate_line(server: Server, argument: LineArgument) -> LineBoxes | None:
    with server.file(argument.uri) as file:
        if file not in server.python.files:
            return None
        analysis = (await file.current()).analysis
    locator = server.python.locator

    def locate() -> LineBoxes | None:
        from graphdot.ide.python_lines import linked_lines
        from graphdot.source.finder import python_file
        from graphdot.source.groups import line_paths

        path = python_file(argument.source)
        line = linked_lines(analysis, locator, path).get(argument.line + 1) if path else None
        if line is None:
            return None
        first = line.recorded.uses[0]
        paths = line_paths(analysis, argument.options, line.recorded)
        return {"paths": paths, "key": first.graph.keys[first.node]}

    return await server.background.run(lambda _: locate())


def member_at(server: Server, model: Model, position: Position) -> tuple[Graph, Member] | None:
    place = types.Position(position.line, position.character)
    return model.member_at(server.mapper(model.text).offset(place)) if model.text else None


def source_rows(server: Server, analysis: Analysis, nodes: Sequence[Node]) -> list[SourceRow]:
    """Of one node, or of a group's. Selecting is no leave to read outside the workspace."""
    if not (any(node.source for node in nodes[:1]) or has_source(analysis.model)):
        return []
    from graphdot.source.groups import group_frames
    from graphdot.source.wording import place_text, state_text

    locator = server.python.locator
    return [
        {
            "place": place_text(location),
            "function": printable(location.frame.function),
            "text": printable(location.frame.text),
            "state": location.state,
            "remark": state_text(location),
        }
        for frame in group_frames(nodes)[:ROWS]
        for location in [locator.locate(analysis.model, frame, anywhere=False)]
    ]


def _find(
    server: Server, analysis: Analysis, locator: "Locator", argument: FindSourceArgument
) -> FoundSource | None:
    from graphdot.source.wording import why_unplaced

    frames = _frames(server, analysis, argument)
    if argument.frame >= len(frames):
        return None
    frame = frames[argument.frame]
    if argument.choice:
        locator.choose(frame.file, argument.choice)
    location = locator.locate(analysis.model, frame, anywhere=True)
    return {
        "state": location.state,
        "uri": location.path.as_uri() if location.path else None,
        "line": location.line - 1 if location.line else None,
        "candidates": [path.as_uri() for path in location.candidates],
        "message": why_unplaced(location),
        "recordedFile": frame.file,
    }


def _frames(server: Server, analysis: Analysis, argument: FindSourceArgument) -> Sequence[SourceFrame]:
    from graphdot.source.groups import group_frames

    model, position = analysis.model, argument.position
    if position:
        found = member_at(server, model, position)
    elif argument.key is None:
        raise InvalidOption("'key' must be a string")
    elif (found := model.find(argument.key)) is None:
        group = find_group(analysis, argument.options, argument.key)
        return group_frames(group.members) if group else ()
    return found[1].source if found and isinstance(found[1], Node) else ()
