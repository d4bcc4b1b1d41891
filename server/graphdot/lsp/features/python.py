"""Hints and hover in the Python source of the open models, and the way there from a model's text."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlparse

from lsprotocol import types

from graphdot.errors import UnreadableFile
from graphdot.ir.members import Node
from graphdot.lsp.capabilities import markup
from graphdot.lsp.convert import Mapper
from graphdot.lsp.features.requests import request_on
from graphdot.lsp.python_link import PythonDocument
from graphdot.lsp.server import Server
from graphdot.workspace.file import File

if TYPE_CHECKING:
    from graphdot.ide.python_lines import LinkedLine
    from graphdot.ir.analysis import Analysis


async def hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint] | None:
    """Where several models share a line, the one that was opened last gives its hint."""
    document = server.python.documents.get(params.text_document.uri)
    if document is None:
        return None
    models = [lines for _, lines in await _linked(server, document)]
    mapper = server.mapper(document.text)
    first, last = params.range.start.line + 1, params.range.end.line + 1

    def answer() -> list[types.InlayHint]:
        lines = {number: line for lines in reversed(models) for number, line in lines.items()}
        return [
            types.InlayHint(
                _at(mapper, number, line.now.end), hint, types.InlayHintKind.Type, padding_left=True
            )
            for number, line in sorted(lines.items())
            if first <= number <= last and (hint := line.figures.hint)
        ]

    return await server.background.run(lambda _: answer())


async def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    from graphdot.ide.python_lines import line_markdown

    document = server.python.documents.get(params.text_document.uri)
    if document is None:
        return None
    number, mapper = params.position.line + 1, server.mapper(document.text)
    found = [(name, lines[number]) for name, lines in await _linked(server, document) if number in lines]
    if not found:
        return None
    now = found[0][1].now
    extent = types.Range(_at(mapper, number, now.start), _at(mapper, number, now.end))
    if not extent.start.character <= params.position.character <= extent.end.character:
        return None
    blocks = await server.background.run(
        lambda _: [line_markdown(name, line.figures) for name, line in found]
    )
    markdown = "\n\n".join(dict.fromkeys(blocks))
    return types.Hover(markup(markdown, server.capabilities.hover_formats), extent)


async def implementation(server: Server, params: types.ImplementationParams) -> list[types.Location] | None:
    """From a node of a model's text to its line of Python. Where several files fit, it gives each."""
    request = request_on(server, params.text_document.uri)
    found = request and request.snapshot.model.member_at(request.mapper.offset(params.position))
    if not (found and isinstance(node := found[1], Node) and node.source):
        return None
    model, locator = found[0].model, server.python.locator
    locator.finder.forget()
    places = await server.background.run(lambda _: locator.choices_for(model, node.source[0]))
    lines = [(place.path, types.Position(place.line - 1, 0)) for place in places if place.path and place.line]
    return [types.Location(path.as_uri(), types.Range(start, start)) for path, start in lines]


async def _linked(server: Server, document: PythonDocument) -> list[tuple[str, dict[int, LinkedLine]]]:
    """For each open model, its name and its lines in the document."""
    from graphdot.ide.python_lines import linked_lines

    analyses, locator = await _analyses(server, server.python.files), server.python.locator
    found = await server.background.run(
        lambda _: [(name, linked_lines(analysis, locator, document.path)) for name, analysis in analyses]
    )
    # The lines are those of the newest text, and so fit no older one.
    return found if document in server.python.documents.values() else []


async def _analyses(server: Server, files: Iterable[File]) -> list[tuple[str, Analysis]]:
    analyses = []
    for uri in filter(None, [file.uri or min(file.drawn_as, default="") for file in files]):
        # An export may be half written.
        with server.file(uri) as file, suppress(UnreadableFile):
            analysis = await (await file.current()).inferred()
            file.follow()
            analyses.append((PurePosixPath(unquote(urlparse(uri).path)).name, analysis))
    return analyses


def _at(mapper: Mapper, number: int, column: int) -> types.Position:
    return mapper.position(mapper.text.offset(number - 1, column))
