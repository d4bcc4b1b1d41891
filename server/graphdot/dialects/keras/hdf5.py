"""An HDF5 file and the values in it, which are read by their offsets or else by h5py in a worker."""

import io
import math
import shutil
import struct
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from graphdot.dialects.keras.hdf5_containers import Damaged
from graphdot.dialects.keras.hdf5_objects import Dataset, Object, root_of
from graphdot.dialects.keras.tensors import Absent, stored_tensor
from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Scalar, Tensor
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.ir.types import ValueType, dtype_bits
from graphdot.limits import MAX_UNPACKED_GROWTH_BYTES, MAX_UNPACKED_MEMBER_BYTES
from graphdot.storage.archives import ArchiveMember
from graphdot.storage.sources import Source
from graphdot.storage.streams import CHUNK_BYTES, RandomAccess, Stream
from graphdot.storage.versions import FileVersion
from graphdot.text.wording import cut, printable
from graphdot.workers.supervisor import Worker, WorkerCrash, WorkerError, WorkerTimeout, WorkerUnavailable

# A file may name a filter, for which HDF5 would otherwise search for a library to load.
_ENVIRONMENT = {"HDF5_PLUGIN_PRELOAD": "::", "OPENBLAS_NUM_THREADS": "1"}
WORKER = Worker("HDF5", "graphdot.dialects.keras.hdf5_worker", environment=_ENVIRONMENT)

# The time that the worker has: so much, and a second for so many bytes.
_SECONDS = 10.0
_BYTES_EACH_SECOND = 20 << 20
_BYTES_EACH_CALL = 16 << 20
_ELSEWHERE = Absent("it is a link, or its values are in another file, and GraphDot follows neither", True)
# By HDF5's words: what it says of a sound dataset that it cannot decode.
_UNDECODABLE = {
    "bad version number for layout": "it is compressed in the form of HDF5 2, which the installed h5py cannot"
    " read; upgrade h5py",
    "filter plugins disabled": "it is compressed by a plugin of HDF5, and GraphDot loads none;"
    " unpack it with h5repack -f NONE",
}


class Hdf5File:
    def __init__(self, source: Source, member: ArchiveMember | None = None) -> None:
        """With a `member`, the source is an archive and that is the file."""
        self._source = source
        self._member = member
        self._size = member.size if member else Stream.whole(source).length
        self._contents = _Unpacked(member) if member and member.is_compressed else member or source

    @contextmanager
    def root(self) -> Iterator[Object]:
        """Its objects are read as they are asked for, so only within this block."""
        with self._contents.open() as file:
            try:
                yield root_of(file, self._size)
            except Damaged as error:
                raise self._damaged(str(error)) from None
            except (LookupError, ValueError, ArithmeticError, RecursionError, struct.error):
                raise self._damaged("its index makes no sense") from None

    def rows(self, dataset: Dataset, start: int, stop: int) -> bytes:
        """Of one that only h5py can decode."""
        source = self._source
        # Closing it tells if the file changed meanwhile.
        with source.open() as file:
            whole = str(source.path) if isinstance(source, FileVersion) else file.read()
            place = whole, self._member and self._member.info.filename, dataset.path
            deadline = _SECONDS + self._size // _BYTES_EACH_SECOND
            try:
                return bytes(WORKER.call("rows", *place, start, stop, deadline=deadline))
            except WorkerUnavailable as error:
                raise UnreadableFile(f"reading it needs h5py, but {error}") from None
            except WorkerError as error:
                for words, reason in _UNDECODABLE.items():
                    if words in str(error):
                        raise UnreadableFile(reason) from None
                cause = "HDF5 crashes on it" if isinstance(error, WorkerCrash) else str(error)
                if not isinstance(error, WorkerTimeout):
                    cause = cause.rpartition("Error: ")[2].removeprefix("Unable to synchronously ")
                raise self._damaged(cause) from None

    def _damaged(self, cause: str) -> UnreadableFile:
        subject = "its weights are" if self._member else "it is"
        return UnreadableFile(
            f"{subject} an HDF5 file that is cut short or damaged ({cut(printable(cause), 120)});"
            " download or save it again"
        )

    def tensor(self, dataset: Dataset | None) -> Tensor:
        if dataset is None:
            return stored_tensor(ValueType(), Absent("the file lists it, but lacks its values", True))
        of_type = ValueType(dataset.dtype, dataset.shape)
        return stored_tensor(of_type, self._values(dataset, of_type), dataset.path)

    def _values(self, dataset: Dataset, of_type: ValueType) -> Absent | bytes | TensorData:
        storage, bits = dataset.storage, dtype_bits(dataset.dtype)
        if storage == "elsewhere":
            return _ELSEWHERE
        if bits is None or of_type.size is None:
            return Absent("its elements are no numbers")
        length = of_type.size * bits // 8
        if length == 0:
            return b""
        if isinstance(storage, bytes) and len(storage) == length:
            return storage
        if isinstance(storage, int) and storage + length <= self._size:
            return RawData(of_type, Stream(self._contents, storage, length))
        if storage == "encoded" and length <= self._size + MAX_UNPACKED_GROWTH_BYTES:
            return _EncodedData(of_type, self, dataset)
        return Absent(f"it needs {length:,} bytes, which the file does not have", True)


@dataclass(frozen=True)
class _EncodedData(TensorData):
    """Keras writes none, but `h5repack` does."""

    file: Hdf5File
    dataset: Dataset

    def chunks(self) -> Iterator[bytes]:
        count, *others = self.dataset.shape or (1,)
        row = math.prod(others) * self.element_bytes
        if row > MAX_UNPACKED_MEMBER_BYTES:
            raise UnreadableFile(f"a row of it unpacks to more than {MAX_UNPACKED_MEMBER_BYTES >> 20} MB")
        step = max(_BYTES_EACH_CALL // row, 1)
        for start in range(0, count, step):
            data = self.file.rows(self.dataset, start, start + step)
            yield from (data[at : at + CHUNK_BYTES] for at in range(0, len(data), CHUNK_BYTES))

    def first(self, count: int) -> tuple[Scalar, ...] | None:
        return elements.from_bytes(next(self.chunks())[: count * self.element_bytes], self.type.dtype)


class _Unpacked:
    """A compressed member, unpacked into a nameless file when first read, and not again for each weight."""

    def __init__(self, member: ArchiveMember) -> None:
        self._member = member
        self._lock = threading.Lock()
        self._copy: BinaryIO | None = None

    def open(self) -> BinaryIO:
        with self._lock:
            if self._copy is None:
                with ExitStack() as stack, self._member.open() as packed:
                    copy = stack.enter_context(tempfile.TemporaryFile())
                    shutil.copyfileobj(packed, copy)
                    weakref.finalize(self, stack.pop_all().close)
                self._copy = copy
        return io.BufferedReader(_Cursor(self._copy, self._lock, self._member.size))


class _Cursor(RandomAccess):
    """A position of its own in a file that threads share."""

    def __init__(self, file: BinaryIO, lock: threading.Lock, size: int) -> None:
        super().__init__(size)
        self._file = file
        self._lock = lock

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            self._file.seek(self._position)
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
