"""An edge, as the callables of the Python API see it."""

from typing import NamedTuple

from graphdot.ir.members import Member
from graphdot.ir.types import ValueType


class Edge(NamedTuple):
    """What `edge_label` and `edge_cost` are called with. Either end may be a declared value."""

    source: Member
    target: Member
    # Which output of the source, and which input of the target; a value that a subgraph captures has slot -1.
    port: int
    slot: int
    control: bool
    # Of the tensor. A control edge has the source's name, and no type.
    name: str
    type: ValueType
