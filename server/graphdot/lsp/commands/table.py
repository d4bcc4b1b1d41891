"""Every command by its name, and how one is run."""

from collections.abc import Awaitable, Callable, Mapping
from pkgutil import resolve_name
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcRequestCancelled

from graphdot.errors import Cancelled, GraphDotError, InvalidOption, NodeNotFound, UnreadableFile
from graphdot.lsp.commands.arguments import read_argument
from graphdot.lsp.convert import path_of, version_of
from graphdot.lsp.features import actions
from graphdot.lsp.server import Server

# By their places in this package. Importing them all would delay the first picture by a tenth.
COMMANDS: Mapping[str, str] = {
    "graphdot.renderGraph": "commands.drawing:render_graph",
    "graphdot.releaseGraph": "commands.drawing:release_graph",
    "graphdot.watchGraph": "commands.sources:watch_graph",
    "graphdot.findSource": "commands.sources:find_source",
    "graphdot.locateLine": "commands.sources:locate_line",
    "graphdot.listOptions": "commands.drawing:describe_options",
    "graphdot.pinShapes": "commands.pinning:pin_shapes",
    "graphdot.listPinnable": "commands.pinning:list_pinnable",
    "graphdot.exportPicture": "commands.exporting:export_picture",
    "graphdot.graphText": "commands.editing:graph_text",
    "graphdot.saveText": "commands.editing:save_text",
    "graphdot.listEdits": "commands.editing:list_edits",
    "graphdot.editGraph": "commands.editing:edit_graph",
    "graphdot.describeNode": "commands.exploring:describe_node",
    "graphdot.describeCosts": "commands.exploring:model_costs",
    "graphdot.searchGraph": "commands.exploring:search_graph",
    "graphdot.readValues": "commands.exploring:read_values",
    "graphdot.listWeights": "commands.weights:list_weights",
    "graphdot.describeWeight": "commands.weights:describe_weight",
    "graphdot.diffGraphs": "commands.comparing:diff_graphs",
    "graphdot.reviewDiff": "commands.comparing:review_diff",
    "graphdot.searchDiff": "commands.comparing:search_diff",
    "graphdot.renderDiff": "commands.comparing:render_diff",
    "graphdot.describeChange": "commands.comparing:describe_change",
    "graphdot.extractGraph": "commands.extracting:extract_graph",
    "graphdot.runModel": "commands.running:run_model",
    "graphdot.loadNodeData": "commands.running:load_node_data",
    "graphdot.listNodeData": "commands.running:list_node_data",
    "graphdot.clearNodeData": "commands.running:clear_node_data",
    actions.APPLY_ACTION: "features.actions:apply_action",
}


def load_command(name: str) -> tuple[Callable[[Server, Any], Awaitable[object]], type]:
    """Its function, and the class of its argument."""
    run = resolve_name(f"graphdot.lsp.{COMMANDS[name]}")
    return run, run.__annotations__["argument"]


async def execute(server: Server, params: types.ExecuteCommandParams) -> object:
    """Stands in for pygls's own, under which a cancelled command keeps running."""
    if params.command not in COMMANDS:
        raise JsonRpcInvalidParams(f"unknown command {params.command!r}; choose from {', '.join(COMMANDS)}")
    given, *more = params.arguments or [{}]
    if more or not isinstance(given, dict):
        raise JsonRpcInvalidParams(f"{params.command} takes one object as its argument")
    run, takes = load_command(params.command)
    try:
        return await run(server, read_argument(takes, given))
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
