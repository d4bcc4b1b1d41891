"""Uses the time between the server's start and its first file."""

import asyncio
from collections.abc import Sequence

from graphdot.dialects.registry import NAMES, load
from graphdot.drawing import layout
from graphdot.lsp.server import Server

# An editor that started the server for a file has sent it by then, and only that dialect is loaded.
_IDLE_AFTER_SECONDS = 0.3
# Long enough for a message that has arrived to be taken.
_PAUSE_SECONDS = 0.01


def warm_up(server: Server) -> None:
    """Returns at once."""
    layout.warm_up()
    asyncio.get_running_loop().call_later(_IDLE_AFTER_SECONDS, _load_while_idle, server, NAMES)


def _load_while_idle(server: Server, names: Sequence[str]) -> None:
    """One dialect at a time, so that a file which arrives waits for no more than one."""
    if names and server.files.is_empty:
        load(names[0]).warm_up()
        asyncio.get_running_loop().call_later(_PAUSE_SECONDS, _load_while_idle, server, names[1:])
