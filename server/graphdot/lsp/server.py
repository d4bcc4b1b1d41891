"""The server object: its state, and what it tells the client unasked."""

import asyncio
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from graphdot.errors import GraphDotError, NotAGraph, UnreadableFile
from graphdot.ir.analysis import Analysis
from graphdot.ir.problems import Problem
from graphdot.lsp.capabilities import Capabilities
from graphdot.lsp.collector import Collector
from graphdot.lsp.convert import Mapper, model_path_of, path_of, version_of
from graphdot.lsp.protocol import Protocol, tolerant_converter
from graphdot.lsp.python_link import PythonLink
from graphdot.reading.document import MalformedText
from graphdot.text.buffer import Buffer
from graphdot.version import VERSION
from graphdot.workspace.background import Background
from graphdot.workspace.file import ChangeReason, File
from graphdot.workspace.revision import Revision
from graphdot.workspace.workspace import Workspace

logger = logging.getLogger(__name__)

# Inference that ends sooner than this shows no progress, which would only flicker.
_PROGRESS_AFTER_SECONDS = 0.3
_TENSORFLOW_ADVICE = (
    "GraphDot needs TensorFlow to infer this graph's shapes; all else works without it. Install GraphDot's"
    " extra `tensorflow` (or `pip install tensorflow`), or name an interpreter that has it in the setting"
    " graphdot.tensorflow.python."
)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("graphdot", VERSION, protocol_cls=Protocol, converter_factory=tolerant_converter)
        self.capabilities = Capabilities(types.ClientCapabilities())
        self.files = Workspace(self)
        self.python = PythonLink(self)
        # For requests that look at a whole graph. Some of these threads only wait for Graphviz.
        self.background = Background("request", 4)
        # Runs take turns, so that the memory limit holds for them all.
        self.running = Background("run", 1)
        self.collector = Collector()
        self.offers_tensorflow = False
        # The latest render request of each preview.
        self.previews: dict[str, asyncio.Task[Any]] = {}
        self._told_of_tensorflow = False

    def mapper(self, text: Buffer) -> Mapper:
        encoding = self.workspace.position_encoding or types.PositionEncodingKind.Utf16
        return Mapper(text, types.PositionEncodingKind(encoding).value)

    def diagnostic(self, mapper: Mapper, problem: Problem, uri: str) -> types.Diagnostic:
        understood = problem if self.capabilities.related_information else replace(problem, related=None)
        return mapper.diagnostic(understood, uri)

    @contextmanager
    def file(self, uri: str) -> Iterator[File]:
        with self.files.using(uri, path_of(uri), model_path_of(uri), version_of(uri)) as file:
            yield file

    def revision(self, uri: str) -> Revision | None:
        """An open document as it is now; None if it is closed or holds no graph."""
        file = self.files.opened(uri)
        if file and file.document:
            with suppress(UnreadableFile):
                return file.buffered()
        return None

    def changed(self, file: File, reason: ChangeReason) -> None:
        for uri in sorted({*file.drawn_as, *filter(None, [file.uri])}):
            self.protocol.notify("graphdot/graphChanged", {"uri": uri, "reason": reason})
        if reason == "shapes":
            self.collector.tidy()
        is_source_stale = reason != "edited" and bool(self.python.documents) and self.python.follows(file)
        if is_source_stale or (reason in ("shapes", "data") and file.uri):
            self.refresh_hints()

    def refresh_hints(self) -> None:
        if self.capabilities.refreshes_hints:
            self.workspace_inlay_hint_refresh(None)

    def released(self, file: File) -> None:
        self.collector.sweep_soon()
        if self.python.follow(file, None):
            self.refresh_hints()

    def diagnosed(self, file: File, outcome: Analysis | UnreadableFile) -> None:
        if isinstance(outcome, Analysis) and self.python.follow(file, outcome.model):
            self.refresh_hints()
        if file.uri and file.document:
            mapper = self.mapper(file.document.text)
            diagnostics = [self.diagnostic(mapper, problem, file.uri) for problem in _problems(outcome)]
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(file.uri, diagnostics, file.version)
            )

    async def infer(self, file: File, revision: Revision) -> Analysis:
        progress = asyncio.create_task(self._show_progress(file.path.name if file.path else ""))
        try:
            analysis = await revision.inferred()
        finally:
            progress.cancel()
        if analysis.lacks_tensorflow and not self._told_of_tensorflow:
            self._told_of_tensorflow = True
            if self.offers_tensorflow:
                self.protocol.notify(
                    "graphdot/tensorflowMissing", {"uri": file.uri or min(file.drawn_as, default="")}
                )
            else:
                self.window_show_message(types.ShowMessageParams(types.MessageType.Info, _TENSORFLOW_ADVICE))
        return analysis

    def report_server_error(self, error: Exception, source: Any) -> None:
        """A request's failure is in its reply already. Anything else is logged, never shown as a pop-up."""
        if not isinstance(error, JsonRpcException) or getattr(error, "data", None):
            logger.error("%s %s", error, getattr(error, "data", ""))

    def warn(self, error: GraphDotError) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"GraphDot: {error}"))

    async def _show_progress(self, name: str) -> None:
        """Runs until cancelled."""
        if not self.capabilities.progress:
            return
        await asyncio.sleep(_PROGRESS_AFTER_SECONDS)
        token = str(uuid.uuid4())
        with suppress(JsonRpcException):
            creating = self.window_work_done_progress_create_async(types.WorkDoneProgressCreateParams(token))
            # pygls would log the answer to a request that was given up as one to an unknown request.
            await asyncio.shield(creating)
            self.progress(
                types.ProgressParams(token, types.WorkDoneProgressBegin("Inferring shapes", message=name))
            )
            try:
                await asyncio.Future()
            finally:
                self.progress(types.ProgressParams(token, types.WorkDoneProgressEnd()))


def _problems(outcome: Analysis | UnreadableFile) -> list[Problem]:
    if isinstance(outcome, Analysis):
        return list(outcome.problems)
    if isinstance(outcome, MalformedText):
        return [outcome.problem]
    return (
        []
        if isinstance(outcome, NotAGraph)
        else [Problem("syntax", "error", f"This file is not read: {outcome}")]
    )
