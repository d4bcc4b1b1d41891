"""The commands that draw a graph."""

import asyncio

from graphdot.analysis.report import problem_json
from graphdot.cancel import CancelToken
from graphdot.drawing.options import RenderOptions, list_options
from graphdot.drawing.output import Drawing, check_format
from graphdot.drawing.picture import draw
from graphdot.drawing.saving import check_destination, save_picture
from graphdot.errors import GraphDotError
from graphdot.inference.inputs import open_dimensions
from graphdot.inference.pins import Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem
from graphdot.lsp.commands.arguments import FileArgument, NoArgument, PinArgument, RenderArgument
from graphdot.lsp.commands.results import KeyedProblem, OptionsResult, RenderResult, render_result
from graphdot.lsp.server import Server
from graphdot.workspace.revision import Revision


async def render_graph(server: Server, argument: RenderArgument) -> RenderResult:
    options = argument.options
    check_format(argument.format)
    supersede(server, argument.preview)
    with server.file(argument.uri) as file:
        # The watch starts even if this fails: the next change may mend the file.
        file.drawn_as.add(argument.uri)
        revision = await file.current()
        analysis = await _analysis_for(revision, options)
        try:
            result = await server.background.run(lambda cancel: _render(analysis, argument, cancel))
        finally:
            # Only now, so that starting a worker does not slow the first picture down.
            if options.shapes != "off" and not argument.ahead:
                file.follow()
    result["version"] = revision.version
    return result


async def release_graph(server: Server, argument: FileArgument) -> None:
    with server.file(argument.uri) as file:
        file.drawn_as.discard(argument.uri)


async def describe_options(server: Server, argument: NoArgument) -> OptionsResult:
    return {"options": list_options()}


async def pin_shapes(server: Server, argument: PinArgument) -> None:
    pins = Pins.parse(argument.input_shapes, argument.dims)
    with server.file(argument.uri) as file:
        if pins:
            # A pin that fits no input is refused now, rather than ignored later.
            revision = await file.current()
            await revision.inferred(pins)
        file.pin(pins)
        file.follow()


async def _analysis_for(revision: Revision, options: RenderOptions) -> Analysis:
    pins = options.pins
    if options.shapes == "wait" or (pins and options.shapes != "off"):
        return await revision.inferred(pins)
    return await revision.checked()


def save_if_asked(argument: RenderArgument, drawing: Drawing, *models: Model) -> None:
    target = argument.target
    if target is None:
        return
    try:
        check_destination(target, *models, force=argument.force)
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


def _render(analysis: Analysis, argument: RenderArgument, cancel: CancelToken) -> RenderResult:
    drawing = draw(analysis, argument.options, argument.format, cancel)
    save_if_asked(argument, drawing, analysis.model)
    result = render_result(drawing, argument.format)
    analysis = drawing.style.analysis
    if overlay := analysis.overlay:
        result["data"] = {
            "source": overlay.source,
            "isRun": overlay.is_run,
            "stale": overlay.stale,
            "measures": [{"name": name, "title": series.title} for name, series in overlay.series.items()],
        }
    result["notes"] = list(dict.fromkeys([*drawing.notes, *analysis.notes]))
    result["problems"] = [_keyed(analysis.model, problem) for problem in analysis.problems]
    result["shapesPending"] = analysis.pending and argument.options.shapes != "off"
    result["dimensions"] = open_dimensions(analysis)
    return result


def _keyed(model: Model, problem: Problem) -> KeyedProblem:
    key = problem.graph.keys.get(problem.member) if problem.graph and problem.member else None
    return {**problem_json(model.text, problem), "key": key}
