"""The commands that draw a graph."""

import asyncio
from collections import deque
from contextlib import suppress
from importlib.util import find_spec

from graphdot.analysis.report import problem_json
from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.dialects.base import Dialect
from graphdot.dialects.registry import dialect_of
from graphdot.drawing.options import RenderOptions, list_options
from graphdot.drawing.output import Drawing, Still, check_format
from graphdot.drawing.picture import draw
from graphdot.drawing.saving import check_destination, save_picture
from graphdot.errors import GraphDotError, Refused
from graphdot.inference.inputs import open_dimensions
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem
from graphdot.lsp.commands.arguments import FileArgument, NoArgument, RenderArgument
from graphdot.lsp.commands.results import KeyedProblem, OptionsResult, RenderResult, render_result
from graphdot.lsp.server import Server
from graphdot.workspace.file import File
from graphdot.workspace.revision import Revision

# A preview may cancel a request that is answered all the same, so its picture is not always the last.
_KEPT_STILLS = 4


async def render_graph(server: Server, argument: RenderArgument) -> RenderResult:
    options = argument.options
    check_format(argument.format)
    supersede(server, argument.preview)
    with server.file(argument.uri) as file:
        # The watch starts even if this fails: the next change may mend the file.
        file.drawn_as.add(argument.uri)
        revision = await file.current()
        analysis = await _analysis_for(revision, options)
        # So that the picture does not jump when they come.
        leaves_room = bool(argument.preview) and options.shapes != "off" and _awaits_shapes(server, analysis)
        try:
            drawing, result = await server.background.run(
                lambda cancel: _render(analysis, argument, leaves_room, cancel)
            )
            keep_still(file, argument.preview, drawing, result)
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


async def _analysis_for(revision: Revision, options: RenderOptions) -> Analysis:
    pins = options.pins
    if options.shapes == "wait" or (pins and options.shapes != "off"):
        return await revision.inferred(pins)
    return await revision.checked()


def _awaits_shapes(server: Server, analysis: Analysis) -> bool:
    if analysis.model.dialect != "tensorflow":
        return analysis.pending
    return analysis.pending and bool(
        server.files.analyser.settings.tensorflow_python or find_spec("tensorflow")
    )


def save_if_asked(argument: RenderArgument, content: str | bytes, *models: Model) -> None:
    target = argument.target
    if target is None:
        return
    try:
        check_destination(target, *models, force=argument.force)
        save_picture(target, content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise GraphDotError(f"cannot write {target}: {error.strerror}") from None


def stills_of(file: File, preview: str) -> deque[Still]:
    """The last pictures that a preview was sent. They go with the file."""
    return kept_on(file, _stills).setdefault(preview, deque(maxlen=_KEPT_STILLS))


def _stills(file: File) -> dict[str, deque[Still]]:
    return {}


def keep_still(file: File, preview: str, drawing: Drawing, result: RenderResult) -> None:
    # A preview goes on showing its last picture while broken text gives empty ones.
    if preview and result["boxes"]:
        still = drawing.still()
        stills_of(file, preview).append(still)
        result["picture"] = still.id


def supersede(server: Server, preview: str) -> None:
    task = asyncio.current_task()
    if preview and task:
        if older := server.previews.get(preview):
            older.cancel()
        server.previews[preview] = task
        task.add_done_callback(
            lambda _: server.previews.get(preview) is task and server.previews.pop(preview)
        )


def _render(
    analysis: Analysis, argument: RenderArgument, leaves_room: bool, cancel: CancelToken
) -> tuple[Drawing, RenderResult]:
    drawing = draw(analysis, argument.options, argument.format, cancel, leaves_room=leaves_room)
    save_if_asked(argument, drawing.content, analysis.model)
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
    result["abilities"] = _abilities(analysis.model)
    return drawing, result


def _abilities(model: Model) -> list[str]:
    """What its format allows. Asking for a writer or a runner would load it, and delay the first picture."""
    dialect = dialect_of(model)
    allowed = {
        "extract": type(dialect).writer is not Dialect.writer,
        "run": type(dialect).runner is not Dialect.runner,
        "pin": dialect.infers_shapes,
    }
    with suppress(Refused):
        dialect.check_editable(model)
        allowed["edit"] = True
    return [name for name, is_allowed in allowed.items() if is_allowed]


def _keyed(model: Model, problem: Problem) -> KeyedProblem:
    key = problem.graph.keys.get(problem.member) if problem.graph and problem.member else None
    return {**problem_json(model.text, problem), "key": key}
