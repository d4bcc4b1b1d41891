"""The constants of a model, which lie in the .bin file of the same name."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Payload, Scalar, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.ir.types import ValueType
from graphdot.limits import MAX_LOADED_TENSOR_BYTES
from graphdot.storage.paths import is_lfs_pointer
from graphdot.storage.streams import Stream
from graphdot.storage.versions import FileVersion

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

# The sixteen values of NormalFloat4.
_NF4 = (
    *(-1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635),
    *(-0.18477343022823334, -0.09105003625154495, 0.0, 0.07958029955625534, 0.16093020141124725),
    *(0.24611230194568634, 0.33791524171829224, 0.44070982933044434, 0.5626170039176941),
    *(0.7229568362236023, 1.0),
)


class Weights:
    """A text is read before its path is known, so all its constants share this until `locate`."""

    def __init__(self) -> None:
        self.file: FileVersion | None = None
        self._small: dict[tuple[Payload, ValueType], tuple[Scalar, ...] | None] = {}

    def locate(self, model: Model) -> None:
        self.file = model.files.of(weights_path(model.path)) if model.path else None

    def tensor(self, of_type: ValueType, offset: int, size: int) -> Tensor:
        payload = Payload(offset, size, location=".bin")
        is_small = size <= MAX_LOADED_TENSOR_BYTES
        return Tensor(of_type, payload, decode=(lambda: self._values(of_type, payload)) if is_small else None)

    def data(self, of_type: ValueType, payload: Payload) -> TensorData:
        whole = self.whole()
        if payload.offset + payload.length > whole.length:
            raise UnreadableFile("the .bin file is too short for the weights that it should hold")
        stream = whole.part(payload.offset, payload.length)
        return _NormalFloats(of_type, stream) if of_type.dtype == "nf4" else RawData(of_type, stream)

    def whole(self) -> Stream:
        if self.file is None:
            raise UnreadableFile("the weights are in a .bin file, and this text is beside none")
        self.file.check()
        if not self.file.path.is_file():
            raise UnreadableFile(f"the weights are in {self.file.path.name!r}, which is missing")
        if is_lfs_pointer(self.file.path):
            raise UnreadableFile(
                f"{self.file.path.name!r} is a Git LFS pointer; fetch it with `git lfs pull`"
            )
        return Stream.whole(self.file)

    def _values(self, of_type: ValueType, payload: Payload) -> tuple[Scalar, ...] | None:
        if (payload, of_type) not in self._small:
            values = None
            with suppress(UnreadableFile):
                values = self.data(of_type, payload).first(of_type.size or 0)
            self._small[payload, of_type] = values and values[: of_type.size]
        return self._small[payload, of_type]


def weights_path(xml: Path) -> Path:
    return xml.with_suffix(".bin") if xml.suffix != ".bin" else xml.with_name(f"{xml.name}.bin")


def weights_of(model: Model) -> Weights:
    assert isinstance(model.stored, Weights)
    return model.stored


@dataclass(frozen=True)
class _NormalFloats(RawData):
    """Each half of a byte picks one of sixteen numbers."""

    def arrays(self) -> Iterator[Array]:
        return map(_looked_up, RawData(self.type._replace(dtype="uint4"), self.stream).arrays())

    def first(self, count: int) -> tuple[Scalar, ...] | None:
        return tuple(_looked_up(elements.as_array(self.stream.read(count), "uint4")).tolist())


def _looked_up(codes: Array) -> Array:
    import numpy as np

    return np.array(_NF4, np.float32)[codes.astype(np.uint8)]
