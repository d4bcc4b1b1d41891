"""What differs between two models outside their nodes: op versions and metadata."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from graphdot.analysis.diff.matching import Matching
from graphdot.ir.graph import Model
from graphdot.text.wording import cut

_LONGEST_SHOWN = 80


class HeaderChange(NamedTuple):
    """A value is None where that model has no such entry."""

    name: str
    old: str | None
    new: str | None

    def describe(self) -> str:
        old, new = ("not set" if value is None else cut(value, _LONGEST_SHOWN) for value in self[1:])
        return f"{self.name}: {old} → {new}" if old != new else f"{self.name} differs"


def header_changes(old: Model, new: Model, matchings: Sequence[Matching]) -> list[HeaderChange]:
    before = old.read_header()
    after = new.read_header()
    if old.format != new.format or not (before and after):
        # One kind of file, such as a bare graph, has no place for what the other states.
        before = {name: value for name, value in before.items() if name in after}
        after = {name: value for name, value in after.items() if name in before}
    changes = list(_differences(before, after))
    for matching in matchings:
        was, now = matching.old.graph, matching.new.graph
        if now.kind == "function":
            versions = (_function_versions(now.name, graph.body.versions) for graph in (was, now))
            changes += _differences(*versions)
    return changes


def _function_versions(name: str, versions: Mapping[str, int]) -> dict[str, str]:
    return {f"opset {domain or 'ai.onnx'} of {name}": str(version) for domain, version in versions.items()}


def _differences(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[HeaderChange]:
    for name in {**before, **after}:
        old = before.get(name) or None
        new = after.get(name) or None
        if old != new:
            yield HeaderChange(name, old, new)
