"""A part of a model, as analysis chooses it and a dialect's writer turns it into a model of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import ValueType
from graphdot.storage.versions import FileVersion
from graphdot.syntax.schema import Proto


@dataclass(frozen=True)
class Part:
    """Of a main graph."""

    graph: Graph
    # The nodes and declared values that stay, producers first.
    members: Sequence[Member]
    # The values that become inputs, and those that become outputs.
    cuts: Mapping[Value, ValueType]
    outputs: Mapping[Value, ValueType]

    @property
    def nodes(self) -> list[Node]:
        return [member for member in self.members if isinstance(member, Node)]


class Piece(NamedTuple):
    """A message to write, followed by `children`: further values of its fields, by field name.

    The large tensors in `message` are still where they were read from, which `member` tells for a text.
    """

    message: Proto
    graph: Graph
    member: Member | None = None
    children: Sequence[tuple[str, "Piece"]] = ()


@dataclass
class Draft:
    """A model that is ready to be written."""

    root: Piece
    inputs: list[str]
    outputs: list[str]
    nodes: int
    notes: list[str] = field(default_factory=list)
    # The files to copy along with it, each under its path from the model's folder.
    copies: Mapping[Path, FileVersion] = field(default_factory=dict)


def copied(message: Proto, *without: str) -> Proto:
    copy = type(message)()
    copy.CopyFrom(message)
    for name in without:
        copy.ClearField(name)
    return copy


def unused_name(name: str, taken: set[str]) -> str:
    """Adds it to `taken`."""
    chosen, number = name, 0
    while chosen in taken:
        number += 1
        chosen = f"{name}_{number}"
    taken.add(chosen)
    return chosen


def called_functions(graph: Graph, nodes: Sequence[Node]) -> list[Graph]:
    """Those that the nodes run, directly or not, in file order."""
    seen: set[Graph] = set()
    pending = [(graph, nodes)] if graph.functions else []
    while pending:
        current, inside = pending.pop()
        for node in inside:
            for _, body in node.runs(current):
                if body not in seen:
                    seen.add(body)
                    pending.append((body, body.nodes))
    return [function for function in graph.functions if function in seen]


def function_piece(function: Graph, field_name: str) -> Piece:
    """`field_name` is that of its nodes."""
    nodes = [(field_name, Piece(node.proto, function, node)) for node in function.nodes]
    return Piece(copied(function.proto, field_name), function, children=nodes)
