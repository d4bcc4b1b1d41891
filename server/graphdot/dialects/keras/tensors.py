"""A weight as a tensor of the IR."""

from typing import NamedTuple

from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Payload, Tensor
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.ir.types import ValueType
from graphdot.storage.streams import Stream


class Absent(NamedTuple):
    """Why a weight has no values."""

    reason: str
    is_fault: bool = False


def stored_tensor(of_type: ValueType, contents: Absent | bytes | TensorData, dataset: str = "") -> Tensor:
    if isinstance(contents, Absent):
        return Tensor(of_type, stored=contents)
    if isinstance(contents, bytes):
        data = RawData(of_type, Stream.of(contents))
        return Tensor(of_type, decode=lambda: elements.from_bytes(contents, of_type.dtype), stored=data)
    offset = contents.stream.offset if isinstance(contents, RawData) else 0
    return Tensor(
        of_type, Payload(offset, (of_type.size or 0) * contents.element_bytes, part=dataset), stored=contents
    )


def tensor_data(tensor: Tensor) -> TensorData:
    contents: Absent | TensorData = tensor.stored
    if isinstance(contents, Absent):
        raise UnreadableFile(contents.reason)
    return contents
