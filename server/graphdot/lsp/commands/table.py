"""Every command by its name, and how one is run."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcRequestCancelled

from graphdot.errors import Cancelled, GraphDotError, InvalidOption, NodeNotFound, UnreadableFile
from graphdot.lsp.commands import (
    arguments,
    comparing,
    drawing,
    editing,
    exploring,
    exporting,
    extracting,
    pinning,
    running,
    sources,
    weights,
)
from graphdot.lsp.convert import path_of, version_of
from graphdot.lsp.features import actions
from graphdot.lsp.server import Server

A = TypeVar("A")


@dataclass(frozen=True)
class Command(Generic[A]):
    takes: type[A]
    run: Callable[[Server, A], Awaitable[object]]


COMMANDS: Mapping[str, Command[Any]] = {
    "graphdot.renderGraph": Command(arguments.RenderArgument, drawing.render_graph),
    "graphdot.releaseGraph": Command(arguments.FileArgument, drawing.release_graph),
    "graphdot.watchGraph": Command(arguments.FileArgument, sources.watch_graph),
    "graphdot.findSource": Command(sources.FindSourceArgument, sources.find_source),
    "graphdot.locateLine": Command(sources.LineArgument, sources.locate_line),
    "graphdot.listOptions": Command(arguments.NoArgument, drawing.describe_options),
    "graphdot.pinShapes": Command(arguments.PinArgument, pinning.pin_shapes),
    "graphdot.listPinnable": Command(arguments.FileArgument, pinning.list_pinnable),
    "graphdot.exportPicture": Command(exporting.ExportArgument, exporting.export_picture),
    "graphdot.graphText": Command(arguments.FileArgument, editing.graph_text),
    "graphdot.saveText": Command(editing.SaveTextArgument, editing.save_text),
    "graphdot.listEdits": Command(arguments.KeyArgument, editing.list_edits),
    "graphdot.editGraph": Command(editing.EditArgument, editing.edit_graph),
    "graphdot.describeNode": Command(arguments.DescribeArgument, exploring.describe_node),
    "graphdot.describeCosts": Command(arguments.FileArgument, exploring.model_costs),
    "graphdot.searchGraph": Command(arguments.SearchArgument, exploring.search_graph),
    "graphdot.readValues": Command(arguments.ValuesArgument, exploring.read_values),
    "graphdot.listWeights": Command(arguments.WeightsArgument, weights.list_weights),
    "graphdot.describeWeight": Command(arguments.KeyArgument, weights.describe_weight),
    "graphdot.diffGraphs": Command(arguments.DiffArgument, comparing.diff_graphs),
    "graphdot.reviewDiff": Command(arguments.DiffArgument, comparing.review_diff),
    "graphdot.searchDiff": Command(arguments.SearchDiffArgument, comparing.search_diff),
    "graphdot.renderDiff": Command(arguments.RenderDiffArgument, comparing.render_diff),
    "graphdot.describeChange": Command(arguments.DescribeChangeArgument, comparing.describe_change),
    "graphdot.extractGraph": Command(arguments.ExtractArgument, extracting.extract_graph),
    "graphdot.runModel": Command(arguments.RunArgument, running.run_model),
    "graphdot.loadNodeData": Command(arguments.NodeDataArgument, running.load_node_data),
    "graphdot.listNodeData": Command(arguments.ListDataArgument, running.list_node_data),
    "graphdot.clearNodeData": Command(arguments.FileArgument, running.clear_node_data),
    actions.APPLY_ACTION: Command(arguments.ActionArgument, actions.apply_action),
}


async def execute(server: Server, params: types.ExecuteCommandParams) -> object:
    """Stands in for pygls's own, under which a cancelled command keeps running."""
    command = COMMANDS.get(params.command)
    if command is None:
        raise JsonRpcInvalidParams(f"unknown command {params.command!r}; choose from {', '.join(COMMANDS)}")
    given, *more = params.arguments or [{}]
    if more or not isinstance(given, dict):
        raise JsonRpcInvalidParams(f"{params.command} takes one object as its argument")
    try:
        return await command.run(server, arguments.read_argument(command.takes, given))
    except Cancelled as error:
        raise JsonRpcRequestCancelled(str(error)) from None
    except (InvalidOption, NodeNotFound) as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except GraphDotError as error:
        uri = str(given.get("uri", ""))
        stored = version_of(uri)
        path = stored.path if stored else path_of(uri)
        message = f"{path.name if path else uri}: {error}"
        # Git may have more to give later, and the system may let the file be read.
        is_of_git = stored is not None or "old" in given
        lasts = isinstance(error, UnreadableFile) and not (
            is_of_git or isinstance(error.__context__, OSError)
        )
        data = {"cause": str(error), "untilChanged": lasts}
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed.value, data) from None
