"""Which member of a graph defines, reads or declares a name."""

from collections.abc import Iterator, Mapping, Sequence

from graphdot.caching import lazy
from graphdot.ir.members import Declared, GraphBody, Member
from graphdot.ir.types import UNKNOWN, ValueType

# After this many look-ups in one version, merging the segments' indexes is cheaper than probing them.
_PROBES_BEFORE_MERGING = 200


class GraphNames:
    """The part of `Graph` that looks names up in its own segments."""

    body: GraphBody
    _probes = 0

    @lazy
    def declared(self) -> tuple[Declared, ...]:
        return tuple(member for segment, _ in self.body.segments for member in segment.declared)

    @lazy
    def initializers(self) -> tuple[Declared, ...]:
        return tuple(member for member in self.declared if member.role == "initializer")

    @lazy
    def definitions(self) -> Mapping[str, Member]:
        """The first member of this graph to define each symbol. An initializer goes before its input."""
        merged: dict[str, Member] = {}
        for segment, _ in reversed(self.body.segments):
            merged.update(segment.definitions)
        for weight in self.initializers:
            if _is_input(merged.get(weight.name)):
                merged[weight.name] = weight
        return merged

    def definition(self, symbol: str) -> Member | None:
        self._probes += 1
        if self._probes > _PROBES_BEFORE_MERGING:
            return self.definitions.get(symbol)
        for segment in self.body.naming(symbol):
            if found := segment.definitions.get(symbol):
                declared = self.declarations(symbol) if _is_input(found) else ()
                return next((member for member in declared if member.role == "initializer"), found)
        return None

    def users(self, symbol: str) -> Iterator[Member]:
        """The members of this graph that read `symbol`, themselves or in a subgraph, in file order."""
        for segment in self.body.naming(symbol):
            if symbol in segment.used:
                yield from (member for member in segment.members if symbol in member.uses)

    def declarations(self, name: str) -> Sequence[Declared]:
        """The annotations, outputs and initializers that state a type for the value `name`."""
        self._probes += 1
        if self._probes > _PROBES_BEFORE_MERGING:
            return self._typed.get(name, ())
        if name not in self._probed:
            segments = self.body.naming(name)
            self._probed[name] = [member for segment in segments for member in segment.typed.get(name, ())]
        return self._probed[name]

    def annotated_type(self, name: str) -> ValueType:
        stated = UNKNOWN
        for member in self.declarations(name):
            stated = stated.refined(member.type)
        return stated

    @lazy
    def _probed(self) -> dict[str, list[Declared]]:
        """One hover asks for the declarations of each name several times."""
        return {}

    @lazy
    def _typed(self) -> dict[str, list[Declared]]:
        merged: dict[str, list[Declared]] = {}
        for segment, _ in self.body.segments:
            for name, members in segment.typed.items():
                merged.setdefault(name, []).extend(members)
        return merged


def _is_input(member: Member | None) -> bool:
    return isinstance(member, Declared) and member.role == "input"
