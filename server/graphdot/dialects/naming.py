"""A dialect's rules for names, and the places outside its graphs where it repeats them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphdot.errors import Refused
from graphdot.ir.graph import Graph, Value
from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.build import string_value
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.tree import Field, walk
from graphdot.text.span import Span
from graphdot.text.wording import quoted

NameKind = Literal["value", "argument", "function"]


class NameRule(NamedTuple):
    pattern: str
    # The same in words.
    description: str


_ANYTHING = NameRule(r"[^\x00-\x1f]+", "any printable text")


@dataclass(frozen=True)
class Naming:
    rules: Mapping[NameKind, NameRule] = field(default_factory=dict)
    # Strings outside any node that hold a name, as the enclosing message's field and then their own.
    value_places: Collection[tuple[str, str]] = ()
    function_places: Collection[tuple[str, str]] = ()
    # Where some values have a name space of their own: what their symbols start with.
    symbol_prefix: str = ""
    # Whether the file gives nodes their names. If not, its reader makes them up.
    names_nodes: bool = True

    def display_name(self, symbol: str) -> str:
        return symbol.removeprefix(self.symbol_prefix)

    def renamed_symbol(self, symbol: str, name: str) -> str:
        return self.symbol_prefix + name if symbol.startswith(self.symbol_prefix) else name

    def check_name(self, graph: Graph, kind: NameKind, name: str) -> None:
        rule = self.rules.get(kind, _ANYTHING)
        if not re.fullmatch(rule.pattern, name):
            raise Refused(f"{quoted(name)} is not a valid name here; use {rule.description}")
        if kind == "function" and self.is_built_in(graph, name):
            raise Refused(f"{quoted(name)} is the name of a built-in op")

    def check_rewritable(self, graph: Graph, names: Collection[str]) -> None:
        """Refuses names that are also held where no text edit can reach them."""
        for name, where in self.unreachable(graph, names).items():
            raise Refused(f"{quoted(name)} is also named in {where}, which cannot be rewritten")

    def unreachable(self, graph: Graph, names: Collection[str]) -> dict[str, str]:
        """Those of the names that serialized messages hold, each with what to call the place."""
        places = self.serialized_mentions(graph) if graph.kind == "main" and names else {}
        found: dict[str, str] = {}
        for where, blobs in places.items():
            for name in names if blobs else ():
                if name not in found and any(_holds(blob, name.encode()) for blob in blobs):
                    found[name] = where
        return found

    def outside_mentions(
        self, pages: PagedText | None, graph: Graph, kind: NameKind, names: Collection[str]
    ) -> Iterator[tuple[str, Span]]:
        """The strings that hold one of `names` and belong to no member, as in gradients and annotations."""
        if pages is None or graph.model.text is None or (kind != "function" and graph.kind != "main"):
            return
        extent = graph.root.body.extent or Span(0, len(graph.model.text))
        for block, origin in pages.blocks_between(*extent):
            if isinstance(block, Matched) or block.name in ("node", "node_def"):
                continue
            for message in (found for found in walk(block.fields) if found.kind == "message"):
                for string in self.name_strings(message, kind):
                    if string_value(string) in names:
                        yield string_value(string), string.content.shifted(origin)

    def name_strings(self, message: Field, kind: NameKind) -> Iterator[Field]:
        """Those of a message outside the nodes that hold a name of this kind."""
        places = self.function_places if kind == "function" else self.value_places
        return (f for f in message.children if f.kind == "string" and (message.name, f.name) in places)

    def is_built_in(self, function: Graph, name: str) -> bool:
        """Whether the function could not be called under this name, since an op has it."""
        return False

    def serialized_mentions(self, graph: Graph) -> Mapping[str, Sequence[bytes]]:
        """Serialized messages that may name values of this main graph, by what to call their place."""
        return {}

    def check_returnable(self, graph: Graph, value: Value) -> None:
        """Refuses a value that the graph may read, but may not give as its output."""


def _holds(serialized: bytes, name: bytes) -> bool:
    """Whether a string field holds `name` or one of its outputs, going by the length that precedes it."""
    for match in re.finditer(rb"(?<=.)" + re.escape(name) + rb"(:\d+)?", serialized, re.S):
        # A longer name's length takes two bytes, and such a name is no coincidence anyway.
        if len(match[0]) > 127 or len(name) <= serialized[match.start() - 1] <= len(match[0]):
            return True
    return False
