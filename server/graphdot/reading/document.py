"""A text and the model in it, kept up to date edit by edit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from graphdot import limits
from graphdot.caching import lazy
from graphdot.dialects.manifest import PROTOBUF_TEXT_SUFFIXES
from graphdot.dialects.text_form import Syntax, TextForm, Unparsable
from graphdot.errors import NotAGraph, UnreadableFile
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem, syntax_problem
from graphdot.limits import MAX_TEXT_BYTES, text_too_large
from graphdot.protobuf.layout import Place
from graphdot.protobuf.node_count import SHORTEST_NODE
from graphdot.protobuf.paged import Paged
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.parser import Parser
from graphdot.protobuf.tree import Field
from graphdot.reading.binary import what_to_open
from graphdot.reading.detect import EXAMINED_CHARACTERS, Detection, detect_text
from graphdot.storage.paths import LFS_POINTER
from graphdot.text.buffer import Buffer
from graphdot.text.span import Span

# TensorFlow's op documentation is protobuf text with multi-line strings of this form.
_HERE_DOCUMENT = re.compile(r"<<(\w+)\r?\n.*?^\1\b", re.M | re.S)


class MalformedText(UnreadableFile):
    """A text too broken to tell what it holds. `problem` is its first syntax error."""

    def __init__(self, text: Buffer, problem: Problem, language: str = "protobuf text") -> None:
        line = text.position(problem.span.start if problem.span else 0)[0] + 1
        super().__init__(f"it is not valid {language}: {problem.message} (line {line})")
        self.text = text
        self.problem = problem


@dataclass(frozen=True, eq=False)
class TextDocument:
    """Immutable. Making or editing one never raises; `model` does, where the text holds no graph."""

    text: Buffer
    path: Path | None
    detection: Detection
    # Only for a form that has a `root`.
    pages: PagedText | None = None
    refusal: UnreadableFile | None = None
    companion: Model | None = None
    # It has no more nodes than this. They are counted only when this passes the limit.
    most_nodes: int = 0

    @classmethod
    def parse(cls, text: str, path: Path | None = None) -> TextDocument:
        detection = detect_text(text[:EXAMINED_CHARACTERS])
        document = cls(Buffer(text), path, detection, most_nodes=_most_nodes(text, detection.form))
        return document._paged(lambda root: PagedText.parse(text, root))

    def edit(self, start: int, end: int, text: str) -> TextDocument:
        """The document with `start`..`end` replaced. It shares with this one all that the edit left alone."""
        edited = self.text.replace(start, end, text)
        detection = self.detection
        pages = self.pages
        if start < detection.examined:
            detection = detect_text(edited.slice(0, EXAMINED_CHARACTERS))
        most_nodes = self.most_nodes + len(text) // SHORTEST_NODE + 1
        if most_nodes > limits.MAX_NODES or detection.form is not self.form:
            most_nodes = _most_nodes(str(edited), detection.form)
        document = TextDocument(edited, self.path, detection, companion=self.companion, most_nodes=most_nodes)
        if pages and detection.form is self.form:
            return document._paged(lambda _: pages.edit(edited, start, end, len(text)))
        return document._paged(lambda root: PagedText.parse(str(edited), root))

    @property
    def model(self) -> Model:
        if isinstance(self._outcome, UnreadableFile):
            raise self._outcome.with_traceback(None)
        return self._outcome

    @property
    def form(self) -> TextForm | None:
        """None while it is in no dialect."""
        return self.detection.form

    def fields_between(self, start: int, end: int) -> Iterator[tuple[Field, int]]:
        """The outermost fields, short of containers, that touch `start`..`end`; each with its origin.

        Those of a graph that has pages of its own follow the field that holds it.
        """
        if self.pages:
            placed = ((f, at) for block, at in self.pages.all_between(start - 1, end) for f in block.fields)
        else:
            placed = ((field, 0) for field in self._syntax.fields)
        return ((f, at) for f, at in placed if f.extent.start + at <= end and start <= f.extent.end + at)

    def containers(self) -> Iterator[Span]:
        """The extents of the messages that `fields_between` looks through, outermost first."""
        if self.pages:
            return Paged.root(self.pages).extents()
        return iter(self.form.containers(self.text) if self.form else ())

    def _paged(self, make: Callable[[Place], PagedText]) -> TextDocument:
        try:
            if len(self.text) > MAX_TEXT_BYTES:
                raise text_too_large()
            limits.check_node_count(self.most_nodes)
            return replace(self, pages=make(self.form.root)) if self.form and self.form.root else self
        except UnreadableFile as error:
            return replace(self, refusal=error)

    @lazy
    def _outcome(self) -> Model | UnreadableFile:
        if self.refusal:
            return self.refusal
        try:
            if self.form is None:
                return self._not_a_graph(str(self.text))
            model = self.form.read(self.text, self.pages, lambda: self._syntax)
        except Unparsable as error:
            return MalformedText(self.text, syntax_problem(error.fault), error.language)
        except UnreadableFile as error:
            return error
        model = replace(model, path=self.path, companion=self.companion)
        self.form.locate(model)
        return model

    @lazy
    def _syntax(self) -> Syntax:
        """Of a text that is not kept in pages."""
        return self.form.parse(str(self.text)) if self.form and not self.refusal else Syntax([], [])

    def _not_a_graph(self, text: str) -> UnreadableFile:
        if text.startswith(LFS_POINTER):
            return UnreadableFile("it is a Git LFS pointer, not the model; fetch that with `git lfs pull`")
        if text.lstrip()[:15].lower().startswith(("<!doctype html", "<html")):
            return UnreadableFile("it is a web page, not the model; download the raw file")
        if text.lstrip().startswith("<") and self.path and self.path.suffix.lower() == ".xml":
            return NotAGraph("it is XML, but its root is not the <net> of a model")
        parser = Parser(_HERE_DOCUMENT.sub(lambda match: '""' + re.sub(".", " ", match[0][2:]), text), [None])
        # A text that is not protobuf at all shows that at once, and need not be read to its end.
        fields = parser.parse_all(stop_at_fault=True)
        if not parser.faults:
            if not fields:
                return NotAGraph("the file is empty; add a node, or export the model again")
            return NotAGraph(f"it is no graph, but seems to be {self.detection.description}")
        if self.path is None or self.path.suffix.lower() in PROTOBUF_TEXT_SUFFIXES:
            return MalformedText(self.text, syntax_problem(parser.faults[0]))
        return UnreadableFile(f"it is text in no graph format that GraphDot reads; {what_to_open()}")


def _most_nodes(text: str, form: TextForm | None) -> int:
    if form is None:
        return 0
    room = len(text) // SHORTEST_NODE
    return room if room <= limits.MAX_NODES else form.count_nodes(text)
