"""A dialect's containers and records, and where a scan stands among them."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graphdot.caching import lazy
from graphdot.limits import MAX_NESTING
from graphdot.protobuf.parser import LANDMARKS, NEXT_ITEM
from graphdot.protobuf.schema import MessageType
from graphdot.protobuf.tokens import TRIVIA

if TYPE_CHECKING:
    from graphdot.protobuf.blocks import Block
    from graphdot.protobuf.pages import PagedText

# Gives the pages of the graph that starts at this offset of the scanned text.
Nest = Callable[["Place", int], "PagedText"]

_FAST_NESTING = 8


@dataclass(frozen=True, eq=False)
class Layout:
    """How one dialect's text is cut. Fields are named as in `tensorflow.GraphDef.node`."""

    containers: frozenset[str]
    # The fields that come by the thousand, each with the string fields that identify one, in the order in
    # which protobuf prints them. Such a block is matched by one regular expression, and parsed on demand.
    records: Mapping[str, Sequence[str]]
    # The fields within a record that hold a graph. Each is kept in pages of its own, as `Field.inner`.
    nested: frozenset[str] = frozenset()
    # For a text that is not in protobuf's notation: its own `scanner.scan`.
    scan: Callable[[str, Place, int, Nest], Iterator[Block]] | None = None


class Place:
    """The scanner's whole state: the containers that are open. Equal places are the same object."""

    def __init__(
        self,
        layout: Layout,
        of_type: MessageType,
        parent: Place | None = None,
        around: Sequence[MessageType] = (),
    ) -> None:
        """`around` has the types of the messages around a nested graph, which is scanned up to its end."""
        self.layout = layout
        self.type = of_type
        self.parent = parent
        self.is_nested = bool(around)
        self.types: tuple[MessageType, ...] = (*(parent.types if parent else around), of_type)
        # A scan may stand `within` something that spans blocks, such as a list. Those belong to `home`.
        self.state = ""
        self.home = self
        self._states: dict[str, Place] = {}
        self._nested: dict[tuple[MessageType, ...], Place] = {}
        self.inner = {
            name: Place(layout, child, self)
            for name in of_type.fields
            if f"{of_type.full_name}.{name}" in layout.containers and (child := of_type.child(name))
        }
        self.records = [
            Record(name, child, identity)
            for name in of_type.fields
            if (identity := layout.records.get(f"{of_type.full_name}.{name}"))
            and (child := of_type.child(name))
            # Near the limit of nesting, the parser has to count.
            and len(self.types) + _FAST_NESTING < MAX_NESTING
        ]

    def within(self, state: str) -> Place:
        """This place in another state. The name of a record stands for a list of those."""
        if state not in self._states:
            twin = copy.copy(self.home)
            twin.state = state
            twin.records = [
                Record(state, record.type, record.identity, listed=True)
                for record in self.home.records
                if record.name == state
            ]
            self._states.setdefault(state, twin)
        return self._states[state]

    def nested(self, *types: MessageType) -> Place:
        """That of a graph which lies within messages of these types, the last being its own."""
        if types not in self._nested:
            self._nested.setdefault(types, Place(self.layout, types[-1], around=(*self.types, *types[:-1])))
        return self._nested[types]

    def compile(self) -> None:
        """Makes now the patterns of the records here and further in."""
        for record in self.records:
            _ = record.match, record.match_identity
        for place in self.inner.values():
            place.compile()

    def owner_of(self, name: str) -> Place:
        """Where a message of this name belongs: here or, if a brace is missing, further out."""
        place: Place | None = self
        while name in LANDMARKS and place:
            if place.type.child(name):
                return place
            place = place.parent
        return self

    def home_of(self, name: str) -> Place:
        """Like `owner_of`, but a record whose container was closed too early goes back into it."""
        pending = [self.owner_of(name)]
        for place in pending if not pending[0].type.child(name) else ():
            if any(record.name == name for record in place.records):
                return place
            pending += place.inner.values()
        return pending[0]


class Record:
    def __init__(
        self, name: str, of_type: MessageType, identity: Sequence[str], listed: bool = False
    ) -> None:
        self.name = name
        # Whether it is an item in the middle of a list, and so has a comma in place of its name.
        self.listed = listed
        self.type = of_type
        self.identity = identity
        self.repeated = [index for index, field in enumerate(identity) if field in of_type.repeated]

    @lazy
    def match(self) -> Any:
        """Matches a whole record in protobuf's usual layout."""
        # Adjacent strings are one, and a name that is split so would not be found in the text.
        string = r'"(?:[^"\\\n]++|\\.)*+"(?!\s*+")'
        inside = r"""[^{}<>"'#]*+"""
        message = "(?!)"
        for _ in range(_FAST_NESTING):
            message = rf"\{{{inside}(?:(?:{message}|{string}){inside})*+\}}"
        others = "|".join(field for field in self.type.fields if field not in self.identity)
        rest = rf"(?:\s*+(?:{others})(?:\s*+:?\s*+{message}|: {string}))*+\s*+"
        head = self._head(r'[^"\\\n\ud800-\udfff]*+', "(?:")
        following = f"(?={NEXT_ITEM.pattern})" if self.listed else f"(?!{TRIVIA}[,;])"
        return re.compile(rf"{head}{rest}\}}{following}").match

    @lazy
    def match_identity(self) -> Any:
        """For a text that `match` took: up to the rest, with a group for each identifying field."""
        return re.compile(self._head('[^"]*+', "(")).match

    def _head(self, content: str, group: str) -> str:
        fields = (
            rf'{group}(?:\s*+{field} ?:\s*+"{content}")*+)'
            if index in self.repeated
            else rf'(?:\s*+{field} ?:\s*+"{group}{content})")?+'
            for index, field in enumerate(self.identity)
        )
        start = "," if self.listed else rf"{self.name}\s*+:?"
        return rf"\s*+{start}\s*+\{{{''.join(fields)}"
