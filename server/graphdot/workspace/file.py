"""One file that the server follows: its buffer if it is open, else what is on disk."""

import asyncio
import logging
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal, Protocol

from graphdot.analysis.guards.project import project_files
from graphdot.dialects.registry import dialect_of
from graphdot.errors import UnreadableFile
from graphdot.inference.pins import NO_PINS, Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.overlay import Overlay
from graphdot.reading.document import TextDocument
from graphdot.reading.read import read_path, with_companion
from graphdot.storage.versions import FileVersion, Stamp, stamp
from graphdot.text.buffer import Buffer
from graphdot.workspace.background import Shared
from graphdot.workspace.revision import Analyser, Revision
from graphdot.workspace.shown import Baseline, Shown
from graphdot.workspace.watcher import Watcher

logger = logging.getLogger(__name__)

ChangeReason = Literal["edited", "saved", "disk", "shapes", "data", "head"]

# Analysis waits this long after an edit, so that a burst of keys, and the hover after it, come first.
_TYPING_PAUSE_SECONDS = 0.03
# An edit this soon after a change on disk is the editor loading that change.
_RELOAD_SECONDS = 3.0


class Listener(Protocol):
    def changed(self, file: "File", reason: ChangeReason) -> None: ...

    def released(self, file: "File") -> None: ...

    def diagnosed(self, file: "File", outcome: Analysis | UnreadableFile) -> None: ...

    async def infer(self, file: "File", revision: Revision) -> Analysis:
        """Awaits `revision.inferred()`, showing progress meanwhile."""


class File:
    """Lives on the event loop. Other threads see only its revisions' immutable models."""

    def __init__(self, path: Path | None, analyser: Analyser, watcher: Watcher, listener: Listener) -> None:
        self.path = path
        # The URI under which it is open, and those under which it was drawn and not yet released.
        self.uri: str | None = None
        self.drawn_as: set[str] = set()
        self.document: TextDocument | None = None
        self.version: int | None = None
        self.pins = NO_PINS
        # For the text of a binary model, that model's file. For the binary, its text while that is open.
        self.model_path: Path | None = None
        self.draft: TextDocument | None = None
        self._drafted: tuple[Model, TextDocument, Shared[Model]] | None = None
        self.shown: Shown | None = None
        self._analyser = analyser
        self._watcher = watcher
        self._listener = listener
        self._revision: Revision | None = None
        self._on_disk: tuple[Stamp, Shared[Model]] | None = None
        self._analysis: asyncio.Task[None] | None = None
        self._disk_changed_at = -_RELOAD_SECONDS
        # The project's settings and the baseline, as the last analysis found them.
        self._guard_files: list[Path] = []
        self._watch([])

    def open(self, uri: str, document: TextDocument, version: int) -> None:
        self.uri = uri
        self.document = document
        self.version = version
        self._on_disk = None
        if self.shown and self.model_path:
            self.shown.baseline.note_opened(document.text)
        self.refresh()
        if self.drawn_as:
            self._listener.changed(self, "edited")

    def edit(self, document: TextDocument, version: int) -> None:
        self.document, self.version = document, version
        self._restart()
        self._listener.changed(self, "edited")
        # A client that drew on the first `disk` saw the buffer from before the reload.
        if time.monotonic() - self._disk_changed_at < _RELOAD_SECONDS:
            self._disk_changed_at = -_RELOAD_SECONDS
            self._listener.changed(self, "disk")

    def saved(self) -> None:
        self._disk_changed_at = -_RELOAD_SECONDS
        if self.path:
            self._watcher.acknowledge(self, self.path)
        if (
            self.document
            and (linked := with_companion(self.document, self._analyser.settings.companion))
            is not self.document
        ):
            self.document = linked
            self._restart()
        self._listener.changed(self, "saved")

    def close(self) -> None:
        self.uri = self.document = self.version = None
        self._restart()
        # Unsaved edits are gone with the buffer.
        self._listener.changed(self, "disk")

    def set_draft(self, draft: TextDocument | None) -> None:
        self.draft = draft
        self._drafted = None
        self._listener.changed(self, "edited")

    def pin(self, pins: Pins) -> None:
        self.pins = pins
        self._restart()

    def show(self, shown: Shown | None) -> None:
        self.shown = shown
        if revision := self._revision:
            revision.show(self._overlay_on(revision.model))
            self._listener.diagnosed(self, revision.analysis)
        self._listener.changed(self, "data" if shown else "shapes")

    def baseline(self, model: Model) -> Baseline:
        """For its current model."""
        is_binary = self.path and not self.document and (self.draft or model.text is None)
        binary = FileVersion(self.path) if self.path and is_binary else None
        return Baseline(self._text_of(model), binary, model.files)

    def refresh(self) -> None:
        """Looks for the companion and analyses again, after a change to either or to the settings."""
        self._on_disk = None
        if self.document:
            # A new document gives a new model, which sees the files of weights as they are now.
            self.document = with_companion(replace(self.document), self._analyser.settings.companion)
        self._restart()

    def dispose(self) -> None:
        self._watcher.release(self)
        self._watcher.release((self, "head"))
        self._forget()

    def buffered(self) -> Revision:
        """The open document's, at once. Raises `UnreadableFile`."""
        assert self.document
        return self._revision_of(self.document.model)

    async def current(self) -> Revision:
        """Raises `UnreadableFile`."""
        # The watcher may not have noticed yet, and does not watch a checkpoint.
        if self._revision and not self._revision.model.files.are_current():
            self.refresh()
            self._listener.changed(self, "disk")
        return await self._latest()

    def follow(self) -> None:
        """Starts the analysis of the current revision, unless that has begun."""
        self._analysis = self._analysis or asyncio.create_task(self._analyse())

    def follow_head(self, files: list[Path]) -> None:
        """For a comparison with Git's HEAD, which moves when one of these files changes."""
        self._watcher.watch((self, "head"), files, lambda _: self._listener.changed(self, "head"))

    async def on_disk(self) -> Model:
        """A file that is rewritten while it is being read is read again."""
        while True:
            if self.path is None:
                raise UnreadableFile("it is neither open nor a file on this machine; open it first")
            path, companion = self.path, self._analyser.settings.companion
            if self._on_disk is None or self._on_disk[0] != stamp(path):
                self._on_disk = (stamp(path), _reading(self._analyser, path, companion))
            reading = self._on_disk
            model = await reading[1].result()
            if self._on_disk is reading or self.document:
                return model

    async def _latest(self) -> Revision:
        while self.document is None:
            model, draft = await self.on_disk(), self.draft
            if draft and not self.document:
                if self._drafted is None or self._drafted[:2] != (model, draft):
                    self._drafted = model, draft, _drafting(self._analyser, model, draft)
                model = await self._drafted[2].result()
            if self.draft is draft and not self.document:
                return self._revision_of(model)
        return self.buffered()

    def _revision_of(self, model: Model) -> Revision:
        if self._revision is None or self._revision.model is not model:
            if self._revision:
                self._forget()
            overlay = self._overlay_on(model)
            self._revision = Revision(model, self.version, self.pins, self._analyser, overlay)
        return self._revision

    def _overlay_on(self, model: Model) -> Overlay | None:
        return self.shown.on(self._text_of(model)) if self.shown else None

    def _text_of(self, model: Model) -> Buffer | None:
        return self.draft.text if self.draft and not self.document else model.text

    def _forget(self) -> None:
        if self._analysis:
            self._analysis.cancel()
        self._analysis = self._revision = None

    def _restart(self) -> None:
        self._forget()
        if self.document:
            self.follow()

    async def _analyse(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        try:
            revision = await self._latest()
            self._analyser.inferrer.warm_up(revision.model)
            analysis = await revision.checked()
            self._listener.diagnosed(self, analysis)
            companions = await self._analyser.checking.run(lambda _: _companions(revision.model))
            self._watch([*companions, *self._guard_files])
            if analysis.pending:
                self._announce(await self._listener.infer(self, revision))
            if await revision.ask_runtime():
                self._announce(revision.analysis)
            await self._guard(revision, companions)
        except UnreadableFile as error:
            self._listener.diagnosed(self, error)
        except Exception:
            logger.exception("The analysis of %s failed", self.uri or self.path)

    async def _guard(self, revision: Revision, companions: list[Path]) -> None:
        if (path := self.path) is None:
            return
        before = revision.analysis
        files = await self._analyser.checking.run(lambda _: project_files(path.parent))
        # Watching first misses no change that is made while they are read.
        self._watch([*companions, *self._guard_files, *files])
        self._guard_files = await revision.guard(files)
        self._watch([*companions, *self._guard_files])
        if revision.analysis is not before:
            self._announce(revision.analysis)

    def _announce(self, analysis: Analysis) -> None:
        """What a later stage of the analysis found goes to the diagnostics and to the pictures."""
        self._listener.diagnosed(self, analysis)
        self._listener.changed(self, "shapes")

    def _watch(self, companions: list[Path]) -> None:
        if self.path:
            self._watcher.watch(self, [self.path, *companions], self._changed_on_disk)

    def _changed_on_disk(self, paths: Collection[Path]) -> None:
        if self.path in paths:
            self._disk_changed_at = time.monotonic()
        if any(path != self.path for path in paths):
            self.refresh()
        self._listener.changed(self, "disk")


def _reading(analyser: Analyser, path: Path, companion: str) -> Shared[Model]:
    return Shared(lambda: analyser.reading.run(lambda _: read_path(path, companion)))


def _drafting(analyser: Analyser, model: Model, draft: TextDocument) -> Shared[Model]:
    def work(_: object) -> Model:
        from graphdot.analysis.edit.texts import drafted

        return drafted(draft, model)

    return Shared(lambda: analyser.reading.run(work))


def _companions(model: Model) -> list[Path]:
    """The other files that the picture depends on. For one that may yet appear, that is its folder."""
    dialect = dialect_of(model)
    paths = dialect.weight_files(model)
    if model.companion and model.companion.path:
        paths.append(model.companion.path)
    elif model.path and dialect.lacks_companion(model):
        paths.append(model.path.parent)
    return paths
