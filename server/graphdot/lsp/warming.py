"""Uses the time between the server's start and its first file."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from lsprotocol import types

from graphdot.dialects.registry import NAMES, load
from graphdot.lsp.commands.table import load_command
from graphdot.lsp.server import Server

# An editor that started the server for a file has sent it by then, and only that dialect is loaded.
_IDLE_AFTER_SECONDS = 0.3
# Long enough for a message that has arrived to be taken.
_PAUSE_SECONDS = 0.01
_FIRST_COMMANDS = ("graphdot.renderGraph", "graphdot.renderDiff")


def warm_up(server: Server) -> None:
    """Returns at once."""
    steps: Sequence[Callable[[], object]] = [
        *(partial(_load, name) for name in NAMES),
        *(partial(load_command, name) for name in _FIRST_COMMANDS),
        partial(_prepare_messages, server),
        partial(import_module, "numpy"),
    ]
    asyncio.get_running_loop().call_later(_IDLE_AFTER_SECONDS, _load_while_idle, server, steps)


def _load_while_idle(server: Server, steps: Sequence[Callable[[], object]]) -> None:
    """One step at a time, so that a file which arrives waits for no more than one."""
    if steps and server.files.is_empty:
        steps[0]()
        asyncio.get_running_loop().call_later(_PAUSE_SECONDS, _load_while_idle, server, steps[1:])


def _load(name: str) -> None:
    load(name).warm_up()


def _prepare_messages(server: Server) -> None:
    """The converter of each kind of message is generated when the first one comes."""
    converter = server.protocol._converter
    for received in (types.DidOpenTextDocumentNotification, types.HoverRequest, types.ExecuteCommandRequest):
        converter.get_structure_hook(received)
    converter.get_unstructure_hook(types.Hover)
