"""What a dialect's shape inference is given, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from graphdot.cancel import CancelToken
from graphdot.ir.analysis import Batch, DataSize, DeclaredSize, Run
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.problems import Problem
from graphdot.ir.types import Shape, ValueType


@dataclass(frozen=True)
class Frameworks:
    """Where the user keeps a framework that is not installed beside GraphDot."""

    # Another interpreter, and the libraries of custom ops to load there.
    python: str | None = None
    op_libraries: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inference:
    # For the nodes and declared inputs of every graph.
    types: Mapping[Member, tuple[ValueType, ...]] = field(default_factory=dict)
    problems: Sequence[Problem] = ()
    notes: Sequence[str] = ()
    # Whether there is no result because the dialect's framework is not installed.
    framework_missing: bool = False
    # The model's op types that the engine knows, such as those from an op library.
    known_ops: frozenset[str] = frozenset()
    calls: Mapping[Member, Sequence[Run]] = field(default_factory=dict)
    batch: Batch = field(default_factory=Batch)
    data_sizes: Sequence[DataSize] = ()
    declared_sizes: Sequence[DeclaredSize] = ()
    # As in `Analysis`.
    voided: Collection[Member] = ()


class ShapeEngine(ABC):
    """Any thread may use one."""

    @abstractmethod
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        """With these inputs' shapes and named sizes pinned. Raises only `Cancelled`: a failure is a note."""

    def pinnable_inputs(self, graph: Graph) -> dict[str, Member]:
        """By each name that a user may give."""
        inputs = [member for member in graph.inputs if member.defines]
        return {name: member for member in inputs for name in (*member.aliases, member.name)}

    def warm_up(self) -> None:  # noqa: B027 - only an engine with a worker has anything to do
        """Starts whatever is slow to start, without waiting for it."""

    def close(self) -> None:  # noqa: B027
        """Ends what `warm_up` or `infer` started."""
