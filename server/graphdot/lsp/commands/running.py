"""The commands that run a model, and that lay measured numbers over it. Their threads do the imports."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from graphdot.analysis.overlays.apply import chosen_series
from graphdot.cancel import CancelToken
from graphdot.errors import InvalidOption, UnreadableFile
from graphdot.inference.pins import Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.overlay import Overlay, place_of
from graphdot.lsp.commands.arguments import (
    FileArgument,
    PinArgument,
)
from graphdot.lsp.commands.reporting import reporting
from graphdot.lsp.convert import model_path_of, path_of
from graphdot.lsp.server import Server
from graphdot.runtimes.host import RuntimeMissing
from graphdot.text.wording import printable
from graphdot.workspace.shown import Shown

if TYPE_CHECKING:
    from graphdot.analysis.runs.result import RunJson


@dataclass(frozen=True, kw_only=True)
class RunArgument(PinArgument):
    inputs: dict[str, str] = field(default_factory=dict)
    input_files: list[str] = field(default_factory=list)
    against: str = ""
    seed: int = 0
    times: bool = True
    tolerance: float | None = None
    progress_token: str = ""


@dataclass(frozen=True, kw_only=True)
class NodeDataArgument(FileArgument):
    data: Path


@dataclass(frozen=True, kw_only=True)
class ListDataArgument(FileArgument):
    measure: str = ""
    limit: int = 200


class DataRow(TypedDict):
    key: str
    label: str
    op: str
    value: float | None
    text: str


class DataList(TypedDict):
    summary: list[str]
    measure: str
    # The first of `total`, the largest first.
    rows: list[DataRow]
    total: int
    unmatched: list[str]


async def run_model(server: Server, argument: RunArgument) -> "RunJson":
    with server.file(_of_model(argument.uri)) as file:
        model, pinned = (await file.current()).model, file.pins
        baseline = file.baseline(model)
    other = await _other(server, argument.against) if argument.against else None
    configured = server.files.analyser.settings

    def run(cancel: CancelToken) -> tuple["RunJson", Overlay]:
        from graphdot.analysis.overlays.names import NameIndex
        from graphdot.analysis.overlays.of_run import run_overlay
        from graphdot.analysis.runs.run import run_model
        from graphdot.analysis.runs.settings import RunSettings

        settings = RunSettings(
            pins=Pins.parse(argument.input_shapes, argument.dims) or pinned,
            seed=argument.seed,
            times=argument.times,
            tolerance=argument.tolerance,
            deadline=configured.run_deadline,
            max_memory=configured.run_max_memory,
            python=configured.run_python,
            pythons={"tensorflow": configured.tensorflow_python},
        )
        inputs = [(name, _path(uri, "inputs")) for name, uri in argument.inputs.items()]
        inputs += [("", _path(uri, "inputFiles")) for uri in argument.input_files]
        result = run_model(
            model, inputs, other, settings, cancel, lambda title, share: report(title, int(100 * share))
        )
        return result, run_overlay(result, NameIndex(model.graphs))

    with reporting(server, argument.progress_token, "Running the model") as report:
        try:
            result, overlay = await server.running.run(run)
        except RuntimeMissing as error:
            missing = {"missingRuntime": error.runtime.title, "extra": error.runtime.extra}
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value, missing) from None
    _show(server, argument.uri, Shown(overlay, baseline))
    return result


async def load_node_data(server: Server, argument: NodeDataArgument) -> DataList:
    with server.file(_of_model(argument.uri)) as file:
        model = (await file.current()).model
        baseline = file.baseline(model)

    def read(cancel: CancelToken) -> tuple[Overlay, DataList]:
        from graphdot.analysis.overlays.read import read_overlay

        overlay = read_overlay(argument.data, model)
        return overlay, _listed(Analysis(model, overlay=overlay), "", ListDataArgument.limit)

    overlay, listed = await server.background.run(read)
    _show(server, argument.uri, Shown(overlay, baseline))
    return listed


async def list_node_data(server: Server, argument: ListDataArgument) -> DataList | None:
    with server.file(argument.uri) as file:
        analysis = (await file.current()).analysis
    if analysis.overlay is None:
        return None
    return await server.background.run(lambda _: _listed(analysis, argument.measure, argument.limit))


async def clear_node_data(server: Server, argument: FileArgument) -> None:
    _show(server, argument.uri, None)


def _show(server: Server, uri: str, shown: Shown | None) -> None:
    with server.file(_of_model(uri)) as file:
        server.files.show(file, shown)


def _of_model(uri: str) -> str:
    """The text of a binary model stands for that model, which has the weights."""
    path = model_path_of(uri)
    return path.as_uri() if path else uri


async def _other(server: Server, uri: str) -> Model:
    with server.file(uri) as file:
        try:
            return (await file.current()).model
        except UnreadableFile as error:
            raise UnreadableFile(f"{file.path.name if file.path else uri}: {error}") from None


def _path(uri: object, field: str) -> Path:
    path = path_of(uri) if isinstance(uri, str) else None
    if path is None:
        raise InvalidOption(f"{field!r} must hold the URIs of files on disk")
    return path


def _listed(analysis: Analysis, measure: str, limit: int) -> DataList:
    overlay = analysis.overlay
    assert overlay
    series = chosen_series(overlay, measure)
    rows: list[DataRow] = []
    for graph in analysis.model.graphs:
        for member, key in graph.keys.items():
            place = place_of(graph, member)
            if place and (place in series.values or place in series.words):
                value = series.values.get(place)
                text = series.words[place] if value is None else series.text(value)
                label, op = printable(member.label), printable(member.what)
                rows.append({"key": key, "label": label, "op": op, "value": value, "text": text})
    rows.sort(key=lambda row: (row["value"] is None, -(row["value"] or 0)))
    return {
        "summary": list(overlay.summary),
        "measure": measure or next(iter(overlay.series), ""),
        "rows": rows[:limit],
        "total": len(rows),
        "unmatched": list(map(printable, overlay.unmatched)),
    }
