"""Finds the files on this machine that a path from another one may stand for."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

from graphdot.errors import InvalidOption
from graphdot.limits import MAX_PYTHON_BYTES, MAX_SEARCHED_FOLDERS

_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_SKIPPED = frozenset({"node_modules", "__pycache__", *_PACKAGE_FOLDERS})
# A folder with more entries than this holds data.
_MOST_ENTRIES = 5000
_LISTING_SECONDS = 60.0


@dataclass(frozen=True)
class SearchPlaces:
    # The workspace. Only here may a file be read without the user's gesture.
    roots: tuple[Path, ...] = ()
    # For the start of a recorded path, the folder that stands for it here.
    path_map: Mapping[str, Path] = field(default_factory=dict)


def search_places(
    roots: Sequence[str | os.PathLike[str]], path_map: Mapping[str, str | os.PathLike[str]]
) -> SearchPlaces:
    """For a shell or a script, whose workspace is the current folder."""
    folders = tuple(Path(root).expanduser() for root in roots or ["."])
    mapped = {prefix: Path(folder).expanduser() for prefix, folder in path_map.items()}
    for folder in (*folders, *mapped.values()):
        if not folder.is_dir():
            raise InvalidOption(f"{folder} is no folder to look for source in")
    return SearchPlaces(folders, mapped)


@dataclass
class _Listing:
    by_name: dict[str, list[Path]] = field(default_factory=dict)
    environments: list[Path] = field(default_factory=list)
    made_at: float = field(default_factory=time.monotonic)


class Finder:
    def __init__(self, places: SearchPlaces) -> None:
        self._places = places
        self._roots = [root.resolve() for root in places.roots]
        self._listing: _Listing | None = None
        # Python environments outside the workspace, each by its prefix.
        active = (sys.prefix, os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"))
        self._environments = frozenset(Path(prefix) for prefix in active if prefix)

    def add_interpreter(self, python: Path) -> None:
        """Its packages are searched too. It is not run, so its prefix is guessed from where it lies."""
        self._environments |= {python, *python.parents[:2]}

    def forget(self) -> None:
        """The next search also sees the files that were made a moment ago."""
        self._listing = None

    def is_in_workspace(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self._roots)

    def mapped(self, recorded: str) -> Path | None:
        """The file that the longest prefix of the map gives, if there is one."""
        parts = parts_of(recorded)
        for prefix in sorted(self._places.path_map, key=lambda prefix: -len(parts_of(prefix))):
            start = parts_of(prefix)
            if parts[: len(start)] == start:
                return python_file(self._places.path_map[prefix].joinpath(*parts[len(start) :]))
        return None

    def candidates(self, recorded: str, model: Path | None, *, anywhere: bool) -> list[Path]:
        """Real Python files whose paths end as `recorded` does. Without `anywhere`, the workspace's only."""
        if not (parts := parts_of(recorded)):
            return []
        listing = self._current_listing()
        environments = [*listing.environments, *(self._environments if anywhere else ())]
        folders = [folder for prefix in environments for folder in _package_folders(prefix)]
        folders += model.parents[:2] if model and anywhere else ()
        # An installed package is known by its whole path. Every project has some `utils.py`.
        in_package = len(list(takewhile(lambda part: part not in _PACKAGE_FOLDERS, reversed(parts))))
        least = in_package if in_package < len(parts) else 1
        found = [
            *listing.by_name.get(parts[-1], ()),
            *(folder.joinpath(*parts[-n:]) for folder in folders for n in range(least, len(parts) + 1)),
        ]
        # Looking at a network share would be a use of the network.
        if anywhere and os.path.isabs(recorded) and not recorded.replace("\\", "/").startswith("//"):
            found.append(Path(recorded))
        files = (python_file(path) for path in found if shared_end(recorded, path) >= least)
        return sorted({path for path in files if path and (anywhere or self.is_in_workspace(path))})

    def _current_listing(self) -> _Listing:
        listing = self._listing
        if listing is None or time.monotonic() - listing.made_at > _LISTING_SECONDS:
            listing = self._listing = _list(self._roots)
        return listing


def parts_of(recorded: str) -> list[str]:
    """Of a path from any system."""
    return [part for part in recorded.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def shared_end(recorded: str, path: Path) -> int:
    """How many of their last parts are the same."""
    pairs = zip(reversed(parts_of(recorded)), reversed(path.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def python_file(path: Path) -> Path | None:
    """Where it really is. A path in a model is data, and may lead to nothing else: no device, no key."""
    with suppress(OSError, ValueError, RuntimeError):
        real = path.resolve()
        if real.suffix == ".py" and real.is_file() and real.stat().st_size <= MAX_PYTHON_BYTES:
            return real
    return None


def _package_folders(prefix: Path) -> list[Path]:
    return [*prefix.glob("lib/python3*/*-packages"), *prefix.glob("Lib/site-packages")]


def _list(roots: Sequence[Path]) -> _Listing:
    """Shallow folders first, so that a tree of data cannot use up the limit before the code is seen."""
    listing = _Listing()
    pending = deque(map(str, roots))
    for _ in range(MAX_SEARCHED_FOLDERS):
        if not pending:
            break
        folder = pending.popleft()
        entries = {entry.name: entry for entry in _entries(folder)}
        if "pyvenv.cfg" in entries or "conda-meta" in entries:
            listing.environments.append(Path(folder))
            if Path(folder) not in roots:
                continue
        elif os.path.basename(folder).startswith(".") and Path(folder) not in roots:
            continue
        for name, entry in entries.items():
            if name.endswith(".py"):
                listing.by_name.setdefault(name, []).append(Path(entry.path))
            elif name not in _SKIPPED and entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
    return listing


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from islice(entries, _MOST_ENTRIES)
