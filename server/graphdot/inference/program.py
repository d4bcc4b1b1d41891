"""A model as a worker sees it: what remote.py sends, decoded and put in order."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Collection
from typing import Any

from graphdot.caching import Memo
from graphdot.inference.messages import GraphSpec, MemberSpec
from graphdot.toposort import Ordering, toposort
from graphdot.workers.steps import STEPS

# Encoded size. It holds the whole of a 500,000-node graph, so that an edit decodes one segment.
_CACHED_SEGMENT_BYTES = 64 << 20


class Item:
    """A node or a declared value."""

    __slots__ = ("defines", "domain", "name", "op", "prepared", "refs", "role", "type", "uses")

    def __init__(self, spec: MemberSpec) -> None:
        self.role = spec.role
        self.name = spec.name
        self.defines = spec.defines
        self.refs = spec.refs
        self.uses = spec.uses
        self.op = spec.op
        self.domain = spec.domain
        self.type: Any = spec.type
        # What the dialect's worker made of its protobuf message.
        self.prepared: Any = None


class Plan:
    """One graph. `order` lists producers first; `cyclic` holds the items that lie on an illegal cycle."""

    def __init__(self, index: int, spec: GraphSpec, items: list[Item], loop_ops: Collection[str]) -> None:
        self.index = index
        self.items = items
        self.kind = spec.kind
        self.call_name = spec.call_name
        self.root = spec.root
        self.companion = spec.companion
        self.versions = spec.versions
        self.signature = spec.signature
        # These hold positions in `items`.
        self.inputs = spec.inputs
        self.outputs = spec.outputs
        self.defaults = set(spec.defaults)
        self.external = spec.external
        self.pins = spec.pins
        self.subgraphs = spec.subgraphs
        self.producers: dict[str, int] = {}
        # Which definition a repeated name means is anyone's guess, so nothing is concluded from it.
        self.ambiguous: set[str] = set()
        for position, item in enumerate(items):
            for symbol in item.defines:
                first = self.producers.setdefault(symbol, position)
                if first != position and {item.role, items[first].role} != {"input", "initializer"}:
                    self.ambiguous.add(symbol)
        self.producers.pop("", None)
        self.order, self.cyclic = self._sort(loop_ops)

    def _sort(self, loop_ops: Collection[str]) -> Ordering:
        items = self.items
        nodes = [at for at, item in enumerate(items) if item.role == "node"]
        producers = {
            symbol: at
            for symbol, at in self.producers.items()
            if items[at].role == "node" and items[at].op not in loop_ops
        }
        return toposort([[producers[s] for s in item.uses if s in producers] for item in items], nodes)


class Loader:
    """Decodes requests, and remembers the segments that it has seen."""

    def __init__(self, prepare: Callable[[Item, bytes], Any], loop_ops: Collection[str] = ()) -> None:
        """The outputs of `loop_ops` are legal back edges."""
        self._prepare = prepare
        self._loop_ops = loop_ops
        self._segments: Memo[list[Item]] = Memo(_CACHED_SEGMENT_BYTES, lambda blob, items: len(blob))

    def load(self, specs: list[GraphSpec]) -> list[Plan]:
        return [
            Plan(index, spec, [item for blob in spec.segments for item in self._items(blob)], self._loop_ops)
            for index, spec in enumerate(specs)
        ]

    def _items(self, blob: bytes) -> list[Item]:
        items = self._segments.get(blob)
        if items is None:
            STEPS.checkpoint()
            items = self._segments.put(
                blob, [self._item(MemberSpec._make(row)) for row in pickle.loads(blob)]
            )
        return items

    def _item(self, spec: MemberSpec) -> Item:
        item = Item(spec)
        item.prepared = self._prepare(item, spec.message)
        return item
