"""Takes each tensor of a run as it comes, so that none has to be kept in memory."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from graphdot.runtimes.messages import Distance, Fault, Job, Measured, Summary
from graphdot.runtimes.worker.reduction import distance, holds_numbers, summary, unmeasured


class Recorder:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._tensors: dict[str, Summary] = {}
        self._distances: dict[str, list[Distance | None]] = {}
        # Overflows are what is being looked for.
        np.seterr(all="ignore")

    def record(self, name: str, array: Any) -> None:
        """With `Job.follow`, this changes the array."""
        if not self._job["follow"]:
            self._tensors[name] = summary(array)
        kept, paths = self._job["keep"].get(name), self._job["compare"].get(name, [])
        if not (kept or paths) or not holds_numbers(array):
            return
        real = self._real(name, array)
        if kept:
            np.save(kept, real, allow_pickle=False)
        if paths:
            self._distances[name] = [self._distance(real, _loaded(path)) for path in paths]
        if paths and self._job["follow"]:
            other = _loaded(paths[0])
            if other.shape == array.shape and array.flags.writeable:
                self._overwrite(name, array, other)
            self._distances[name].append(self._distance(self._real(name, array), other))

    def record_opaque(self, name: str, dtype: str, shape: list[int] | None = None) -> None:
        """For a container, or elements that cannot be read."""
        self._tensors[name] = unmeasured(dtype, shape)

    def record_several(self, name: str, arrays: list[Any]) -> None:
        """A sequence has the statistics of all its tensors together."""
        found = summary(np.concatenate([array.ravel() for array in arrays] or [np.zeros(0)]))
        found["dtype"], found["shape"] = "sequence", None
        self._tensors[name] = found

    def result(self, fault: Fault | None = None) -> Measured:
        return {"tensors": self._tensors, "distances": self._distances, "fault": fault}

    def _real(self, name: str, array: Any) -> Any:
        scaling = self._scaling(name, array)
        if scaling is None:
            return array if array.dtype.isbuiltin == 1 else array.astype(np.float32)
        scale, zero_point = scaling
        return np.asarray((array.astype(np.float32) - zero_point) * scale)

    def _overwrite(self, name: str, array: Any, real: Any) -> None:
        if scaling := self._scaling(name, array):
            limits = np.iinfo(array.dtype)
            real = np.clip(np.rint(real / scaling[0]) + scaling[1], limits.min, limits.max)
        values = np.asarray(real).astype(array.dtype)
        np.copyto(array, values, where=np.isfinite(values) & np.isfinite(real))

    def _scaling(self, name: str, array: Any) -> tuple[Any, Any] | None:
        """The scales and the zero points, shaped to broadcast."""
        if name not in self._job["scales"] or array.dtype.kind not in "iu":
            return None
        scales, zero_points, axis = self._job["scales"][name]
        shape = [1] * array.ndim
        if len(scales) > 1:
            if axis is None or not -array.ndim <= axis < array.ndim or array.shape[axis] != len(scales):
                return None
            shape[axis] = len(scales)
        return np.array(scales, np.float32).reshape(shape), np.array(zero_points, np.float32).reshape(shape)

    def _distance(self, array: Any, other: Any) -> Distance | None:
        if other is None:
            return None
        found = [distance(array, aligned) for aligned in self._layouts(other, array.shape)]
        if found:
            return min(found, key=lambda each: each["relative_error"])
        shape = list(other.shape)
        return {"other_shape": shape, "max_error": 0.0, "relative_error": 1.0, "cosine": 0.0, "unlike": 0}

    def _layouts(self, other: Any, shape: tuple[int, ...]) -> Iterator[Any]:
        layouts = [other]
        if self._job["any_layout"] and other.ndim > 2:
            layouts += [np.moveaxis(other, 1, -1), np.moveaxis(other, -1, 1)]
        for layout in layouts:
            differs_in_ones = np.squeeze(layout).shape == tuple(size for size in shape if size != 1)
            if layout.shape == shape or (self._job["any_layout"] and differs_in_ones):
                yield layout


def _loaded(path: str) -> Any:
    """None if the other run did not get so far."""
    return np.load(path, allow_pickle=False) if os.path.exists(path) else None


class Live:
    """The values that some step has yet to read."""

    def __init__(self, reads: Iterable[Any]) -> None:
        """`reads` has a key for each time that it is read."""
        self.values: dict[Any, Any] = {}
        self._unread = Counter(reads)

    def put(self, key: Any, value: Any) -> None:
        if self._unread[key] > 0:
            self.values[key] = value

    def release(self, reads: Iterable[Any]) -> None:
        for key in reads:
            self._unread[key] -= 1
            if not self._unread[key]:
                self.values.pop(key, None)
