"""Read, check, draw, compare, run and edit ML models. Only what is exported here is public."""

from graphdot.api import Picture, check, costs, extract, load, render
from graphdot.api_diff import Diff, diff
from graphdot.api_edit import edit
from graphdot.api_queries import find, read_weight, shapes, source_lines, weights
from graphdot.api_run import RunResult, run
from graphdot.drawing.edge import Edge
from graphdot.errors import (
    GraphDotError,
    InvalidGraph,
    InvalidOption,
    NodeNotFound,
    OutputExists,
    Refused,
    UnreadableFile,
)
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Node
from graphdot.ir.problems import Problem

__all__ = [
    "Declared",
    "Diff",
    "Edge",
    "Graph",
    "GraphDotError",
    "InvalidGraph",
    "InvalidOption",
    "Model",
    "Node",
    "NodeNotFound",
    "OutputExists",
    "Picture",
    "Problem",
    "Refused",
    "RunResult",
    "UnreadableFile",
    "check",
    "costs",
    "diff",
    "edit",
    "extract",
    "find",
    "load",
    "read_weight",
    "render",
    "run",
    "shapes",
    "source_lines",
    "weights",
]
