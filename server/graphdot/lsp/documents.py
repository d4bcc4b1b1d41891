"""Text synchronization and settings."""

from collections.abc import Mapping
from typing import Any

from lsprotocol import types

from graphdot.errors import InvalidOption
from graphdot.lsp.capabilities import Capabilities
from graphdot.lsp.python_link import is_python
from graphdot.lsp.server import Server
from graphdot.reading.document import TextDocument
from graphdot.text.buffer import Buffer
from graphdot.workspace.settings import Settings


def initialize(server: Server, params: types.InitializeParams) -> None:
    server.capabilities = Capabilities(params.capabilities)
    if not server.capabilities.action_literals:
        # Such a client may only be told that there are code actions, and not of which kinds.
        server.protocol.fm.feature_options.pop(types.TEXT_DOCUMENT_CODE_ACTION)
    server.python.can_register = server.capabilities.registers_documents
    options = params.initialization_options
    server.offers_tensorflow = isinstance(options, Mapping) and bool(options.get("offersTensorflow"))
    _configure(server, options)


def change_configuration(server: Server, params: types.DidChangeConfigurationParams) -> None:
    _configure(server, params.settings.get("graphdot") if isinstance(params.settings, Mapping) else None)


def open_document(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if is_python(item.uri):
        server.python.set_text(item.uri, Buffer(item.text))
        return
    with server.file(item.uri) as file, server.collector.paused():
        file.open(item.uri, TextDocument.parse(item.text, file.path or file.model_path), item.version)
        server.files.show_draft(file)


def change_document(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    if python := server.python.documents.get(params.text_document.uri):
        server.python.set_text(params.text_document.uri, _changed(server, python.text, params))
    file = server.files.opened(params.text_document.uri)
    if file and (document := file.document):
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                document = document.edit(*server.mapper(document.text).span(change.range), change.text)
            else:
                document = document.edit(0, len(document.text), change.text)
        file.edit(document, params.text_document.version)
        server.files.show_draft(file)


def save_document(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    if file := server.files.opened(params.text_document.uri):
        file.saved()


def close_document(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    if is_python(params.text_document.uri):
        server.python.set_text(params.text_document.uri, None)
        return
    with server.file(params.text_document.uri) as file:
        if file.uri:
            file.close()
            server.files.show_draft(file)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


def _changed(server: Server, text: Buffer, params: types.DidChangeTextDocumentParams) -> Buffer:
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            text = text.replace(*server.mapper(text).span(change.range), change.text)
        else:
            text = Buffer(change.text)
    return text


def _configure(server: Server, settings: Any) -> None:
    if isinstance(settings, Mapping):
        try:
            server.files.configure(Settings.from_json(settings))
            server.python.configure(server.files.analyser.settings)
        except InvalidOption as error:
            server.warn(error)
