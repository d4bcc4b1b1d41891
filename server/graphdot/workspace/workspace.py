"""The files that the server follows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphdot.analysis.documentation import Documentation
from graphdot.errors import UnreadableFile
from graphdot.reading.files import graph_file
from graphdot.workspace.file import File, Listener
from graphdot.workspace.history import Version
from graphdot.workspace.revision import Analyser
from graphdot.workspace.settings import Settings
from graphdot.workspace.shown import Shown
from graphdot.workspace.version_file import VersionFile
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
        # By the key of a model's file, which need not be followed just now.
        self._shown: dict[str, Shown] = {}

    @property
    def open_files(self) -> list[File]:
        return list(self._open.values())

    @property
    def is_empty(self) -> bool:
        return not self._files

    def opened(self, uri: str) -> File | None:
        return self._open.get(uri)

    @contextmanager
    def using(
        self, uri: str, path: Path | None, model_path: Path | None = None, stored: Version | None = None
    ) -> Iterator[File]:
        """The file of this URI. It is let go afterwards, unless it is open or drawn by then.

        `model_path` is the binary model of which the URI names the text, and `stored` what it names in Git.
        """
        with suppress(UnreadableFile, OSError, ValueError):
            path, model_path = (each and graph_file(each) for each in (path, model_path))
        key = next(
            (key for key, file in self._files.items() if uri == file.uri or uri in file.drawn_as), None
        )
        key = key or (_key(path) if path else uri)
        if key not in self._files:
            shared = (self.analyser, self._watcher, self._listener)
            self._files[key] = VersionFile(stored, *shared) if stored else File(path, *shared)
            self._files[key].model_path = model_path
            texts = (f.document for f in self._open.values() if f.model_path and _key(f.model_path) == key)
            self._files[key].draft = next(texts, None)
            self._files[key].shown = self._shown.get(_key(model_path) if model_path else key)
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

    def show_draft(self, text: File) -> None:
        """After any change to the text of a binary model, which then shows what the text holds."""
        if text.model_path and (file := self._files.get(_key(text.model_path))):
            file.set_draft(text.document)

    def show(self, file: File, shown: Shown | None) -> None:
        """Lays numbers over a model that is in use and over its text, or takes them away."""
        key = next(key for key, each in self._files.items() if each is file)
        self._shown.pop(key, None)
        self._shown |= {key: shown} if shown else {}
        for each in self._files.values():
            if each is file or (each.model_path and _key(each.model_path) == key):
                each.show(shown)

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
        self.analyser.close()


def _key(path: Path) -> str:
    return os.path.normcase(os.path.abspath(path))
