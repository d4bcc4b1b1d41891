"""The commands that draw a graph."""

import asyncio
from typing import Any

from graphdot.analysis.report import problem_json
from graphdot.cancel import CancelToken
from graphdot.drawing.options import RenderOptions, list_options
from graphdot.drawing.output import Drawing, check_format
from graphdot.drawing.picture import draw
from graphdot.drawing.saving import check_destination, save_picture
from graphdot.errors import GraphDotError
from graphdot.formats.writing.as_text import as_text
from graphdot.ir.facts import Facts
from graphdot.ir.model import Model
from graphdot.lsp.commands.arguments import Argument, field, options_of, target_of
from graphdot.lsp.commands.results import drawing_json
from graphdot.lsp.server import Server
from graphdot.shapes.pins import Pins
from graphdot.workspace.revision import Revision


async def render_graph(server: Server, argument: Argument) -> dict[str, Any]:
    uri, format = field(argument, "uri", str), field(argument, "format", str, "dot")
    check_format(format)
    options = options_of(argument)
    supersede(server, field(argument, "preview", str, ""))
    with server.file(uri) as file:
        # The watch starts even if this fails: the next change may mend the file.
        file.drawn_as.add(uri)
        revision = await file.current()
        facts = await _facts_for(revision, options)

        def drawn(cancel: CancelToken) -> dict[str, Any]:
            drawing = draw(facts, options, format, cancel)
            save_if_asked(argument, drawing, facts.model)
            return _result(facts, drawing, format)

        try:
            result = await server.background.run(drawn)
        finally:
            # Only now, so that starting a worker does not slow the first picture down.
            if options.shapes != "off":
                file.follow()
    return {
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


async def _facts_for(revision: Revision, options: RenderOptions) -> Facts:
    pins = options.pins
    if options.shapes == "wait" or (pins and options.shapes != "off"):
        return await revision.inferred(pins)
    return await revision.checked()


def save_if_asked(argument: Argument, drawing: Drawing, *models: Model) -> None:
    if "target" not in argument:
        return
    target = target_of(argument)
    try:
        check_destination(target, *models, force=field(argument, "force", bool, False))
        save_picture(target, drawing.data)
    except OSError as error:
        raise GraphDotError(f"cannot write {target}: {error.strerror}") from None


def supersede(server: Server, preview: str) -> None:
    task = asyncio.current_task()
    if preview and task:
        if older := server.previews.get(preview):
            older.cancel()
        server.previews[preview] = task
        task.add_done_callback(
            lambda _: server.previews.get(preview) is task and server.previews.pop(preview)
        )


def _result(facts: Facts, drawing: Drawing, format: str) -> dict[str, Any]:
    problems = [
        {
            **problem_json(facts.model.text, problem),
            "key": problem.graph.keys.get(problem.member) if problem.graph and problem.member else None,
        }
        for problem in facts.problems
    ]
    notes = list(dict.fromkeys([*drawing.notes, *facts.notes]))
    return drawing_json(drawing, format) | {"notes": notes, "problems": problems}
