"""What the server and an inference worker send each other. This runs in both, under the rules in child.py."""

from __future__ import annotations

from typing import Any, NamedTuple, Optional

# A dtype, a shape and the same again for what a container holds. Each may be None.
PlainType = tuple[Optional[str], Optional[tuple[Any, ...]], Any]  # noqa: UP045 - evaluated on Python 3.9


class MemberSpec(NamedTuple):
    """A node or a declared value. It travels as a plain tuple, which is quicker by the hundred thousand."""

    # A node's serialized message, or a small constant's.
    message: bytes
    role: str
    name: str
    defines: tuple[str, ...]
    # Its data inputs, each as symbol, port and output name.
    refs: tuple[tuple[str, int, str], ...]
    uses: tuple[str, ...]
    op: str
    domain: str
    type: PlainType | None


class GraphSpec(NamedTuple):
    """Graphs are known by their place in the request, and members by their place in their graph."""

    kind: str
    call_name: str
    root: int
    companion: int | None
    versions: dict[str, int]
    # A function's, in the form that the dialect's engine and worker agree on.
    signature: Any
    # Each is a pickled list of `MemberSpec`, so that a worker can tell the ones that it has seen.
    segments: list[bytes]
    inputs: list[int]
    outputs: list[int]
    # The inputs whose initializer is only a default.
    defaults: list[int]
    # The contents of small constants that lie in other files.
    external: dict[int, bytes]
    pins: dict[int, tuple[Any, ...]]
    # By their owner and its attribute.
    subgraphs: dict[int, dict[str, int]]


class RunResult(NamedTuple):
    """One pass over one graph."""

    graph: int
    # The row of types of each member; None if they are the graph's own.
    rows: list[int] | None
    # By the node that starts them: each run's number, and how often it repeats if that is known.
    calls: dict[int, list[tuple[int, int | None]]]


class FaultResult(NamedTuple):
    graph: int
    position: int
    # As in `ShapeFault`.
    kind: str
    key: int | str
    detail: Any
    about: tuple[PlainType, ...]
    # False in a branch that may never run with these shapes.
    sure: bool


class DataSizeResult(NamedTuple):
    """As `DataSize`."""

    name: str
    graph: int
    position: int
    aliases: tuple[str, ...] = ()
    value: int | None = None
    most: int | None = None
    # The outputs and axes that are to be given its name, for a worker whose shapes hold no names.
    places: tuple[tuple[int, int], ...] = ()


class InferenceReply(NamedTuple):
    # Rows of types, one type for each output. Row 0 is for a member of which nothing is known.
    types: list[tuple[PlainType, ...]]
    # For each graph, the row of each member. A graph that was never entered has none.
    graphs: list[list[int]]
    runs: list[RunResult]
    faults: list[FaultResult]
    # Whether calls and loops were nested too heavily to follow them all.
    exhausted: bool
    known_ops: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    data_sizes: tuple[DataSizeResult, ...] = ()
    # Each as `DeclaredSize`.
    declared_sizes: tuple[tuple[str, Any], ...] = ()
    # The rows of `types` that come of a size other than the one which the file states.
    stale_rows: frozenset[int] = frozenset()
