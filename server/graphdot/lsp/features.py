"""The standard language features."""

from lsprotocol import types

from graphdot.ide.hover import hover as find_hover
from graphdot.lsp.server import Server


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_HOVER)(lambda params: hover(server, params))


def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    if not (opened := server.revision(params.text_document.uri)):
        return None
    revision, mapper = opened
    found = find_hover(revision.facts, mapper.offset(params.position), server.files.documentation)
    return found and types.Hover(
        types.MarkupContent(types.MarkupKind.Markdown, found.markdown), mapper.range(found.span)
    )
