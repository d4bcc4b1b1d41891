"""A text and the model in it, kept up to date edit by edit."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from google.protobuf.message import EncodeError

from graphdot import limits
from graphdot.cancel import CancelToken
from graphdot.errors import NotAGraph, UnreadableFile
from graphdot.formats.binary import read_binary
from graphdot.formats.containers import Located
from graphdot.formats.detect import EXAMINED_CHARACTERS, Detection, detect_text
from graphdot.formats.onnx.json_form import parse_json_model
from graphdot.formats.onnx.reader import read_onnx_syntax
from graphdot.formats.paged import Paged
from graphdot.formats.pipelines.fields import field_faults
from graphdot.formats.readers import NODE_COUNTERS, READERS, ROOTS, SCHEMALESS_READERS
from graphdot.ir.model import Model
from graphdot.ir.problems import Fix, Problem
from graphdot.lazy import lazy
from graphdot.limits import MAX_TEXT_BYTES, text_too_large
from graphdot.syntax.build import build_with_faults
from graphdot.syntax.faults import Fault
from graphdot.syntax.node_count import SHORTEST_NODE
from graphdot.syntax.onnx.parser import parse_onnx_text
from graphdot.syntax.pages import PagedText
from graphdot.syntax.parser import Parser
from graphdot.syntax.schema import Proto, message_type
from graphdot.syntax.tree import Field
from graphdot.text.buffer import Buffer
from graphdot.text.span import Span
from graphdot.text.wording import quoted

_PROTOBUF_TEXT_SUFFIXES = (".pbtxt", ".textproto", ".txtpb", ".prototxt")
# TensorFlow's op documentation is protobuf text with multi-line strings of this form.
_HERE_DOCUMENT = re.compile(r"<<(\w+)\r?\n.*?^\1\b", re.M | re.S)
LFS_POINTER = "version https://git-lfs"


class MalformedText(UnreadableFile):
    """Protobuf text too broken to tell what it holds. `problem` is its first syntax error."""

    def __init__(self, text: Buffer, problem: Problem) -> None:
        line = text.position(problem.span.start if problem.span else 0)[0] + 1
        super().__init__(f"it is not valid protobuf text: {problem.message} (line {line})")
        self.text = text
        self.problem = problem


@dataclass(frozen=True, eq=False)
class TextDocument:
    """Immutable. Making or editing one never raises; `model` does, where the text holds no graph."""

    text: Buffer
    path: Path | None
    detection: Detection
    # For TensorFlow and ONNX protobuf text. The other dialects are small, and are read afresh each time.
    pages: PagedText | None = None
    refusal: UnreadableFile | None = None
    companion: Model | None = None
    # It has no more nodes than this. They are counted only when this passes the limit.
    most_nodes: int = 0

    @classmethod
    def parse(cls, text: str, path: Path | None = None) -> TextDocument:
        detection = detect_text(text[:EXAMINED_CHARACTERS])
        document = cls(Buffer(text), path, detection, most_nodes=_most_nodes(text, detection))
        return document._paged(lambda: PagedText.parse(text, ROOTS[detection.kind]))

    def edit(self, start: int, end: int, text: str) -> TextDocument:
        """The document with `start`..`end` replaced. It shares with this one all that the edit left alone."""
        edited, detection, pages = self.text.replace(start, end, text), self.detection, self.pages
        if start < detection.examined:
            detection = detect_text(edited.slice(0, EXAMINED_CHARACTERS))
        most_nodes = self.most_nodes + len(text) // SHORTEST_NODE + 1
        if most_nodes > limits.MAX_NODES or detection.kind != self.detection.kind:
            most_nodes = _most_nodes(str(edited), detection)
        document = TextDocument(edited, self.path, detection, companion=self.companion, most_nodes=most_nodes)
        if pages and detection.kind == self.detection.kind:
            return document._paged(lambda: pages.edit(edited, start, end, len(text)))
        return document._paged(lambda: PagedText.parse(str(edited), ROOTS[detection.kind]))

    @property
    def model(self) -> Model:
        if isinstance(self._outcome, UnreadableFile):
            raise self._outcome.with_traceback(None)
        return self._outcome

    @property
    def is_onnx_syntax(self) -> bool:
        """Whether it is in ONNX's own textual syntax rather than in protobuf's."""
        return self.detection.kind == "onnx-textual"

    def fields_between(self, start: int, end: int) -> Iterator[tuple[Field, int]]:
        """The outermost fields, short of containers, that touch `start`..`end`; each with its origin."""
        if self.pages:
            placed = (
                (f, at) for block, at in self.pages.blocks_between(start - 1, end) for f in block.fields
            )
        else:
            placed = ((field, 0) for field in self._parsed[0])
        return ((f, at) for f, at in placed if f.extent.start + at <= end and start <= f.extent.end + at)

    def containers(self) -> Iterator[Span]:
        """The extents of the messages that `fields_between` looks through, outermost first."""
        return Paged.root(self.pages).extents() if self.pages else iter(())

    def _paged(self, make: Callable[[], PagedText]) -> TextDocument:
        try:
            if len(self.text) > MAX_TEXT_BYTES:
                raise text_too_large()
            limits.check_node_count(self.most_nodes)
            return replace(self, pages=make()) if self.detection.kind in ROOTS else self
        except UnreadableFile as error:
            return replace(self, refusal=error)

    @lazy
    def _outcome(self) -> Model | UnreadableFile:
        try:
            return self.refusal or replace(self._read(), path=self.path, companion=self.companion)
        except UnreadableFile as error:
            return error

    def _read(self) -> Model:
        if self.pages:
            root = Paged.root(self.pages)
            return self._finish(READERS[self.pages.root.type.full_name](root), root.faults, root.whole)
        kind = self.detection.kind
        if kind == "json":
            return read_serialized(parse_json_model(str(self.text)))
        if kind == "other":
            raise self._not_a_graph(str(self.text))
        fields, faults = self._parsed
        if kind == "onnx-textual":
            message, faults = build_with_faults(
                str(self.text), fields, message_type("onnx.ModelProto"), faults
            )
            model = read_onnx_syntax(Located(message, fields=fields))
            return self._finish(model, lambda: [faults], lambda: message)
        model = SCHEMALESS_READERS[kind](fields)
        return self._finish(model, lambda: [faults, list(field_faults(kind, fields))], lambda: None)

    @lazy
    def _parsed(self) -> tuple[list[Field], list[Fault]]:
        """The whole syntax of a text that is not kept in pages."""
        if self.refusal:
            return [], []
        if self.is_onnx_syntax:
            return parse_onnx_text(str(self.text))
        parser = Parser(str(self.text), [None], landmarks=("node",))
        return parser.parse_all(), parser.faults

    def _finish(
        self, model: Model, faults: Callable[[], Iterable[Sequence[Fault]]], proto: Callable[[], Proto]
    ) -> Model:
        def problems(cancel: CancelToken) -> list[Problem]:
            found: list[Problem] = []
            for batch in faults():
                cancel.check()
                found += map(_problem, batch)
            return found

        return replace(model, text=self.text, find_syntax_problems=problems, build_proto=proto)

    def _not_a_graph(self, text: str) -> UnreadableFile:
        if text.startswith(LFS_POINTER):
            return UnreadableFile("it is a Git LFS pointer, not the model; fetch that with `git lfs pull`")
        if text.lstrip()[:15].lower().startswith(("<!doctype html", "<html")):
            return UnreadableFile("it is a web page, not the model; download the raw file")
        parser = Parser(_HERE_DOCUMENT.sub(lambda match: '""' + re.sub(".", " ", match[0][2:]), text), [None])
        # A text that is not protobuf at all shows that at once, and need not be read to its end.
        fields = parser.parse_all(stop_at_fault=True)
        if not parser.faults:
            if not fields:
                return NotAGraph("the file is empty; add a node, or export the model again")
            return NotAGraph(f"it is no graph, but seems to be {self.detection.description}")
        if self.path is None or self.path.suffix.lower() in _PROTOBUF_TEXT_SUFFIXES:
            return MalformedText(self.text, _problem(parser.faults[0]))
        return UnreadableFile(
            "it is text in no graph format that GraphDot reads; open a TensorFlow or ONNX model"
        )


def read_serialized(message: Proto) -> Model:
    """A model from a message in memory. Its weights stay in one serialized copy."""
    try:
        data = message.SerializeToString()
    except EncodeError as error:
        raise UnreadableFile(
            f"protobuf cannot write this message ({error}); save it and open the file"
        ) from None
    return read_binary(lambda: io.BytesIO(data), message.DESCRIPTOR.full_name)


def _most_nodes(text: str, detection: Detection) -> int:
    if detection.kind not in NODE_COUNTERS:
        return 0
    room = len(text) // SHORTEST_NODE
    return room if room <= limits.MAX_NODES else NODE_COUNTERS[detection.kind](text)


def _problem(fault: Fault) -> Problem:
    fix = None
    if fault.replacement is not None:
        title = f"Change to {quoted(fault.replacement)}" if fault.replacement else "Remove it"
        fix = Fix(title, fault.span, fault.replacement)
    return Problem(fault.code, fault.severity, fault.message, fault.span, fix=fix)
