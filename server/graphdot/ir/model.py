"""One version of one file."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from graphdot.caching import lazy
from graphdot.cancel import CancelToken
from graphdot.errors import NodeNotFound
from graphdot.ir.body import GraphBody
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node, Ref
from graphdot.ir.problems import Problem
from graphdot.storage.sources import Source
from graphdot.storage.versions import FileVersions
from graphdot.text.buffer import Buffer
from graphdot.text.wording import first_few


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A snapshot: later edits make new models and never change this one, so any thread may read it."""

    # One of the formats that its dialect lists, and that dialect's name in the registry.
    format: str
    dialect: str
    # The main graphs: one, or one for each meta graph.
    bodies: Sequence[GraphBody]
    # The file that holds the graph; for a SavedModel folder, the file inside it.
    path: Path | None = None
    # None for a binary file.
    text: Buffer | None = None
    parse_ref: Callable[[str], Ref] = Ref
    # Builds the file's protobuf message, without large tensors.
    build_proto: Callable[[], Any] = lambda: None
    # Parses all that reading left for later, and gives the `syntax` and `unknown-field` problems.
    find_syntax_problems: Callable[[CancelToken], Sequence[Problem]] = lambda cancel: ()
    # The bytes that the offsets of a binary model's payloads count in.
    source: Source | None = None
    # What its dialect keeps of the file to write parts of it.
    stored: object = None
    # Its other files, such as those of external tensors, as they were when it was read.
    files: FileVersions = field(default_factory=FileVersions)
    # Facts about the file as a whole, such as its producer.
    metadata: Mapping[str, str] = field(default_factory=dict)
    # All that it says of itself outside its graphs, such as its opsets, by name. An empty value is not set.
    read_header: Callable[[], Mapping[str, str]] = dict
    # The file that holds the weights of an OpenCV-style text graph.
    companion: Model | None = None

    def __repr__(self) -> str:
        return f"<Model {self.format} {self.path or ''}>"

    @property
    def main(self) -> Graph:
        return self.roots[0]

    @property
    def open_bytes(self) -> Callable[[], BinaryIO] | None:
        return self.source.open if self.source else None

    @lazy
    def roots(self) -> tuple[Graph, ...]:
        return tuple(Graph(self, body, f"meta_graph_{n}" if n else "") for n, body in enumerate(self.bodies))

    @lazy
    def graphs(self) -> tuple[Graph, ...]:
        """The main graph first, then each function and nested subgraph once."""
        found = []
        pending = list(reversed(self.roots))
        while pending:
            graph = pending.pop()
            found.append(graph)
            nested = [subgraph for owned in graph.subgraphs.values() for _, subgraph in owned]
            pending += reversed([*nested, *graph.functions])
        return tuple(found)

    @lazy
    def proto(self) -> Any:
        return self.build_proto()

    def graph(self, id_or_name: str) -> Graph:
        named = [graph for graph in self.graphs if id_or_name in (graph.id, graph.name)]
        if named:
            return min(named, key=lambda graph: graph.id != id_or_name)
        known = [graph.id for graph in self.graphs if graph.id]
        raise NodeNotFound(
            f"no graph named {id_or_name!r}; "
            + (f"choose from {first_few(known)}" if known else "it has one")
        )

    def find(self, key: str) -> tuple[Graph, Member] | None:
        """The member that has this key of `Graph.keys`."""
        for graph in self.graphs:
            if key.startswith(f"{graph.id}|") and key in graph.by_key:
                return graph, graph.by_key[key]
        return None

    def member_at(self, offset: int) -> tuple[Graph, Member] | None:
        for root in self.roots:
            for graph in (*root.functions, root):
                extent = graph.body.extent
                if (extent is None or extent.touches(offset)) and (found := _member_at(graph, offset)):
                    return found
        return None


def _member_at(graph: Graph, offset: int) -> tuple[Graph, Member] | None:
    """The innermost member whose text holds `offset`."""
    offset_in_body = offset - graph.base
    nearest = 0
    for segment, start in reversed(graph.body.segments):
        local = offset_in_body - start
        if start < nearest:
            break
        last = bisect_right(segment.origins, local) if local >= 0 else 0
        if not last:
            continue
        nearest = start
        # A cursor between two members touches both, so those of the origin before count too.
        origin = segment.origins[last - 1]
        first = bisect_left(segment.origins, origin)
        for index in reversed(range(max(first - 1, 0), last)):
            member = segment.members[index]
            if member.extent and member.extent.touches(local - segment.origins[index]):
                inner = graph.subgraphs_of(member) if isinstance(member, Node) else ()
                return next(
                    filter(None, (_member_at(subgraph, offset) for _, subgraph in inner)), (graph, member)
                )
    return None
