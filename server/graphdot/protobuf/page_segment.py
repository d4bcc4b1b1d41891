"""The members of one page of text, made when they are first wanted."""

from collections.abc import Sequence

from graphdot.caching import lazy
from graphdot.ir.members import Member, Node, Segment
from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.containers import Located, MemberReader
from graphdot.protobuf.pages import Page
from graphdot.protobuf.runs import Run


class PageSegment(Segment):
    """The first hover in a large file then reads only the few pages that hold the names which it follows."""

    def __init__(self, page: Page, reader: MemberReader) -> None:
        # Not the page itself, which keeps this segment: a cycle would outlive the edit that replaces both.
        self._contents = page.contents
        self._starts = page.starts
        self._reader = reader
        self.is_searchable = not page.parsed
        # The text, and what was found in it: one hover asks for each name several times.
        self._searched: tuple[str, dict[str, bool]] | None = None

    @lazy
    def members(self) -> Sequence[Member]:
        return self._read[0]

    @lazy
    def origins(self) -> Sequence[int]:
        return self._read[1]

    def may_name(self, name: str) -> bool:
        """A record's identifying fields have no escapes, so its names stand in the text as they are."""
        if not self.is_searchable:
            return True
        text, answers = self._search()
        if name not in answers:
            answers[name] = name in text or ("\\" in text and self._reader.may_nest(text))
        return answers[name]

    def may_set(self, field_name: str) -> bool:
        return not self.is_searchable or field_name in self._search()[0]

    @lazy
    def owners(self) -> list[Node]:
        if self.is_searchable and not self._reader.may_nest(self._search()[0]):
            return []
        return [node for node in self.nodes if node.bodies]

    def index(self) -> None:
        self.is_searchable = False
        super().index()
        self._searched = None

    def _search(self) -> tuple[str, dict[str, bool]]:
        found = self._searched = self._searched or (self._text(), {})
        return found

    def _text(self) -> str:
        contents = self._contents
        return contents.text if isinstance(contents, Run) else "".join([block.text for block in contents])

    @lazy
    def _read(self) -> tuple[list[Member], list[int]]:
        members: list[Member] = []
        origins: list[int] = []
        blocks = self._contents.blocks if isinstance(self._contents, Run) else self._contents
        for block, start in zip(blocks, self._starts, strict=True):
            if block.derived is None:
                if isinstance(block, Matched) and self._reader.from_record:
                    block.derived = (self._reader.from_record(block),)
                else:
                    block.derived = self._reader.from_fragment(Located(block.fragment, fields=block.fields))
            for member in block.derived:
                members.append(member)
                origins.append(start)
        return members, origins
