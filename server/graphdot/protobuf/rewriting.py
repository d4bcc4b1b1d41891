"""The edits that make a text hold a changed message. All else in it stays as its author wrote it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.containers import entries_by_key
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.pairing import content, paired
from graphdot.protobuf.printing import printed
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import type_of_message
from graphdot.protobuf.tokens import TRIVIA, escape
from graphdot.protobuf.tree import Field
from graphdot.text.buffer import Buffer
from graphdot.text.edits import Edit, after, before, deletions, line_end
from graphdot.text.span import Span

_LIST_END = re.compile(rf"{TRIVIA}\]")


class Rewriter:
    """For protobuf's notation. Another with the same syntax tree overrides what it spells otherwise."""

    def __init__(self, text: Buffer) -> None:
        self.text = text
        self.edits: list[Edit] = []
        self.removed: list[Span] = []
        self.newline = line_end(text)

    def run(self, fields: Sequence[Field], old: Proto, new: Proto) -> list[Edit]:
        """The offsets of `fields` count from the start of the text."""
        whole = Span(0, len(self.text))
        root = Field("", Span(0, 0), "message", whole)
        root.children, root.bare = fields, True
        self.message(root, old, new)
        # One text may stand for two fields, as for an input and its initializer.
        edits = dict.fromkeys([*self.edits, *deletions(self.text, self.removed)])
        return sorted(edits, key=lambda edit: edit.span)

    def message(self, syntax: Field, old: Proto, new: Proto) -> None:
        if content(old) == content(new):
            return
        of_type = type_of_message(old)
        for name in of_type.fields:
            was, now = _values(old, name), _values(new, name)
            child = of_type.child(name)
            replaces_weight = (
                name in of_type.payload and old.HasField("omitted") and not new.HasField("omitted")
            )
            if not (was or now or replaces_weight):
                continue
            fields = [field for field in syntax.children if field.name == name and field.kind != "missing"]
            if child and child.is_map_entry:
                self._map(syntax, name, getattr(old, name), getattr(new, name), new)
            elif child:
                self._messages(syntax, name, fields, was, now, new)
            elif repr(was) != repr(now) or replaces_weight:
                self._scalars(syntax, name, fields, was, now, new)

    def replace_scalar(self, field: Field, value: Any, owner: Proto) -> None:
        if isinstance(value, str) and field.kind == "string":
            self.edits.append(Edit(field.content, escape(value)))
        else:
            self.edits.append(Edit(field.span, _lines(owner, field.name, [value])[0].partition(": ")[2]))

    def insert(
        self, parent: Field, name: str, value: Proto, owner: Proto, near: Field | None, is_after: bool
    ) -> None:
        """A message goes after or before `near`, one of the same field, or else to its parent's end."""
        self._insert_lines(parent, _lines(owner, name, [value]), near, is_after)

    def _scalars(
        self, parent: Field, name: str, fields: list[Field], was: list[Any], now: list[Any], owner: Proto
    ) -> None:
        if len(fields) == len(was) == len(now) and was:
            for field, old, new in zip(fields, was, now, strict=True):
                if repr(old) != repr(new):
                    self.replace_scalar(field, new, owner)
            return
        spans = self._whole_fields(fields)
        lines = _lines(owner, name, now)
        if spans and lines:
            first = spans.pop(0)
            self.edits.append(Edit(first, self._joined(lines, self._margin(first.start))))
        elif lines:
            self._insert_lines(parent, lines, None, is_after=True)
        self.removed += spans

    def _messages(
        self, parent: Field, name: str, fields: list[Field], was: list[Proto], now: list[Proto], owner: Proto
    ) -> None:
        pairs = paired(was, now) if len(was) > 1 or len(now) > 1 else {0: 0} if was and now else {}
        kept: list[Field] = []
        following = (fields[pairs[index]] for index in range(len(now)) if index in pairs)
        first = next(following, None)
        for index, value in enumerate(now):
            if index in pairs:
                kept.append(fields[pairs[index]])
                self.message(kept[-1], was[pairs[index]], value)
            else:
                self.insert(parent, name, value, owner, kept[-1] if kept else first, is_after=bool(kept))
        taken = set(pairs.values())
        self.removed += [field.extent for index, field in enumerate(fields) if index not in taken]

    def _map(self, parent: Field, name: str, was: Proto, now: Proto, owner: Proto) -> None:
        entries = entries_by_key(parent.children, name)
        near = next((entry for key, entry in reversed(entries.items()) if key in map(str, now)), None)
        for key in sorted({*was, *now}):
            entry = entries.get(str(key)) or entries.get("")
            value = entry and next((field for field in entry.children if field.name == "value"), None)
            if key in was and key in now and value:
                if value.kind == "message":
                    self.message(value, was[key], now[key])
                elif was[key] != now[key]:
                    self.replace_scalar(value, now[key], owner)
                continue
            if key in was and key in now and was[key] == now[key]:
                continue
            if key in was and entry:
                self.removed.append(entry.extent)
            if key in now:
                self._insert_lines(
                    parent, printed(type(owner)(**{name: {key: now[key]}})).splitlines(), near, True
                )

    def _insert_lines(self, parent: Field, lines: list[str], near: Field | None, is_after: bool) -> None:
        if near and near.listed:
            item = self._joined(["{", *lines[1:]], None)
            at, text = (near.span.end, f", {item}") if is_after else (near.span.start, f"{item}, ")
        elif near:
            margin = self._margin(near.extent.start)
            gap = " " if margin is None else self.newline + margin
            block = self._joined(lines, margin)
            at, text = (near.extent.end, gap + block) if is_after else (near.extent.start, block + gap)
        else:
            at = parent.content.end
            margin = "" if parent.bare else self._margin(at)
            if margin is None:
                text = f"{self._joined(lines, None)} "
            elif parent.bare:
                text = self.newline + self._joined(lines, "") + self.newline
            else:
                at -= len(margin)
                text = f"{margin}  {self._joined(lines, margin + '  ')}{self.newline}"
        self.edits.append(Edit(Span(at, at), text))

    def _whole_fields(self, fields: list[Field]) -> list[Span]:
        """Each from its name on. The items of a list are one."""
        ends = {field.name_span.start: field for field in fields}
        return [
            Span(start, last.span.end + (bracket.end() if bracket else 0))
            for start, last in ends.items()
            for bracket in [_LIST_END.match(after(self.text, last.span.end)) if last.listed else None]
        ]

    def _margin(self, offset: int) -> str | None:
        """None unless only white space precedes it on its line."""
        found = re.search(r"(?:[\r\n]|\A)([ \t]*)\Z", before(self.text, offset))
        return found[1] if found else None

    def _joined(self, lines: list[str], margin: str | None) -> str:
        return " ".join(map(str.strip, lines)) if margin is None else (self.newline + margin).join(lines)


def paged_fields(pages: PagedText, origin: int = 0) -> Sequence[Field]:
    """The syntax tree, with offsets from the start of the text. A node is parsed when asked for."""
    levels: list[list[Field]] = [[]]
    for block, within in pages.blocks_between(0, pages.length):
        start = origin + within
        end = start + block.length
        if block.kind == "open":
            name = start + re.match(TRIVIA, block.text).end()  # type: ignore[union-attr]
            opened = Field(block.name, Span(name, name + len(block.name)), "message", Span(end - 1, end))
            inner: list[Field] = []
            opened.children = inner
            levels[-1].append(opened)
            levels.append(inner)
        elif block.kind == "close":
            levels.pop()
            closed = levels[-1][-1]
            closed.span = Span(closed.span.start, start + len(block.text.rstrip(",; \t\r\n")))
        else:
            fields = [_Record(block, start)] if type(block) is Matched else _shifted(block.fields, start)
            for field in fields:
                if block.continues_list:
                    field.listed, field.name_span = True, levels[-1][-1].name_span
                levels[-1].append(field)
    return levels[0]


class _Record(Field):
    def __init__(self, block: Matched, start: int) -> None:
        name, end = block.extent.shifted(start)
        super().__init__(
            block.name,
            Span(name, name + len(block.name)),
            "message",
            Span(start + block.text.index("{"), end),
        )
        self._block, self._start = block, start
        del self.children

    def __getattr__(self, name: str) -> Sequence[Field]:
        """Only `children` is ever missing."""
        self.children = list(_shifted(self._block.field.children, self._start))
        return self.children


def _shifted(fields: Sequence[Field], by: int) -> Iterator[Field]:
    for field in fields:
        moved = Field(field.name, field.name_span.shifted(by), field.kind, field.span.shifted(by), field.text)
        moved.listed, moved.bare = field.listed, field.bare
        moved.children = (
            paged_fields(field.inner, by + field.content.start)
            if field.inner
            else list(_shifted(field.children, by))
        )
        yield moved


def _values(message: Proto, name: str) -> list[Any]:
    of_type = type_of_message(message)
    value = getattr(message, name)
    if name in of_type.repeated:
        return list(value)
    return [value] if (message.HasField(name) if of_type.fields[name].has_presence else value) else []


def _lines(owner: Proto, name: str, values: list[Any]) -> list[str]:
    """The field `name` of a message like `owner`, with these values."""
    given = values if name in type_of_message(owner).repeated else next(iter(values), None)
    return printed(type(owner)(**{name: given})).split("\n")[:-1]
