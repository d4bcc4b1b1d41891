"""A model that is to be written, as protobuf messages whose large tensors are still where they were read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.protobuf.schema import Proto
from graphdot.storage.versions import FileVersion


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


def function_piece(function: Graph, field_name: str) -> Piece:
    """`field_name` is that of its nodes."""
    nodes = [(field_name, Piece(node.proto, function, node)) for node in function.nodes]
    return Piece(copied(function.proto, field_name), function, children=nodes)
