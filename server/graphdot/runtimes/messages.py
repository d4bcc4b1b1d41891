"""What passes to and from a runtime's worker. Both sides import this, so it is written for Python 3.9."""

# ruff: noqa: UP007, UP045

from __future__ import annotations

from typing import Optional, TypedDict, Union

# Bytes, or where in a file they lie: its path, an offset and a length.
Chunk = Union[bytes, tuple[str, int, int]]
# An array: its dtype, its shape, and its elements.
Packed = tuple[str, tuple[int, ...], Union[bytes, list[bytes]]]
# A quantized tensor's scales, its zero points, and their axis if there are several.
Scales = tuple[tuple[float, ...], tuple[int, ...], Optional[int]]
# The node that failed, by its position in the graph or its name, if that is known; and the runtime's words.
Fault = tuple[Union[int, str, None], str]


class Job(TypedDict):
    """For a worker's `measure`, which also takes the program that its `Runner` made."""

    feeds: dict[str, Packed]
    scales: dict[str, Scales]
    # By tensor, the file to save it in for the run of another model.
    keep: dict[str, str]
    # By tensor, the files to compare it with.
    compare: dict[str, list[str]]
    # Whether those may have their channels on another axis, as between formats.
    any_layout: bool
    # Whether each tensor, once compared with its one file, takes that file's values. The next comparison then
    # shows only the error made since. Its distances are those before and after, where rounding leaves some.
    follow: bool


class Summary(TypedDict):
    """The range and the mean are those of the finite elements."""

    dtype: str
    shape: list[int] | None
    min: float | None
    max: float | None
    mean: float | None
    nans: int
    positive_infinities: int
    negative_infinities: int


class Distance(TypedDict):
    """Between two tensors. Where their shapes differ, only `other_shape` says anything."""

    other_shape: list[int] | None
    max_error: float
    relative_error: float
    cosine: float
    # The elements that are finite in one tensor only, or not finite in different ways.
    unlike: int


class Measured(TypedDict):
    tensors: dict[str, Summary]
    # One for each file of `Job.compare`; None where it holds no numbers.
    distances: dict[str, list[Distance | None]]
    fault: Fault | None


class Kernel(TypedDict):
    """What the runtime ran in place of one or more nodes. Its tensors may have been renamed."""

    name: str
    op: str
    seconds: float
    inputs: list[str]
    outputs: list[str]


class Profiled(TypedDict):
    kernels: list[Kernel]
    fault: Fault | None
