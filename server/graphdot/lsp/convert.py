"""Between the protocol's terms and GraphDot's: positions, URIs and diagnostics."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls import uris

from graphdot.ir.problems import Problem
from graphdot.text.buffer import Buffer, Encoding
from graphdot.text.edits import Edit
from graphdot.text.span import Span
from graphdot.workspace.history import Version

# It means the same as no host. pygls would take it for a network share.
_LOCALHOST = re.compile(r"\Afile://localhost(?=/)", re.I)
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}


@dataclass(frozen=True)
class Mapper:
    """The one place where positions become offsets, and offsets positions."""

    text: Buffer
    encoding: Encoding

    def offset(self, position: types.Position) -> int:
        return self.text.offset(position.line, position.character, self.encoding)

    def span(self, range: types.Range) -> Span:
        return Span(*sorted((self.offset(range.start), self.offset(range.end))))

    def position(self, offset: int) -> types.Position:
        return types.Position(*self.text.position(offset, self.encoding))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def edits(self, edits: Iterable[Edit]) -> list[types.TextEdit]:
        return [types.TextEdit(self.range(edit.span), edit.text) for edit in edits]

    def diagnostic(self, problem: Problem, uri: str) -> types.Diagnostic:
        # Without a position, as in JSON, the node's name has to say where.
        place = f"{problem.member.label}: " if problem.member and not problem.span else ""
        related = None
        if problem.related:
            message, span = problem.related
            related = [types.DiagnosticRelatedInformation(types.Location(uri, self.range(span)), message)]
        return types.Diagnostic(
            self.range(problem.span or Span(0, 0)),
            place + problem.message,
            _SEVERITIES[problem.severity],
            problem.code,
            source="graphdot",
            related_information=related,
        )


def model_path_of(uri: str) -> Path | None:
    """The binary model of which this URI names the text: `graphdot-text:/models/a.onnx.pbtxt`."""
    scheme, _, rest = uri.partition(":")
    return path_of(f"file:{rest.removesuffix('.pbtxt')}") if scheme == "graphdot-text" else None


def version_of(uri: str) -> Version | None:
    """The model in Git that this URI names: `graphdot-git:/models/a.onnx?HEAD`."""
    scheme, _, rest = uri.partition(":")
    place, _, revision = rest.partition("?")
    path = path_of(f"file:{place}") if scheme == "graphdot-git" else None
    return Version(path.absolute(), unquote(revision) or "HEAD") if path else None


def path_of(uri: str) -> Path | None:
    """None unless it names a file on this machine."""
    path = uris.to_fs_path(_LOCALHOST.sub("file://", uri)) if uri.lower().startswith("file:") else None
    return Path(path) if path else None
