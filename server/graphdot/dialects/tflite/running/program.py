"""What LiteRT's worker is told of a model besides its bytes. It runs on Python 3.9 too."""

from __future__ import annotations

from typing import TypedDict

from graphdot.runtimes.messages import Chunk


class Program(TypedDict):
    file: list[Chunk]
    # Of the first subgraph's tensors, and of its operators.
    tensors: list[str]
    operators: list[str]
    # The operators that run other subgraphs.
    callers: list[int]
