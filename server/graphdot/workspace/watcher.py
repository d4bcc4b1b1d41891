"""Notices when files change on disk.

It polls. That costs one `stat` per file, and unlike native events it works the same for a file that is
renamed over, deleted and made again, behind a link or on a network share.
"""

import asyncio
from collections.abc import Callable, Collection, Hashable, Iterable
from pathlib import Path

from graphdot.storage.versions import Stamp, stamp

_POLL_SECONDS = 0.2
# A change is reported once the file has stayed the same for this long: exporters write in many steps.
_SETTLE_SECONDS = 0.05


class Watcher:
    def __init__(self) -> None:
        self._watches: dict[Hashable, tuple[dict[Path, Stamp], Callable[[Collection[Path]], None]]] = {}
        self._task: asyncio.Task[None] | None = None

    def watch(
        self, owner: Hashable, paths: Iterable[Path], changed: Callable[[Collection[Path]], None]
    ) -> None:
        """Replaces what `owner` watches. A path that it watched already keeps its last known state."""
        known = self._watches[owner][0] if owner in self._watches else {}
        self._watches[owner] = (
            {path: known[path] if path in known else stamp(path) for path in paths},
            changed,
        )
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._poll())

    def acknowledge(self, owner: Hashable, path: Path) -> None:
        """Takes the file as it is now to be known, as after a save that the editor reported."""
        if owner in self._watches:
            self._watches[owner][0][path] = stamp(path)

    def release(self, owner: Hashable) -> None:
        self._watches.pop(owner, None)

    async def _poll(self) -> None:
        previous: dict[Path, Stamp] = {}
        unsettled = False
        while self._watches:
            await asyncio.sleep(_SETTLE_SECONDS if unsettled else _POLL_SECONDS)
            paths = {path for known, _ in self._watches.values() for path in known}
            # A slow disk must not stall the loop.
            current = await asyncio.to_thread(_stamps, paths)
            unsettled = False
            for known, changed in list(self._watches.values()):
                differing = {
                    path: current[path] for path in known if current.get(path, known[path]) != known[path]
                }
                if differing and all(
                    previous.get(path, known[path]) == now for path, now in differing.items()
                ):
                    known.update(differing)
                    changed(differing.keys())
                elif differing:
                    unsettled = True
            previous = current


def _stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    return {path: stamp(path) for path in paths}
