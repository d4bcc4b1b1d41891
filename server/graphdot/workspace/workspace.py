"""The files that the server follows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphdot.analysis.documentation import Documentation
from graphdot.errors import UnreadableFile
from graphdot.reading.files import graph_file
from graphdot.workspace.file import File, Listener
from graphdot.workspace.revision import Analyser
from graphdot.workspace.settings import Settings
from graphdot.workspace.watcher import Watcher


class Workspace:
    """A file is followed while it is open, drawn or in use by a request. It may have several URIs."""

    def __init__(self, listener: Listener) -> None:
        self.analyser = Analyser(Settings())
        self.documentation = Documentation()
        self._listener = listener
        self._watcher = Watcher()
        self._files: dict[str, File] = {}
        self._open: dict[str, File] = {}
        self._users: dict[str, int] = {}

    @property
    def open_files(self) -> list[File]:
        return list(self._open.values())

    @property
    def is_empty(self) -> bool:
        return not self._files

    def opened(self, uri: str) -> File | None:
        return self._open.get(uri)

    @contextmanager
    def using(self, uri: str, path: Path | None) -> Iterator[File]:
        """The file of this URI. It is let go afterwards, unless it is open or drawn by then."""
        with suppress(UnreadableFile, OSError, ValueError):
            path = path and graph_file(path)
        key = next(
            (key for key, file in self._files.items() if uri == file.uri or uri in file.drawn_as), None
        )
        key = key or (os.path.normcase(os.path.abspath(path)) if path else uri)
        if key not in self._files:
            self._files[key] = File(path, self.analyser, self._watcher, self._listener)
        file = self._files[key]
        self._users[key] = self._users.get(key, 0) + 1
        try:
            yield file
        finally:
            self._users[key] -= 1
            if file.uri:
                self._open[file.uri] = file
            if uri != file.uri:
                self._open.pop(uri, None)
            if not (self._users[key] or file.uri or file.drawn_as or file.pins):
                del self._users[key]
                self._files.pop(key).dispose()
                self._listener.released(file)

    def configure(self, settings: Settings) -> None:
        if settings != self.analyser.settings:
            self.analyser.configure(settings)
            self.documentation = Documentation(settings.tensorflow_python)
            for file in self._files.values():
                file.refresh()
                self._listener.changed(file, "disk")

    def close(self) -> None:
        for file in self._files.values():
            file.dispose()
        self.analyser.inferrer.close()
