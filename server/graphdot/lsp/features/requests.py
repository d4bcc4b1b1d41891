"""What all handlers of a request on a document share."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from graphdot.errors import GraphDotError
from graphdot.ide.snapshot import Snapshot
from graphdot.lsp.convert import Mapper
from graphdot.lsp.server import Server
from graphdot.text.edits import Edit
from graphdot.text.span import Span


@dataclass(frozen=True)
class Request:
    """The document as it was when the request arrived."""

    server: Server
    uri: str
    version: int | None
    snapshot: Snapshot
    mapper: Mapper

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri, self.mapper.range(span))

    def workspace_edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        return types.WorkspaceEdit({self.uri: self.mapper.edits(edits)})


Handler = Callable[[Server, Any], Awaitable[Any]]


def request_on(server: Server, uri: str) -> Request | None:
    """None if the document is closed, holds no graph, or has no positions."""
    file = server.files.opened(uri)
    revision = server.revision(uri)
    if not (file and file.document and revision and revision.model.text):
        return None
    snapshot = Snapshot(file.document, revision.analysis)
    return Request(server, uri, file.version, snapshot, server.mapper(file.document.text))


def in_background(
    answer: Callable[[Request, Any], Any], uri_of: Callable[[Any], str] = lambda p: p.text_document.uri
) -> Handler:
    async def handle(server: Server, params: Any) -> Any:
        request = request_on(server, uri_of(params))
        try:
            return request and await server.background.run(lambda _: answer(request, params))
        except GraphDotError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None

    return handle
