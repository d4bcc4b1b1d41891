"""All use of h5py. It runs in a worker, since a damaged file can crash the HDF5 library or make it loop."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import h5py

from graphdot.storage.archives import members
from graphdot.storage.sources import MemorySource, Source
from graphdot.storage.versions import FileVersion


def rows(whole: str | bytes, member_name: str | None, path: str, start: int, stop: int) -> bytes:
    """Of a dataset that is compressed, chunked, compact or big-endian. `whole` is a path or the contents."""
    source: Source = MemorySource(whole) if isinstance(whole, bytes) else FileVersion(Path(whole))
    member = members(source)[member_name] if member_name else None
    with ExitStack() as stack:
        raw = stack.enter_context((member or source).open())
        if member and member.is_compressed:
            packed, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(packed, raw)
        # Given a file and not its name, HDF5 takes no lock, which would make Keras fail to save it.
        dataset = stack.enter_context(h5py.File(raw, "r"))[path]
        values = dataset[start:stop] if dataset.shape else dataset[...]
        return bytes(values.astype(values.dtype.newbyteorder("<")).tobytes())
