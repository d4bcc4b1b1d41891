"""Text synchronization and settings."""

from collections.abc import Mapping
from typing import Any

from lsprotocol import types

from graphdot.errors import InvalidOption
from graphdot.lsp.capabilities import Capabilities
from graphdot.lsp.server import Server
from graphdot.reading.document import TextDocument
from graphdot.workspace.settings import Settings


def initialize(server: Server, params: types.InitializeParams) -> None:
    server.capabilities = Capabilities(params.capabilities)
    if not server.capabilities.action_literals:
        # Such a client may only be told that there are code actions, and not of which kinds.
        server.protocol.fm.feature_options.pop(types.TEXT_DOCUMENT_CODE_ACTION)
    options = params.initialization_options
    server.offers_tensorflow = isinstance(options, Mapping) and bool(options.get("offersTensorflow"))
    _configure(server, options)


def change_configuration(server: Server, params: types.DidChangeConfigurationParams) -> None:
    _configure(server, params.settings.get("graphdot") if isinstance(params.settings, Mapping) else None)


def open_document(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    with server.file(item.uri) as file, server.collector.paused():
        file.open(item.uri, TextDocument.parse(item.text, file.path), item.version)


def change_document(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    file = server.files.opened(params.text_document.uri)
    if file and (document := file.document):
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                document = document.edit(*server.mapper(document.text).span(change.range), change.text)
            else:
                document = document.edit(0, len(document.text), change.text)
        file.edit(document, params.text_document.version)


def save_document(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if file := server.files.opened(params.text_document.uri):
        file.saved()


def close_document(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    with server.file(params.text_document.uri) as file:
        if file.uri:
            file.close()
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


def _configure(server: Server, settings: Any) -> None:
    if isinstance(settings, Mapping):
        try:
            server.files.configure(Settings.from_json(settings))
        except InvalidOption as error:
            server.warn(error)
