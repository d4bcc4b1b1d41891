"""A dialect's containers and records, and where a scan stands among them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphdot.caching import lazy
from graphdot.protobuf.parser import LANDMARKS
from graphdot.protobuf.schema import MessageType
from graphdot.protobuf.tokens import TRIVIA

_FAST_NESTING = 8


@dataclass(frozen=True, eq=False)
class Layout:
    """How one dialect's text is cut. Fields are named as in `tensorflow.GraphDef.node`."""

    containers: frozenset[str]
    # The fields that come by the thousand, each with the string fields that identify one, in the order in
    # which protobuf prints them. Such a block is matched by one regular expression, and parsed on demand.
    records: Mapping[str, Sequence[str]]


class Place:
    """The scanner's whole state: the containers that are open. Equal places are the same object."""

    def __init__(self, layout: Layout, of_type: MessageType, parent: Place | None = None) -> None:
        self.layout = layout
        self.type = of_type
        self.parent = parent
        self.types: tuple[MessageType, ...] = (*(parent.types if parent else ()), of_type)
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
        ]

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
    def __init__(self, name: str, of_type: MessageType, identity: Sequence[str]) -> None:
        self.name = name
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
        return re.compile(rf"{head}{rest}\}}(?!{TRIVIA}[,;])").match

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
        return rf"\s*+{self.name}\s*+:?\s*+\{{{''.join(fields)}"
