"""An ONNX model in parts, from which a worker joins the whole or any one node. It runs on Python 3.9 too."""

from __future__ import annotations

from typing import TypedDict

from graphdot.runtimes.messages import Chunk


class Step(TypedDict):
    position: int
    # As a field of a GraphProto.
    node: list[Chunk]
    # What it reads of the inputs and of other nodes' outputs, and what of `Program.constants`.
    reads: list[str]
    constants: list[str]
    # Each output, with the element type that the file states, or 0.
    writes: dict[str, int]
    # Indices into `Program.functions`.
    functions: list[int]


class Program(TypedDict):
    # The ModelProto without its graph and its functions, and each of those functions as a field.
    header: bytes
    functions: list[list[Chunk]]
    # The fields of the GraphProto other than its nodes and initializers.
    interface: list[Chunk]
    # Producers first.
    steps: list[Step]
    # The initializers and Constant nodes as fields, by name; and which of them are initializers.
    constants: dict[str, list[Chunk]]
    initializers: list[str]
    # By ONNX Runtime's name for an element type, its number and GraphDot's name.
    element_types: dict[str, tuple[int, str]]
    # Where the external tensors are that were not taken inside.
    folder: str
