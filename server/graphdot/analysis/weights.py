"""The values of stored tensors."""

from graphdot.dialects.registry import dialect_of
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Scalar, Tensor
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member


def has_values(graph: Graph, tensor: Tensor) -> bool:
    """Whether `first_values` is worth asking. It reads nothing."""
    return _is_dense_or_expanded(graph, tensor) and bool(tensor.payload or tensor.values)


def first_values(graph: Graph, member: Member, tensor: Tensor, count: int) -> tuple[Scalar, ...]:
    """Reads no more of a weight than that. `member` is the one that holds the tensor."""
    values = tensor.values
    if values is None and _is_dense_or_expanded(graph, tensor):
        values = dialect_of(graph.model).tensor_data(graph, member, tensor).first(count)
    if values is None:
        raise UnreadableFile(f"the values of a {tensor.describe()} cannot be shown")
    return values[: min(count, tensor.type.size or count)]


def content_digest(graph: Graph, member: Member, tensor: Tensor) -> bytes:
    """The same however a file stores the elements. Raises `UnreadableFile` if they are not to be had."""
    return dialect_of(graph.model).tensor_data(graph, member, tensor).digest()


def _is_dense_or_expanded(graph: Graph, tensor: Tensor) -> bool:
    return not tensor.sparse or dialect_of(graph.model).expands_sparse
