"""Compares weights by value, across dtypes and quantization. NumPy is imported only once two differ."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from graphdot.analysis.diff.deviation import Deviation
from graphdot.analysis.diff.stored import Stored
from graphdot.analysis.diff.traits import TensorDigest, TraitReader
from graphdot.cancel import CancelToken
from graphdot.errors import FileChanged, UnreadableFile
from graphdot.ir.members import Member
from graphdot.ir.tensor_data import TensorData
from graphdot.ir.types import ValueType


class WeightChange(NamedTuple):
    name: str
    type: ValueType
    # None for a weight that only the new model has.
    old_name: str | None
    old_type: ValueType | None
    deviation: Deviation
    # In the new model; None for a variable of a checkpoint.
    stored: Stored | None = None

    def describe(self) -> str:
        is_converted = self.old_type and self.old_type.dtype != self.type.dtype
        dtypes = f"{self.old_type.dtype} → {self.type.dtype}, " if self.old_type and is_converted else ""
        return dtypes + self.deviation.describe()


class WeightComparer:
    """Each pair is read once."""

    def __init__(self, readers: tuple[TraitReader, TraitReader], cancel: CancelToken) -> None:
        self._readers = readers
        self._cancel = cancel
        self._found: dict[tuple[Member, Member], Deviation | None] = {}
        self._changes: list[WeightChange] = []
        # How many pairs could not be measured, by cause.
        self.unmeasured: Counter[str] = Counter()

    @property
    def changes(self) -> list[WeightChange]:
        """The worst first."""
        return sorted(self._changes, key=lambda change: severity(change.deviation), reverse=True)

    def compare(self, old: Stored, new: Stored, *, is_rewired: bool = False) -> Deviation | None:
        """None if they cannot be measured."""
        pair = old.member, new.member
        if pair not in self._found:
            found = self._found[pair] = self._deviation(old, new, is_rewired)
            if found and found.differs:
                before, after = (each.tensor.type for each in (old, new))
                self._changes.append(WeightChange(_name(new), after, _name(old), before, found, new))
        return self._found[pair]

    def compare_variables(
        self, old_name: str, old: TensorData, name: str, new: TensorData
    ) -> Deviation | None:
        from graphdot.analysis.diff.error import deviation
        from graphdot.analysis.diff.values import RealValues

        found = self._attempt(
            lambda: deviation(RealValues.plain(old), RealValues.plain(new), self._cancel, is_converted=False)
        )
        if found and found.differs:
            self._changes.append(WeightChange(name, new.type, old_name, old.type, found))
        return found

    def compare_the_rest(self) -> None:
        """Those of ops that have no counterpart: with their namesakes, or else just for being finite."""
        olds, news = (reader.stored for reader in self._readers)
        compared = {member for pair in self._found for member in pair}
        known = {digest for _, digest in olds.values()}
        fresh = [
            stored
            for stored, digest in news.values()
            if digest not in known and stored.member not in compared
        ]
        kept = {digest for _, digest in news.values()} if fresh else known
        gone = {_name(s): s for s, digest in olds.values() if digest not in kept and s.member not in compared}
        for stored in fresh:
            namesakes = (gone[name] for name in _stems(_name(stored)) if name in gone)
            if old := next((each for each in namesakes if _may_become(each, stored)), None):
                self.compare(old, stored, is_rewired=True)
            elif stored.is_float and news[stored.member][1].digest is not None:
                self._check_finite(stored)

    def _deviation(self, old: Stored, new: Stored, is_rewired: bool) -> Deviation | None:
        before, after = (self._digest(side, stored) for side, stored in enumerate((old, new)))
        if None in (before.digest, after.digest):
            return None
        is_scaled = [bool(each.tensor.type.quantization or each.scaling()) for each in (old, new)]
        if before == after and not (old.scaling() or new.scaling()):
            return Deviation(0.0, 0.0)
        if "string" in (before.type.dtype, after.type.dtype):
            return None
        if (old.is_float or is_scaled[0]) != (new.is_float or is_scaled[1]):
            self.unmeasured["no scale is known that makes their integers real numbers"] += 1
            return None
        from graphdot.analysis.diff.error import deviation
        from graphdot.analysis.diff.values import real_values

        is_converted = is_rewired or before.type != after.type
        return self._attempt(
            lambda: deviation(real_values(old), real_values(new), self._cancel, is_converted=is_converted)
        )

    def _digest(self, side: int, stored: Stored) -> TensorDigest:
        return self._readers[side].weight(*stored)

    def _check_finite(self, stored: Stored) -> None:
        from graphdot.analysis.diff.error import non_finite
        from graphdot.analysis.diff.values import real_values

        found = self._attempt(lambda: Deviation(None, None, non_finite(real_values(stored), self._cancel)))
        if found and found.differs:
            self._changes.append(WeightChange(_name(stored), stored.tensor.type, None, None, found, stored))

    def _attempt(self, measure: Callable[[], Deviation]) -> Deviation | None:
        try:
            return measure()
        except FileChanged:
            raise
        except UnreadableFile as error:
            self.unmeasured[str(error)] += 1
            return None


def severity(deviation: Deviation) -> tuple[bool, float, float]:
    return deviation.is_alarming, deviation.relative or 0, deviation.largest or 0


def _name(stored: Stored) -> str:
    return next(filter(None, stored.member.defines), stored.member.label)


def _stems(name: str) -> Iterator[str]:
    """A converter keeps a weight's name, or adds a word to it."""
    yield name
    stem, _, word = name.rpartition("_")
    if not word.isdigit():
        yield stem


def _may_become(old: Stored, new: Stored) -> bool:
    """The scale of a weight is named after it too."""
    scaling = new.scaling()
    of_type = (scaling and scaling.unpacked) or new.tensor.type
    return old.tensor.type.size == of_type.size and (old.is_float == new.is_float or scaling is not None)
