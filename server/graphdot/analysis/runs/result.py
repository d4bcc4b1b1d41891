"""What a run found, as `graphdot run --json` prints it. docs/running.md describes the fields."""

from typing import NotRequired, TypedDict


class TensorJson(TypedDict):
    dtype: str
    shape: list[int] | None
    # Of the finite elements.
    min: float | None
    max: float | None
    mean: float | None
    nonFinite: int


class NodeJson(TypedDict):
    seconds: float
    # The runtime's op, where it is another; and the node that has this one's time.
    kernel: NotRequired[str]
    fusedInto: NotRequired[str]


class InputJson(TypedDict):
    dtype: str
    shape: list[int]
    given: bool


class BirthJson(TypedDict):
    node: str
    tensor: str
    kind: str
    # The weight or the input that the node has it from.
    source: str | None


class FailureJson(TypedDict):
    # None if it is the model as a whole that fails.
    node: str | None
    message: str


class DifferenceJson(TypedDict):
    node: str
    tensor: str
    other: str
    # None where the shapes differ.
    maxError: float | None
    cosine: float | None
    relativeError: float
    # The relative error that the node makes when it is given the other model's values.
    addedError: float
    otherShape: NotRequired[list[int]]
    unlikeNonFinite: NotRequired[int]


class AgainstJson(TypedDict):
    path: str
    runtime: str
    tolerance: float
    # In the order of the flow.
    tensors: list[DifferenceJson]
    # The nodes that add error, those that add most first.
    ranking: list[str]


class RunJson(TypedDict):
    path: str
    runtime: str
    inputs: dict[str, InputJson]
    outputs: list[str]
    tensors: dict[str, TensorJson]
    nodes: dict[str, NodeJson]
    # Of all kernels, also those that lead to no node. None without a profiled run.
    seconds: float | None
    firstNonFinite: BirthJson | None
    failure: FailureJson | None
    firstDivergence: DifferenceJson | None
    against: AgainstJson | None
    notes: list[str]


def has_findings(run: RunJson) -> bool:
    return bool(run["firstNonFinite"] or run["failure"] or run["firstDivergence"])
