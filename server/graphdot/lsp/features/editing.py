"""Completion, rename and formatting."""

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from graphdot.errors import GraphDotError, NotAGraph, Refused
from graphdot.ide import rename as renaming
from graphdot.ide.completion import MOST_CHOICES, complete
from graphdot.ide.structure import formatted
from graphdot.lsp.capabilities import markup
from graphdot.lsp.features.requests import Request
from graphdot.lsp.server import Server

_KINDS = {
    "field": types.CompletionItemKind.Field,
    "constant": types.CompletionItemKind.EnumMember,
    "op": types.CompletionItemKind.Class,
    "attribute": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Variable,
    "function": types.CompletionItemKind.Function,
    "snippet": types.CompletionItemKind.Snippet,
}


async def completion(server: Server, params: types.CompletionParams) -> types.CompletionList | None:
    file = server.files.opened(params.text_document.uri)
    revision = server.revision(params.text_document.uri)
    if not (file and (document := file.document)):
        return None
    mapper = server.mapper(document.text)
    analysis = revision.analysis if revision else None
    offset = mapper.offset(params.position)
    found = await server.background.run(
        lambda _: complete(document, analysis, offset, server.files.documentation)
    )
    if found is None:
        return None
    client = server.capabilities
    snippets = client.snippets
    replaced, items = mapper.range(found.span), []
    for rank, choice in enumerate(choice for choice in found.choices if snippets or choice.text):
        as_snippet, kind = snippets and choice.snippet, _KINDS[choice.kind]
        items.append(
            types.CompletionItem(
                choice.label,
                kind=kind if kind in client.completion_kinds else types.CompletionItemKind.Value,
                detail=choice.detail or None,
                documentation=markup(choice.documentation, client.completion_formats)
                if choice.documentation
                else None,
                sort_text=f"{rank:03}",
                text_edit=types.TextEdit(replaced, choice.snippet if as_snippet else choice.text),
                insert_text_format=types.InsertTextFormat.Snippet if as_snippet else None,
            )
        )
    # Which ops carry documentation also depends on what is typed.
    return types.CompletionList(
        len(found.choices) == MOST_CHOICES or any(c.documentation for c in found.choices), items
    )


def prepare_rename(request: Request, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder:
    found = renaming.prepare_rename(request.snapshot, request.mapper.offset(params.position))
    return types.PrepareRenamePlaceholder(request.mapper.range(found.span), found.name)


def rename(request: Request, params: types.RenameParams) -> types.WorkspaceEdit:
    return request.workspace_edit(
        renaming.rename(request.snapshot, request.mapper.offset(params.position), params.new_name)
    )


async def formatting(server: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    file = server.files.opened(params.text_document.uri)
    if not (file and (document := file.document)):
        return None
    indent = " " * params.options.tab_size if params.options.insert_spaces else "\t"
    try:
        edits = await server.background.run(lambda _: formatted(document, indent))
    except NotAGraph:
        return None
    except GraphDotError as error:
        # VS Code shows nothing of a formatter's failed request.
        server.warn(Refused(f"the text was not formatted: {error}"))
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None
    return server.mapper(document.text).edits(edits)
