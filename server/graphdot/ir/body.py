"""The contents of a graph, in the form that versions of a text share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from graphdot.caching import lazy
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.signature import OpSignature
from graphdot.text.span import Span

GraphKind = Literal["main", "function", "subgraph"]


class Segment:
    """A run of members with indexes of its own.

    A graph's index is the list of its segments' indexes. An edit replaces one segment of a few hundred
    members, and a look-up probes each segment, so neither does work for every node.
    """

    def __init__(self, members: Sequence[Member], origins: Sequence[int] | None = None) -> None:
        self.members = members
        # Where each member's own offsets start, in ascending order, counted from the segment's start.
        self.origins = [0] * len(members) if origins is None else origins

    def may_name(self, name: str) -> bool:
        """False only if no member has, defines or uses it. Asking first can spare making the members."""
        return True

    def index(self) -> None:
        """Makes its members and indexes now, so that no look-up has to."""
        _ = self.owners, self.definitions, self.used, self.typed

    @lazy
    def nodes(self) -> list[Node]:
        return [member for member in self.members if isinstance(member, Node)]

    @lazy
    def declared(self) -> list[Declared]:
        return [member for member in self.members if isinstance(member, Declared)]

    @lazy
    def owners(self) -> list[Node]:
        """The nodes that have subgraphs."""
        return [node for node in self.nodes if node.bodies]

    @lazy
    def definitions(self) -> dict[str, Member]:
        """The first member to define each symbol."""
        index = {symbol: member for member in reversed(self.members) for symbol in member.defines}
        index.pop("", None)
        return index

    @lazy
    def definition_count(self) -> int:
        """With repeats, unlike `definitions`."""
        return sum(len(member.defines) - member.defines.count("") for member in self.members)

    @lazy
    def used(self) -> frozenset[str]:
        return frozenset([symbol for member in self.members for symbol in member.uses]) - {""}

    @lazy
    def imported(self) -> frozenset[str]:
        """What it uses and does not define."""
        return self.used.difference(self.definitions)

    @lazy
    def typed(self) -> dict[str, list[Declared]]:
        """The declarations that state the type of a value of their own name."""
        index: dict[str, list[Declared]] = {}
        for member in self.declared:
            if member.role in ("annotation", "initializer") or member.inputs == (member.name,):
                index.setdefault(member.name, []).append(member)
        return index

    @lazy
    def origin_of(self) -> dict[Member, int]:
        return dict(zip(self.members, self.origins, strict=True))


@dataclass(frozen=True, eq=False)
class GraphBody:
    name: str
    kind: GraphKind
    # Each segment with its start: in the text or, for a subgraph, from its owner's origin.
    segments: Sequence[tuple[Segment, int]]
    # Builds the graph's protobuf message, without large tensors.
    build_proto: Callable[[], Any] = lambda: None
    # The functions that a main graph brings with it.
    functions: Sequence[GraphBody] = ()
    # What a node must name to call this function: the dialect decides how a domain is part of it.
    call_name: str = ""
    # A function's own signature, built on demand.
    build_signature: Callable[[], OpSignature | None] = lambda: None
    # The version of each op domain. A subgraph has none, and uses its parent's.
    versions: Mapping[str, int] = field(default_factory=dict)
    # The names under which a caller runs it, where a model has several ways in.
    signature_keys: tuple[str, ...] = ()
    # Counted like the segments' starts.
    extent: Span | None = None
    name_span: Span | None = None

    def naming(self, name: str) -> Iterator[Segment]:
        return (segment for segment, _ in self.segments if segment.may_name(name))

    @lazy
    def captured(self) -> tuple[str, ...]:
        """The symbols that it reads and does not define, sorted."""
        missing = {symbol for segment, _ in self.segments for symbol in segment.imported}
        for segment, _ in self.segments:
            missing -= segment.definitions.keys() & missing
        return tuple(sorted(missing))
