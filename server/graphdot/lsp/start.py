"""Puts the server together, and runs it on standard input and output."""

import functools
import importlib
import logging
import os
import platform
import sys
from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from graphdot.lsp import documents
from graphdot.lsp.commands.table import COMMANDS, execute
from graphdot.lsp.features.table import FEATURES, OPTIONS
from graphdot.lsp.server import Server
from graphdot.lsp.warming import warm_up
from graphdot.storage.writing import discard_unfinished, discarding_on_signals
from graphdot.workspace.copies import discard_copies

# These take the place of pygls's own handlers, whose documents cost a pass over the text for each edit.
_REPLACED: dict[str, Callable[[Server, Any], Any]] = {
    types.TEXT_DOCUMENT_DID_OPEN: documents.open_document,
    types.TEXT_DOCUMENT_DID_CHANGE: documents.change_document,
    types.TEXT_DOCUMENT_DID_CLOSE: documents.close_document,
    types.WORKSPACE_EXECUTE_COMMAND: execute,
}
_ADDED: dict[str, Callable[[Server, Any], Any]] = {
    types.INITIALIZE: documents.initialize,
    types.INITIALIZED: lambda server, params: warm_up(server),
    types.TEXT_DOCUMENT_DID_SAVE: documents.save_document,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: documents.change_configuration,
}

# A message passes between threads several times, and waits this long each time while analysis is running.
_SWITCH_INTERVAL_SECONDS = 0.0002


def serve() -> int:
    """Returns when the client ends the session, with the exit status that the protocol asks for."""
    logging.basicConfig(
        stream=sys.stderr, level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s"
    )
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_unexpected)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    # Nothing that a library prints may reach the client's stream.
    stdout = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, importing NumPy hangs while another thread waits on standard input (NumPy's issue 24290).
    if platform.system() == "Windows":
        importlib.import_module("numpy")
    server = _build()
    server.collector.install()
    with discarding_on_signals():
        server.start_io(sys.stdin.buffer, stdout)
        discard_unfinished()
    discard_copies()
    server.files.close()
    return 0 if server.protocol._shutdown else 1


def _build() -> Server:
    server = Server()
    manager = server.protocol.fm
    for method, handler in _REPLACED.items():
        manager.builtin_features[method] = functools.partial(handler, server)
    for method, handler in (_ADDED | FEATURES).items():
        manager.features[method] = functools.partial(handler, server)
    # pygls announces the commands that it finds here.
    manager.commands.update(dict.fromkeys(COMMANDS, execute))
    manager.feature_options.update(OPTIONS)
    return server


def _is_unexpected(record: logging.LogRecord) -> bool:
    """pygls logs a traceback for each error reply, and a warning for each cancellation that comes late."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, JsonRpcException) and not str(record.msg).startswith("Cancel notification")
