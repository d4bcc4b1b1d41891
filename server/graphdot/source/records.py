"""What a model records of its source, by file and line."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from graphdot.analysis.running import running_nodes
from graphdot.caching import kept_on, lazy
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node
from graphdot.ir.source import SourceFrame

# The methods that frameworks run for a module or a layer.
_ENTRIES = ("forward", "call", "__call__")


class Use(NamedTuple):
    """A node that a line made, itself or through a call."""

    graph: Graph
    node: Node
    # Its place among all nodes that have a source.
    order: int
    # Equal for the nodes of one run of the line's function.
    invocation: Hashable
    # The module that the line called to make it; empty for none.
    callee: str


@dataclass(eq=False)
class RecordedLine:
    frame: SourceFrame
    uses: list[Use] = field(default_factory=list)
    # Those of the modules whose `forward` ran it, as far as the model says.
    classes: set[str] = field(default_factory=set)
    # Whether it only started the export, and so lies behind every node.
    is_export: bool = False


@dataclass(eq=False)
class RecordedFile:
    path: str
    lines: dict[int, RecordedLine] = field(default_factory=dict)

    @lazy
    def functions(self) -> list[list[RecordedLine]]:
        """The lines that ran in one function, in order. Many functions are named `forward`."""
        together: dict[Hashable, list[RecordedLine]] = {}
        for line in self.lines.values():
            for invocation in {use.invocation for use in line.uses} or {line}:
                together.setdefault(invocation, []).append(line)
        body_of = {line: {line} for line in self.lines.values()}
        for lines in set(map(tuple, together.values())):
            joined = set().union(*(body_of[line] for line in lines))
            body_of.update(dict.fromkeys(joined, joined))
        bodies = {id(body): sorted(body, key=lambda line: line.frame.line) for body in body_of.values()}
        return sorted(bodies.values(), key=lambda body: body[0].frame.line)


def recorded_files(model: Model) -> Mapping[str, RecordedFile]:
    return kept_on(model, _index)


def _index(model: Model) -> dict[str, RecordedFile]:
    files: dict[str, RecordedFile] = {}

    def line_of(frame: SourceFrame) -> RecordedLine:
        file = files.get(frame.file) or files.setdefault(frame.file, RecordedFile(frame.file))
        return file.lines.get(frame.line) or file.lines.setdefault(frame.line, RecordedLine(frame))

    running = [(graph, node) for graph, node in running_nodes(model, model.main.signatures) if node.source]
    for order, (graph, node) in enumerate(running):
        frames, scope, classes = node.source, node.scope, node.scope_classes
        for at, frame in enumerate(frames):
            line, depth = line_of(frame), frame.depth
            # A recursive call has the line in its trace twice.
            if line.uses and line.uses[-1].node is node:
                continue
            module = scope[:depth] if depth else ()
            callee = scope[depth] if depth is not None and depth < len(scope) else ""
            invocation = graph, frame.function, module, frames[at + 1 :]
            line.uses.append(Use(graph, node, order, invocation, callee))
            if frame.function == "forward" and depth and depth <= len(classes):
                line.classes.add(classes[depth - 1])
    lines = [line for file in files.values() for line in file.lines.values()]
    for line in lines if len(lines) > 1 else ():
        line.is_export = len(line.uses) == len(running) and line.frame.function not in _ENTRIES
    # A node that no signature runs has no part in a line's figures, but still leads to its source.
    if len(running) < sum(map(len, model.graphs)):
        for frames in {node.source for graph in model.graphs for node in graph.nodes}:
            for frame in frames:
                line_of(frame)
    return files
