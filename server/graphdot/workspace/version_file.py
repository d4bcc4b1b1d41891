"""A model in Git, followed as a file is."""

from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.workspace.background import Shared
from graphdot.workspace.file import File, Listener
from graphdot.workspace.git import Tree
from graphdot.workspace.history import Version, read_version
from graphdot.workspace.revision import Analyser
from graphdot.workspace.watcher import Watcher


class VersionFile(File):
    """It has no path, so Git's own files are watched. Each request looks its revision up."""

    def __init__(self, stored: Version, analyser: Analyser, watcher: Watcher, listener: Listener) -> None:
        super().__init__(None, analyser, watcher, listener)
        self.stored = stored
        self._read: tuple[Tree, Shared[Model]] | None = None

    async def on_disk(self) -> Model:
        threads = self._analyser.reading
        # Watching first misses no change that is made while it is read.
        files = await threads.run(lambda _: self.stored.files_to_watch())
        if files:
            self._watcher.watch(self, files, lambda _: self._listener.changed(self, "disk"))
        tree = await threads.run(lambda _: self.stored.tree())
        if self._read is None or self._read[0] != tree:
            self._read = tree, Shared(lambda: threads.run(lambda _: read_version(self.stored, tree)))
        reading = self._read
        try:
            return await reading[1].result()
        except UnreadableFile:
            # What is missing may have been fetched by the next time.
            self._read = None if self._read is reading else self._read
            raise
