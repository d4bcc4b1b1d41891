"""The contents of ONNX's tensors."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphdot.dialects.onnx.external import external_stream
from graphdot.dialects.onnx.values import read_tensor
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.protobuf.tensor_data import MessageData


@dataclass(frozen=True)
class _SparseData(TensorData):
    values: TensorData
    indices: TensorData

    def chunks(self) -> Iterator[bytes]:
        yield from self.values.chunks()
        yield from self.indices.chunks()

    def first(self, count: int) -> None:
        return None

    def digest(self) -> bytes:
        return self.values.digest() + self.indices.digest()


def tensor_data(graph: Graph, member: Member, tensor: Tensor) -> TensorData:
    message = tensor.stored
    if message is None:
        raise UnreadableFile("the values are those of an attribute, not of a tensor")
    if tensor.sparse:
        values, indices = (
            tensor_data(graph, member, read_tensor(part)) for part in (message.values, message.indices)
        )
        return _SparseData(tensor.type, values, indices)
    if tensor.payload and tensor.payload.location:
        return RawData(tensor.type, external_stream(graph.model, tensor.payload))
    return MessageData(tensor.type, message, graph, member)
