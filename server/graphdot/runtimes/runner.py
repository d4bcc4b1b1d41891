"""What a dialect provides so that its models can be run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Node
from graphdot.ir.quantization import Quantization
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.runtimes.host import Runtime
from graphdot.runtimes.messages import Chunk, Kernel
from graphdot.storage.streams import Stream
from graphdot.storage.versions import FileVersion

WRITES_FILES = "writes files"
READS_FILES = "reads files"
CALLS_PYTHON = "calls Python"
USES_NETWORK = "uses the network"
LOADS_CODE = "loads compiled code"


class Port(NamedTuple):
    """An input or an output of the graph that is run."""

    value: Value
    type: ValueType
    # What its callers may call it, the usual name first.
    names: tuple[str, ...]
    # Whether the graph has a value for an input that is not given.
    optional: bool = False

    @property
    def name(self) -> str:
        return self.names[0]


class Runner(ABC):
    """Of one model. The module of its `runtime` has these functions:

    `version()`, `measure(program, job) -> Measured` and `profile(program, feeds, folder) -> Profiled`.
    """

    runtime: Runtime
    # Where an image has its channels, if an input's shape does not tell.
    channel_axis = 3

    def __init__(self, model: Model) -> None:
        self.model = model
        self.graph: Graph = model.main

    @abstractmethod
    def program(self) -> object:
        """The model for the worker, in built-in types, with its weights still on disk."""

    @abstractmethod
    def hazard(self, node: Node) -> str:
        """What the op does besides computing, as `writes files`; empty if nothing."""

    def obstacle(self) -> str:
        """Why this model cannot be run; empty if it can."""
        return ""

    def notes(self) -> list[str]:
        """What a user should know of how it is run."""
        return []

    def inputs(self) -> list[Port]:
        return [
            Port(Value(self.graph, member, 0), member.type, (*member.aliases, member.name))
            for member in self.graph.inputs
        ]

    def outputs(self) -> list[Port]:
        values = ((member, self.graph.resolve(member.refs[0])) for member in self.graph.outputs)
        return [Port(value, member.type, (*member.aliases, member.name)) for member, value in values if value]

    def quantization(self, value: Value) -> Quantization | None:
        """How a tensor's integers stand for real numbers, if the file says."""
        return stated_type(value).quantization

    def completed(self, kernels: list[Kernel], folder: Path) -> list[Kernel]:
        """With what the worker's `profile` left in the folder."""
        return kernels


def stated_type(value: Value) -> ValueType:
    types = value.producer.stated_types(value.graph)
    return types[value.port] if 0 <= value.port < len(types) else UNKNOWN


def chunks(runs: Iterable[bytes | Stream]) -> list[Chunk]:
    """What lies in a file stays there, for the worker to read when it needs it."""
    return [run if isinstance(run, bytes) else _chunk(run) for run in runs]


def _chunk(stream: Stream) -> Chunk:
    if isinstance(stream.source, FileVersion):
        return str(stream.source.path.absolute()), stream.offset, stream.length
    return stream.read(stream.length)
