"""Compares the variables that two models keep in checkpoints."""

from collections.abc import Iterator, Sequence

from graphdot.analysis.diff.change import Change, Reason
from graphdot.analysis.diff.reasons import weight_reason
from graphdot.analysis.diff.weights import WeightComparer
from graphdot.dialects.base import Variable
from graphdot.dialects.registry import dialect_of
from graphdot.errors import FileChanged, UnreadableFile
from graphdot.ir.graph import Model
from graphdot.ir.tensor_data import digest
from graphdot.storage.streams import Stream
from graphdot.text.wording import numbered


def variable_changes(old: Model, new: Model, weights: WeightComparer) -> tuple[list[Change], list[str]]:
    """With notes on what was not compared."""
    digests = _file_digests(old), _file_digests(new)
    if digests[0] == digests[1]:
        return [], []
    if not all(digests):
        return [], ["Not compared: the values of variables, since only one model has its checkpoint."]
    try:
        before, after = (_distinct(dialect_of(model).variables(model)) for model in (old, new))
    except FileChanged:
        raise
    except UnreadableFile as error:
        reason = Reason("weights", "the checkpoint's contents differ")
        change = Change("changed", "variables", "checkpoint", "", None, None, [reason])
        return [change], [f"The variables are compared only as a whole, since {error}."]
    return list(_changes(before, after, weights)), []


def _file_digests(model: Model) -> list[bytes]:
    return [digest(Stream.whole(file).chunks()) for file in dialect_of(model).state_files(model)]


def _distinct(variables: Sequence[Variable]) -> list[tuple[Variable, bytes]]:
    """Each with its digest, and with a name of its own. Keras saves every variable twice."""
    first: dict[tuple[str, bytes], Variable] = {}
    for variable in variables:
        first.setdefault((variable.name, variable.data.digest()), variable)
    names = numbered([name for name, _ in first])
    return [(v._replace(name=name), key[1]) for name, (key, v) in zip(names, first.items(), strict=True)]


def _changes(
    before: Sequence[tuple[Variable, bytes]], after: Sequence[tuple[Variable, bytes]], weights: WeightComparer
) -> Iterator[Change]:
    digests = dict([*before, *after])
    olds, news = ([variable for variable, _ in side] for side in (before, after))
    old_of = _paired(olds, news)
    kept = set(old_of.values())
    yield from (Change("removed", old.name, "variable", "", None, None) for old in olds if old not in kept)
    for new in news:
        old = old_of.get(new)
        if old is None:
            yield Change("added", new.name, "variable", "", None, None)
        elif old.data.type != new.data.type or digests[old] != digests[new]:
            deviation = weights.compare_variables(old.name, old.data, new.name, new.data)
            reason = weight_reason("value", "value", old.data.type, new.data.type, deviation)
            yield Change("changed", new.name, "variable", "", None, None, [reason])


def _paired(olds: Sequence[Variable], news: Sequence[Variable]) -> dict[Variable, Variable]:
    """Building a model again renumbers its names and keeps its keys. Inserting a layer does the opposite."""
    by_key = {variable.key: variable for variable in olds}
    if {(v.key, v.data.type.shape) for v in olds} == {(v.key, v.data.type.shape) for v in news}:
        return {new: by_key[new.key] for new in news}
    by_name = {variable.name: variable for variable in olds}
    pairs = {new: by_name[new.name] for new in news if new.name in by_name}
    taken = set(pairs.values())
    for new in news:
        old = by_key.get(new.key)
        if new not in pairs and old and old not in taken and old.data.type.shape == new.data.type.shape:
            pairs[new] = old
    return pairs
