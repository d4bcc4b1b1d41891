"""Read, query and draw TensorFlow and ONNX graphs. What is exported here is public; all else is internal."""

from graphdot.api import Picture, check, load, render
from graphdot.errors import GraphDotError, InvalidGraph, InvalidOption, NodeNotFound, UnreadableFile
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Node
from graphdot.ir.model import Model
from graphdot.ir.problems import Problem
from graphdot.render.edge import Edge

__all__ = [
    "Declared",
    "Edge",
    "Graph",
    "GraphDotError",
    "InvalidGraph",
    "InvalidOption",
    "Model",
    "Node",
    "NodeNotFound",
    "Picture",
    "Problem",
    "UnreadableFile",
    "check",
    "load",
    "render",
]
