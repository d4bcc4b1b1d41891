"""Completion, rename, formatting, quick fixes and refactorings."""

from contextlib import suppress

from lsprotocol import types
from pygls.capabilities import get_capability

from graphdot.errors import Refused
from graphdot.ide import rename as renaming
from graphdot.ide.completion import MOST_CHOICES, complete
from graphdot.ide.fixes import quick_fixes
from graphdot.ide.refactorings import refactorings
from graphdot.ide.structure import formatted
from graphdot.lsp.features.requests import Request
from graphdot.lsp.server import Server

# A client that cannot ask for an action's edits later gets refactorings only in graphs up to this size.
_EAGERLY_REFACTORED_NODES = 3000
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
    file, revision = server.files.opened(params.text_document.uri), server.revision(params.text_document.uri)
    if not (file and (document := file.document)) or document.detection.kind == "json":
        return None
    mapper, facts = server.mapper(document.text), revision.facts if revision else None
    offset = mapper.offset(params.position)
    found = await server.background.run(
        lambda _: complete(document, facts, offset, server.files.documentation)
    )
    if found is None:
        return None
    snippets = get_capability(
        server.client_capabilities, "text_document.completion.completion_item.snippet_support"
    )
    replaced, items = mapper.range(found.span), []
    for rank, choice in enumerate(choice for choice in found.choices if snippets or choice.text):
        as_snippet = snippets and choice.snippet
        items.append(
            types.CompletionItem(
                choice.label,
                kind=_KINDS[choice.kind],
                detail=choice.detail or None,
                documentation=types.MarkupContent(types.MarkupKind.Markdown, choice.documentation)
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


def formatting(request: Request, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    indent = " " * params.options.tab_size if params.options.insert_spaces else "\t"
    return request.edits(formatted(request.snapshot.document, indent))


def code_actions(request: Request, params: types.CodeActionParams) -> list[types.CodeAction]:
    span, kinds = request.mapper.span(params.range), types.CodeActionKind
    actions = [
        types.CodeAction(
            fix.title,
            kinds.QuickFix,
            [request.mapper.diagnostic(fix.problem, request.uri)],
            edit=request.workspace_edit(fix.edits),
        )
        for fix in quick_fixes(request.snapshot, span)
    ]
    resolves = get_capability(request.server.client_capabilities, "text_document.code_action.resolve_support")
    small = sum(map(len, request.snapshot.model.graphs)) <= _EAGERLY_REFACTORED_NODES
    for refactoring in refactorings(request.snapshot, span.start):
        action = types.CodeAction(refactoring.title, kinds.RefactorRewrite)
        with suppress(Refused):
            if small:
                action.edit = request.workspace_edit(refactoring.edits())
            else:
                action.data = {"uri": request.uri, "offset": span.start}
            actions += [action] * bool(small or resolves)
    only = params.context.only
    return [
        action
        for action in actions
        if not only or any(str(getattr(action.kind, "value", "")).startswith(kind) for kind in only)
    ]


def resolve_action(request: Request, action: types.CodeAction) -> types.CodeAction:
    offered = refactorings(request.snapshot, action.data["offset"] if action.data else 0)
    refactoring = next((found for found in offered if found.title == action.title), None)
    if refactoring is None:
        raise Refused("the text has changed since this was offered")
    action.edit = request.workspace_edit(refactoring.edits())
    return action
