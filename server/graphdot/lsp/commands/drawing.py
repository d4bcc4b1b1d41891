"""The commands that draw a graph."""

import asyncio
import base64
from typing import Any

from graphdot.analysis.report import problem_json
from graphdot.drawing.options import RenderOptions, list_options
from graphdot.drawing.picture import FORMATS, draw
from graphdot.errors import InvalidOption
from graphdot.formats.writing.as_text import as_text
from graphdot.ir.facts import Facts
from graphdot.lsp.commands.arguments import Argument, field
from graphdot.lsp.server import Server
from graphdot.shapes.pins import Pins
from graphdot.workspace.revision import Revision


async def render_graph(server: Server, argument: Argument) -> dict[str, Any]:
    uri, format = field(argument, "uri", str), field(argument, "format", str, "dot")
    if format not in FORMATS:
        raise InvalidOption(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    options = RenderOptions.from_json(field(argument, "options", dict, {}))
    supersede(server, field(argument, "preview", str, ""))
    with server.file(uri) as file:
        # The watch starts even if this fails: the next change may mend the file.
        file.drawn_as.add(uri)
        revision = await file.current()
        facts = await facts_for(revision, options)
        try:
            result = await server.background.run(
                lambda cancel: _result(facts, draw(facts, options, format, cancel))
            )
        finally:
            # Only now, so that starting a worker does not slow the first picture down.
            if options.shapes != "off":
                file.follow()
    return {
        "format": format,
        "version": revision.version,
        "shapesPending": facts.pending and options.shapes != "off",
        **result,
    }


async def release_graph(server: Server, argument: Argument) -> None:
    uri = field(argument, "uri", str)
    with server.file(uri) as file:
        file.drawn_as.discard(uri)


async def describe_options(server: Server, argument: Argument) -> dict[str, Any]:
    return {"options": list_options()}


async def pin_shapes(server: Server, argument: Argument) -> None:
    pins = Pins.parse(field(argument, "inputShapes", dict, {}), field(argument, "dims", dict, {}))
    with server.file(field(argument, "uri", str)) as file:
        if pins:
            # A pin that fits no input is refused now, rather than ignored later.
            await (await file.current()).inferred(pins)
        file.pin(pins)
        file.follow()


async def graph_text(server: Server, argument: Argument) -> dict[str, Any]:
    with server.file(field(argument, "uri", str)) as file:
        model = (await file.current()).model
    return {"content": await server.background.run(lambda _: as_text(model))}


async def facts_for(revision: Revision, options: RenderOptions) -> Facts:
    pins = Pins.parse(options.input_shapes, options.dims)
    if options.shapes == "wait" or (pins and options.shapes != "off"):
        return await revision.inferred(pins)
    return await revision.checked()


def supersede(server: Server, preview: str) -> None:
    task = asyncio.current_task()
    if preview and task:
        if older := server.previews.get(preview):
            older.cancel()
        server.previews[preview] = task
        task.add_done_callback(
            lambda _: server.previews.get(preview) is task and server.previews.pop(preview)
        )


def _result(facts: Facts, drawing: Any) -> dict[str, Any]:
    content = (
        drawing.content if isinstance(drawing.content, str) else base64.b64encode(drawing.content).decode()
    )
    index = drawing.index()
    problems = [
        {
            **problem_json(facts.model.text, problem),
            "key": problem.graph.keys.get(problem.member) if problem.graph and problem.member else None,
        }
        for problem in facts.problems
    ]
    notes = list(dict.fromkeys([*index["notes"], *facts.notes]))
    return {"content": content, **index, "notes": notes, "problems": problems}
