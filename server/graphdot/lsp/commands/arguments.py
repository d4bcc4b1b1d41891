"""Checks a command's argument, and turns GraphDot's errors into JSON-RPC's."""

from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcRequestCancelled

from graphdot.drawing.options import RenderOptions
from graphdot.errors import Cancelled, GraphDotError, InvalidOption, NodeNotFound
from graphdot.lsp.convert import path_of
from graphdot.lsp.server import Server

T = TypeVar("T")

Argument = dict[str, Any]

_JSON_TYPES = {
    str: "a string",
    int: "a whole number",
    dict: "an object",
    list: "a list",
    bool: "true or false",
}


async def execute(server: Server, params: types.ExecuteCommandParams) -> Any:
    """Stands in for pygls's own, under which a cancelled command keeps running."""
    command = server.commands.get(params.command)
    arguments: list[Any] = list(params.arguments or [{}])
    if command is None:
        raise JsonRpcInvalidParams(
            f"unknown command {params.command!r}; choose from {', '.join(server.commands)}"
        )
    if len(arguments) != 1 or not isinstance(arguments[0], dict):
        raise JsonRpcInvalidParams(f"{params.command} takes one object as its argument")
    try:
        return await command(server, arguments[0])
    except Cancelled as error:
        raise JsonRpcRequestCancelled(str(error)) from None
    except (InvalidOption, NodeNotFound) as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except GraphDotError as error:
        uri = str(arguments[0].get("uri", ""))
        name = path.name if (path := path_of(uri)) else uri
        raise JsonRpcException(f"{name}: {error}", types.LSPErrorCodes.RequestFailed.value) from None


def field(argument: Argument, name: str, of_type: type[T], default: T | None = None) -> T:
    """Without a `default`, the field is required."""
    value = argument.get(name)
    # Lua cannot tell an empty object from an empty list.
    value = default if value is None else {} if value == [] and of_type is dict else value
    if not isinstance(value, of_type):
        raise InvalidOption(f"{name!r} must be {_JSON_TYPES[of_type]}")
    return value


def target_of(argument: Argument) -> Path:
    target = path_of(field(argument, "target", str))
    if target is None:
        raise InvalidOption("'target' must be the URI of a file on disk")
    return target


def options_of(argument: Argument) -> RenderOptions:
    return RenderOptions.from_json(field(argument, "options", dict, {}))
