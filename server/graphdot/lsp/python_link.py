"""The open models that record their source, and the Python texts that the client has open."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from graphdot.ir.graph import Model
from graphdot.lsp.convert import path_of
from graphdot.source.presence import has_source
from graphdot.text.buffer import Buffer
from graphdot.workspace.file import File
from graphdot.workspace.settings import Settings

if TYPE_CHECKING:
    from graphdot.source.locator import Locator

_SELECTOR = {"documentSelector": [{"scheme": "file", "pattern": "**/*.py"}]}
# Nothing else, so that Python files get no diagnostics or completions from here.
_REGISTERED = {
    types.TEXT_DOCUMENT_DID_CHANGE: {**_SELECTOR, "syncKind": types.TextDocumentSyncKind.Incremental.value},
    types.TEXT_DOCUMENT_DID_CLOSE: _SELECTOR,
    types.TEXT_DOCUMENT_DID_OPEN: _SELECTOR,
    types.TEXT_DOCUMENT_HOVER: _SELECTOR,
    types.TEXT_DOCUMENT_INLAY_HINT: _SELECTOR,
}


class PythonDocument(NamedTuple):
    # With links followed, as the locator knows files.
    path: Path
    text: Buffer


def is_python(uri: str) -> bool:
    return uri.endswith(".py")


class PythonLink:
    """Lives on the event loop. It asks the client for Python files only while a model needs them."""

    def __init__(self, server: LanguageServer) -> None:
        self.can_register = False
        self.documents: dict[str, PythonDocument] = {}
        self._server = server
        self._settings = Settings()
        # In the order in which they were opened.
        self._files: list[File] = []
        self._buffers: dict[Path, Buffer] = {}
        self._locator: Locator | None = None
        self._is_registered = False

    @property
    def files(self) -> Sequence[File]:
        """Those that annotate their source, the latest first."""
        return self._files[::-1] if self._settings.annotates_source else ()

    @property
    def locator(self) -> Locator:
        from graphdot.source.finder import SearchPlaces
        from graphdot.source.locator import Locator

        workspace = self._server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        roots = tuple(filter(None, map(path_of, uris)))
        base = roots[0] if roots else Path()
        path_map = {prefix: base / Path(to).expanduser() for prefix, to in self._settings.source_path_map}
        places = SearchPlaces(roots, path_map)
        if self._locator is None or self._locator.places != places:
            self._locator = Locator(places, self._buffers)
        return self._locator

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._register()

    def follows(self, file: File) -> bool:
        return file in self._files

    def follow(self, file: File, model: Model | None) -> bool:
        """Notes what a file holds now, or None once it is closed. True if it joins or leaves the linked."""
        is_linked = model is not None and has_source(model)
        if is_linked == (file in self._files):
            return False
        self._files = [*self._files, file] if is_linked else [f for f in self._files if f is not file]
        self._register()
        return True

    def set_text(self, uri: str, text: Buffer | None) -> None:
        """None closes it."""
        known = self.documents.pop(uri, None)
        if path := known.path if known else (local := path_of(uri)) and local.resolve():
            if text is None:
                self._buffers.pop(path, None)
            else:
                self._buffers[path] = text
                self.documents[uri] = PythonDocument(path, text)

    def _register(self) -> None:
        if not self.can_register or self._is_registered == bool(self.files):
            return
        self._is_registered = bool(self.files)
        if self._is_registered:
            wanted = [types.Registration(_id(name), name, options) for name, options in _REGISTERED.items()]
            self._server.client_register_capability(types.RegistrationParams(wanted))
        else:
            unwanted = [types.Unregistration(_id(name), name) for name in _REGISTERED]
            self._server.client_unregister_capability(types.UnregistrationParams(unwanted))
            # No more of their changes will come.
            self.documents.clear()
            self._buffers.clear()


def _id(method: str) -> str:
    return f"python:{method}"
