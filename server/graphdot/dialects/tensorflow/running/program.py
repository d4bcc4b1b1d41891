"""A frozen graph, as TensorFlow's worker takes it. It runs on Python 3.9 too."""

from __future__ import annotations

from typing import TypedDict

from graphdot.runtimes.messages import Chunk


class Program(TypedDict):
    # The GraphDef.
    graph: list[Chunk]
    # The position and name of each node to measure, producers first. Those inside a loop are not among them.
    steps: list[tuple[int, str]]
    outputs: list[str]
