"""The tensors that a model stores, and their elements a chunk at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphdot.dialects.registry import dialect_of
from graphdot.errors import FileChanged, NodeNotFound, UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.ir.types import UNKNOWN, dtype_bits

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

# A constant node with so few indices or flags is a shape, a list of axes or the like, and no weight.
_MOST_SETTINGS = 16
_SETTING_DTYPES = ("int32", "int64", "bool", "string")


class Run(NamedTuple):
    """Elements, each of which stands for `times` of them."""

    elements: Array
    times: int = 1


@dataclass(frozen=True, eq=False)
class StoredTensor:
    graph: Graph
    member: Member
    tensor: Tensor

    @property
    def name(self) -> str:
        return next(filter(None, self.member.defines), self.member.label)

    @property
    def bytes(self) -> int | None:
        """Those of its elements. Of strings and sparse tensors, those in the file, where it says."""
        if self.tensor.compression:
            return self.tensor.compression.bytes
        size, bits = self.tensor.type.size, dtype_bits(self.tensor.type.dtype)
        payload = self.tensor.payload
        if (bits is None or self.tensor.sparse) and payload and payload.length >= 0:
            return payload.length
        if self.tensor.type.dtype == "string" and (values := self.tensor.values) is not None:
            return sum(len(str(value).encode()) for value in values)
        return None if size is None or bits is None else (size * bits + 7) // 8

    def data(self) -> TensorData:
        return dialect_of(self.graph.model).tensor_data(self.graph, self.member, self.tensor)

    def runs(self) -> Iterator[Run]:
        """Every element, in order unless the tensor is sparse. Raises `UnreadableFile`, saying why."""
        of_type = self.tensor.type
        if of_type.size == 0:
            return
        if self.tensor.stored is None and self.tensor.values is not None:
            yield Run(np.array(self.tensor.values, elements.numpy_type(of_type.dtype)))
            return
        data = self.data()
        missing = of_type.size or 0
        last = None
        for last in data.arrays():
            missing -= len(last)
            yield Run(last)
        if missing <= 0:
            return
        if self.tensor.sparse:
            yield Run(np.zeros(1, elements.numpy_type(of_type.dtype)), missing)
        elif last is None or isinstance(data, RawData):
            raise UnreadableFile("the file holds fewer values than the tensor's shape says")
        else:
            yield Run(last[-1:], missing)


@dataclass(frozen=True, eq=False)
class StoredVariable(StoredTensor):
    """A value in a checkpoint. Its `member` is its own node if that is certain, else any of the graph."""

    variable_name: str
    # Or else why the checkpoint cannot be read.
    contents: TensorData | str

    @property
    def name(self) -> str:
        return self.variable_name

    def data(self) -> TensorData:
        if isinstance(self.contents, str):
            raise UnreadableFile(self.contents)
        return self.contents


def stored_tensors(model: Model) -> list[StoredTensor]:
    """The initializers and constants of every graph in file order, and then the checkpoint's variables."""
    found = []
    for graph in model.graphs:
        literals = (node for node in graph.nodes if node.info.is_literal)
        for member in (*graph.initializers, *literals):
            tensor = member.constant
            if tensor and _is_weight(member, tensor):
                found.append(StoredTensor(graph, member, tensor))
    return [*found, *_variables(model)]


def _variables(model: Model) -> list[StoredVariable]:
    dialect, graph = dialect_of(model), model.main
    if not (dialect.state_files(model) and graph.nodes):
        return []
    nodes = {node.name: node for node in graph.nodes if node.info.is_variable}
    any_node = next((node for node in graph.nodes if not node.info.is_stored), graph.nodes[0])
    try:
        variables = dialect.variables(model)
    except FileChanged:
        raise
    except UnreadableFile as error:
        return [StoredVariable(graph, any_node, Tensor(UNKNOWN), "variables", str(error))]
    repeats = Counter(variable.name for variable in variables)
    found = []
    for key, name, data in variables:
        unique = name if repeats[name] == 1 else key
        found.append(StoredVariable(graph, nodes.get(unique, any_node), Tensor(data.type), unique, data))
    return found


def _is_weight(member: Member, tensor: Tensor) -> bool:
    if isinstance(member, Node):
        return tensor.type.dtype not in _SETTING_DTYPES or (tensor.type.size or 0) > _MOST_SETTINGS
    # Such a variable is state that the runtime resets, so it has no values.
    return member.what != "variable"


def stored_in(graph: Graph, member: Member) -> StoredTensor | None:
    """Any constant, even one that is no weight, or a variable that has its values in a checkpoint."""
    if member.info.is_variable:
        return next((each for each in _variables(graph.model) if each.member is member), None)
    tensor = member.constant
    return StoredTensor(graph, member, tensor) if tensor else None


def stored_named(graphs: Sequence[Graph], name: str) -> StoredTensor:
    """By the name of the tensor or of its node, in the first graph that has one."""
    for graph in graphs:
        with suppress(NodeNotFound):
            if stored := stored_in(graph, graph.definition(name) or graph.member(name)):
                return stored
    for variable in _variables(graphs[0].model):
        if variable.name == name:
            return variable
    raise NodeNotFound(f"no weight named {name!r}")
