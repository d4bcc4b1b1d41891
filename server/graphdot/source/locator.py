"""Says where a recorded line is now: in which file, on which line, and how sure that is."""

import tokenize
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from graphdot.caching import Memo, kept_on
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Model
from graphdot.ir.source import SourceFrame
from graphdot.source.alignment import Alignment, align
from graphdot.source.finder import Finder, SearchPlaces, python_file, shared_end
from graphdot.source.python_text import PythonText
from graphdot.source.records import RecordedFile, recorded_files
from graphdot.storage.versions import stamp
from graphdot.text.buffer import Buffer

#   current     the line is where it was
#   moved       it is on another line now
#   outdated    the file no longer has it, or has it where that cannot be told
#   unverified  the model records no text, and the file is newer than the model
#   ambiguous   several files fit equally well
#   missing     no file was found
State = Literal["current", "moved", "outdated", "unverified", "ambiguous", "missing"]

_KEPT_TEXTS = 32


@dataclass(frozen=True)
class Location:
    frame: SourceFrame
    state: State
    path: Path | None = None
    # From 1; None unless the state is `current` or `moved`.
    line: int | None = None
    # The files to choose from, if it is `ambiguous`.
    candidates: Sequence[Path] = ()


class Version(NamedTuple):
    """A file as it is now, set against a model's record of it."""

    path: Path
    text: PythonText
    alignment: Alignment
    is_trusted: bool

    @property
    def places(self) -> Mapping[int, int]:
        return self.alignment.places if self.is_trusted else {}


class Locator:
    """Any thread may ask it. `buffers` are the texts that an editor has open, by their real paths."""

    def __init__(self, places: SearchPlaces, buffers: Mapping[Path, Buffer] | None = None) -> None:
        self.places = places
        self.finder = Finder(places)
        # The user's answers where several files fitted, by recorded path.
        self._choices: dict[str, Path] = {}
        self._buffers = {} if buffers is None else buffers
        self._texts: Memo[PythonText] = Memo(_KEPT_TEXTS)

    def locate(self, model: Model, frame: SourceFrame, *, anywhere: bool) -> Location:
        """Only a user's gesture allows `anywhere`, which reads files outside the workspace."""
        best = self.best_versions(model, recorded_files(model)[frame.file], anywhere=anywhere)
        return location_among(best, frame)

    def choices_for(self, model: Model, frame: SourceFrame) -> list[Location]:
        """On a gesture, for a client that asks by itself: its place in each file that fits best."""
        best = self.best_versions(model, recorded_files(model)[frame.file], anywhere=True)
        return [location_among([version], frame) for version in best]

    def choose(self, recorded: str, path: Path) -> None:
        if (chosen := python_file(path)) is None:
            raise InvalidOption(f"{path.name} is no Python file")
        self._choices[recorded] = chosen

    def record_of(self, model: Model, path: Path) -> tuple[RecordedFile, Version] | None:
        """The other way: what the model records of a file that the user has opened."""
        named = [
            file
            for file in recorded_files(model).values()
            if shared_end(file.path, path) or self._choices.get(file.path) == path
        ]
        found = [
            (file, version)
            for file in named
            for version in self.best_versions(model, file, anywhere=False, opened=path)
            if version.path == path and version.places
        ]
        return max(found, key=lambda pair: shared_end(pair[0].path, path), default=None)

    def best_versions(
        self, model: Model, file: RecordedFile, *, anywhere: bool, opened: Path | None = None
    ) -> list[Version]:
        chosen = self._choices.get(file.path)
        named = chosen if chosen and chosen.is_file() else self.finder.mapped(file.path)
        if named is None:
            paths = self.finder.candidates(file.path, model.path, anywhere=anywhere)
            paths += [opened] if opened and opened not in paths else []
        else:
            is_allowed = anywhere or named in (chosen, opened) or self.finder.is_in_workspace(named)
            paths = [named] if is_allowed else []
        versions = [version for path in paths if (version := self._version(model, file, path))]
        # The path decides among those that hold much the same lines, and then the lines do.
        most = max((len(version.alignment.places) for version in versions), default=0)
        alike = [version for version in versions if 2 * len(version.alignment.places) >= most]
        ranks = [(shared_end(file.path, version.path), len(version.alignment.places)) for version in alike]
        return [version for version, rank in zip(alike, ranks, strict=True) if rank == max(ranks)]

    def _version(self, model: Model, file: RecordedFile, path: Path) -> Version | None:
        buffer = self._buffers.get(path)
        text = self._text(path, buffer)
        if text is None:
            return None
        alignments = kept_on(file, _new_alignments)
        alignment = alignments.get(text) or alignments.put(text, align(file, text))
        is_trusted = alignment.is_compared or self._is_older(path, text, model)
        return Version(path, text, alignment, is_trusted)

    def _is_older(self, path: Path, text: PythonText, model: Model) -> bool:
        source, exported, saved = stamp(path), model.path and stamp(model.path), self._text(path, None)
        is_saved = saved is not None and saved.written == text.written
        return bool(is_saved and source and exported and source.contents[0] <= exported.contents[0])

    def _text(self, path: Path, buffer: Buffer | None) -> PythonText | None:
        key: Hashable = (path, stamp(path)) if buffer is None else buffer
        try:
            return self._texts.get(key) or self._texts.put(key, PythonText(_read(path, buffer)))
        except (OSError, SyntaxError, UnicodeError):
            return None


def location_among(best: Sequence[Version], frame: SourceFrame) -> Location:
    if len(best) != 1:
        return Location(frame, "ambiguous" if best else "missing", candidates=[each.path for each in best])
    (version,) = best
    line = version.alignment.places.get(frame.line)
    if line is None or not version.is_trusted:
        return Location(frame, "outdated" if line is None else "unverified", version.path)
    return Location(frame, "current" if line == frame.line else "moved", version.path, line)


def _read(path: Path, buffer: Buffer | None) -> str:
    if buffer is not None:
        return str(buffer)
    with tokenize.open(path) as file:
        return file.read()


def _new_alignments(file: RecordedFile) -> Memo[Alignment]:
    return Memo(_KEPT_TEXTS)
