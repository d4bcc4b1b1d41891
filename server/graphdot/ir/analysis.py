"""A model together with what analysis has found out about it."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

from graphdot.caching import lazy
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Declared, Member
from graphdot.ir.overlay import Overlay
from graphdot.ir.problems import Problem
from graphdot.ir.types import UNKNOWN, Dim, ValueType


@dataclass(frozen=True, eq=False)
class Run:
    """What was inferred for a graph on one of the calls to it."""

    graph: Graph
    # Empty if it is the same for every call.
    inferred: Mapping[Member, tuple[ValueType, ...]]
    calls: Mapping[Member, Sequence["Run"]]
    # For a graph of a loop, how often it runs, if that is known.
    times: int | None = None


class Batch(NamedTuple):
    """How to tell sizes at a batch of one. The defaults are for shapes that were not inferred."""

    # The open dimensions that are the batch wherever they occur. None stands for all without a name.
    dims: frozenset[Dim] = frozenset()
    # Whether any other open dimension may follow from the batch.
    may_derive: bool = True
    # The main graph inferred once more with its batch as 1, where its own `dims` do not tell all.
    # `dims` are then those of this run.
    at_one: Run | None = None
    # The inputs whose first size is a batch without a name.
    unnamed_in: tuple[Member, ...] = ()


class DataSize(NamedTuple):
    """A size that depends on data, such as the number of boxes that a detector keeps."""

    # It appears in shapes under this name, and can be pinned by it or by any of the `aliases`.
    name: str
    graph: Graph
    # The node that finds it out.
    node: Member
    aliases: tuple[str, ...] = ()
    # Set if it is pinned, or follows from constants.
    value: int | None = None
    # The number of elements that it counts among, if that is known.
    most: int | None = None


class DeclaredSize(NamedTuple):
    """A size that the file states with a name which no input has, and what that size was found to be."""

    stated: str
    inferred: int | str


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that hover, pictures and reports show. Everything here belongs to this one version."""

    model: Model
    # The inferred type of each output of a node or a declared input.
    inferred: Mapping[Member, tuple[ValueType, ...]] = field(default_factory=dict)
    problems: Sequence[Problem] = ()
    # Whether inference is still running for this version.
    pending: bool = False
    # Remarks for the user, such as why there is no inference.
    notes: Sequence[str] = ()
    # Whether nothing was inferred because TensorFlow is not installed.
    lacks_tensorflow: bool = False
    # The runs that each node may start. A node that is itself run several times has none here; see `within`.
    calls: Mapping[Member, Sequence[Run]] = field(default_factory=dict)
    batch: Batch = field(default_factory=Batch)
    data_sizes: Sequence[DataSize] = ()
    # Infers the model again, with the same workers, for other shapes of its inputs by name.
    at_shapes: "Callable[[Mapping[str, Sequence[int | None]]], Analysis] | None" = None
    # What a run, a profile or a table says of its nodes.
    overlay: Overlay | None = None

    def within(self, run: Run) -> "Analysis":
        """`inferred` holds what is true of all calls to a function. This has what is true of one."""
        return replace(self, inferred=ChainMap(run.inferred, self.inferred), calls=run.calls)  # type: ignore[arg-type]

    def output_types(self, graph: Graph, member: Member) -> tuple[ValueType, ...]:
        """What was inferred, with gaps filled from what the file states."""
        stated = member.stated_types(graph)
        inferred = self.inferred.get(member)
        if inferred is None:
            return stated
        return tuple(a.refined(b) for a, b in zip_longest(inferred, stated, fillvalue=UNKNOWN))

    def type_of(self, value: Value | None) -> ValueType:
        if value is None:
            return UNKNOWN
        types = self.output_types(value.graph, value.producer)
        return types[value.port] if 0 <= value.port < len(types) else UNKNOWN

    def declared_type(self, graph: Graph, member: Declared) -> ValueType:
        """The type of a declared value, be it one that the graph is given or one that it points to."""
        if member.defines:
            return self.output_types(graph, member)[0]
        refs = () if member.converts else member.refs
        return self.type_of(graph.resolve(refs[0]) if refs else None).refined(member.type)

    def problems_of(self, member: Member) -> Sequence[Problem]:
        return self._by_member.get(member, ())

    @lazy
    def _by_member(self) -> dict[Member | None, list[Problem]]:
        index: dict[Member | None, list[Problem]] = {}
        for problem in self.problems:
            index.setdefault(problem.member, []).append(problem)
        return index
