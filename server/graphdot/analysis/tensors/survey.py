"""Reads every stored tensor of a model once, and says what is in each."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from graphdot.analysis.tensors.statistics import Statistics
from graphdot.analysis.tensors.stored import StoredTensor, stored_tensors
from graphdot.analysis.tensors.uses import is_mask, is_unused
from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import FileChanged, UnreadableFile
from graphdot.ir import elements
from graphdot.ir.graph import Model
from graphdot.storage.streams import CHUNK_BYTES
from graphdot.text.wording import counted

# Takes the bytes that are done, and those in all. It is called for every chunk.
Progress = Callable[[int, int], None]

# So many first elements of a tensor are kept, to tell it from others with the same statistics.
_HEAD = 32


@dataclass(eq=False)
class Surveyed:
    stored: StoredTensor
    # None for strings, and for a tensor that cannot be read.
    statistics: Statistics | None = None
    # Why it cannot be read.
    unreadable: str = ""
    unused: bool = False
    is_mask: bool = False
    # The first tensor with the same type and elements.
    duplicate_of: StoredTensor | None = None
    head: bytes = b""

    @property
    def fault(self) -> str:
        """What makes it a bad weight, as in `2 NaNs and 1 infinity`; empty for a sound one."""
        found = self.statistics
        if found is not None and found.non_finite and not self.is_mask:
            infinities = f"{found.infinities:,} infinit{'y' if found.infinities == 1 else 'ies'}"
            parts = [(found.nans, counted(found.nans, "NaN")), (found.infinities, infinities)]
            return " and ".join(text for count, text in parts if count)
        quantization = self.stored.tensor.type.quantization
        if quantization and not all(map(math.isfinite, quantization.scales)):
            return "a scale that is not finite"
        return ""


def survey(model: Model, cancel: CancelToken = NEVER, progress: Progress | None = None) -> list[Surveyed]:
    """In file order, with duplicates found."""
    found = list(_measure_all(model, cancel, progress))
    _find_duplicates(found, cancel)
    return found


def bad_weights(model: Model, cancel: CancelToken = NEVER) -> list[Surveyed]:
    """Those with a `fault`: a NaN, or an infinity in a tensor that is no mask. Also the `unreadable` ones."""
    return [each for each in _measure_all(model, cancel, None) if each.fault or each.unreadable]


def _measure_all(model: Model, cancel: CancelToken, progress: Progress | None) -> Iterator[Surveyed]:
    # Once glibc has freed a larger block, it keeps the chunks' memory from one tensor to the next.
    np.empty(8 * CHUNK_BYTES, np.uint8)
    tensors = stored_tensors(model)
    total = sum(stored.bytes or 0 for stored in tensors)
    done = 0
    for stored in tensors:
        size = stored.bytes or 0

        def report(share: float, done: int = done, size: int = size) -> None:
            if progress:
                progress(done + int(share * size), total)

        yield measure(stored, cancel, report)
        done += size


def measure(
    stored: StoredTensor, cancel: CancelToken = NEVER, report: Callable[[float], None] = lambda share: None
) -> Surveyed:
    """`report` takes the share of the tensor that is done."""
    result = Surveyed(stored, unused=is_unused(stored))
    of_type = stored.tensor.type
    if of_type.dtype in ("string", "resource", "variant"):
        return result
    statistics = Statistics()
    try:
        for run in stored.runs():
            cancel.check()
            statistics.add(run)
            result.head = result.head or run.elements[:_HEAD].tobytes()
            report(statistics.count / (of_type.size or 1))
    except FileChanged:
        raise
    except UnreadableFile as error:
        result.unreadable = str(error)
        return result
    result.statistics = statistics
    result.is_mask = is_mask(stored, statistics)
    return result


def _find_duplicates(tensors: list[Surveyed], cancel: CancelToken) -> None:
    """Only tensors that agree in all that is known of them are read again, and hashed."""
    alike: dict[Hashable, list[Surveyed]] = {}
    for each in tensors:
        tensor = each.stored.tensor
        if tensor.type.size and not each.unreadable:
            numbers = each.statistics and tuple(vars(each.statistics).values())
            alike.setdefault((tensor.type, tensor.sparse, numbers, _known_head(each)), []).append(each)
    for candidates in alike.values():
        firsts: dict[Hashable, StoredTensor] = {}
        for each in candidates if len(candidates) > 1 else ():
            with suppress(UnreadableFile):
                first = firsts.setdefault(_contents(each, cancel), each.stored)
                each.duplicate_of = None if first is each.stored else first


def _is_uniform(found: Statistics | None) -> bool:
    return found is not None and found.min is not None and found.min == found.max and not found.non_finite


def _known_head(each: Surveyed) -> bytes:
    """A file may store one value once, or write it out."""
    return b"" if _is_uniform(each.statistics) else each.head


def _contents(each: Surveyed, cancel: CancelToken) -> Hashable:
    """What tells it from another tensor with the same statistics and head."""
    stored = each.stored
    if _is_uniform(each.statistics):
        return None
    if stored.tensor.sparse or not elements.is_number(stored.tensor.type.dtype):
        return stored.data().digest()
    hashed = hashlib.sha256()
    for run in stored.runs():
        cancel.check()
        hashed.update(run.elements.view(np.uint8).data)
    return hashed.digest()
