"""Quick fixes and refactorings, in the form that the client understands."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from graphdot.errors import Refused
from graphdot.ide.fixes import quick_fixes
from graphdot.ide.refactorings import refactorings
from graphdot.lsp.commands.arguments import ActionArgument
from graphdot.lsp.features.requests import Request, in_background, request_on
from graphdot.lsp.server import Server
from graphdot.text.span import Span

APPLY_ACTION = "graphdot.applyAction"
OPTIONS = types.CodeActionOptions(
    [types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite], resolve_provider=True
)

# A client that cannot ask for an action's edits later gets refactorings only in graphs up to this size.
_EAGERLY_REFACTORED_NODES = 3000
_OUT_OF_DATE = "the text has changed since this was offered"


async def code_actions(server: Server, params: types.CodeActionParams) -> Any:
    # Quick fixes come from the problems, which an edit a moment ago may have left still to be found.
    if revision := server.revision(params.text_document.uri):
        await revision.checked()
    if server.revision(params.text_document.uri) is not revision:
        return None
    return await in_background(_offered)(server, params)


async def resolve_action(server: Server, action: types.CodeAction) -> Any:
    uri = action.data.get("uri", "") if isinstance(action.data, dict) else ""
    if request_on(server, uri) is None:
        return action
    return await in_background(_resolved, lambda _: uri)(server, action)


async def apply_action(server: Server, argument: ActionArgument) -> None:
    """What a client that knows no code action literals runs instead."""
    title, span = argument.title, Span(argument.start, argument.end)
    request = request_on(server, argument.uri)
    if request is None or request.version != argument.version:
        raise Refused(_OUT_OF_DATE)

    def find(_: object) -> types.CodeAction:
        fixes = (fix for fix in _quick_fixes(request, span) if fix.title == title)
        return next(fixes, None) or _resolved(request, _deferred(request, title, span.start))

    action = await server.background.run(find)
    assert action.edit
    await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(action.edit, title))


def _offered(
    request: Request, params: types.CodeActionParams
) -> list[types.CodeAction] | list[types.Command]:
    span, client = request.mapper.span(params.range), request.server.capabilities
    can_defer = client.resolves_edits or not client.action_literals
    actions = [*_quick_fixes(request, span), *_refactorings(request, span.start, can_defer)]
    if only := params.context.only:
        actions = [action for action in actions if action.kind and action.kind.startswith(tuple(only))]
    if client.action_literals:
        return actions
    place = {"uri": request.uri, "version": request.version, "start": span.start, "end": span.end}
    commands = [
        types.Command(title=action.title, command=APPLY_ACTION, arguments=[{**place, "title": action.title}])
        for action in actions
    ]
    return commands if client.applies_edits else []


def _quick_fixes(request: Request, span: Span) -> Iterator[types.CodeAction]:
    for fix in quick_fixes(request.snapshot, span):
        diagnostic = request.server.diagnostic(request.mapper, fix.problem, request.uri)
        edit = request.workspace_edit(fix.edits)
        yield types.CodeAction(fix.title, types.CodeActionKind.QuickFix, [diagnostic], edit=edit)


def _refactorings(request: Request, offset: int, can_defer: bool) -> Iterator[types.CodeAction]:
    is_small = sum(map(len, request.snapshot.model.graphs)) <= _EAGERLY_REFACTORED_NODES
    for refactoring in refactorings(request.snapshot, offset):
        if is_small:
            try:
                edit = request.workspace_edit(refactoring.edits())
            except Refused:
                continue
            yield types.CodeAction(refactoring.title, types.CodeActionKind.RefactorRewrite, edit=edit)
        elif can_defer:
            yield _deferred(request, refactoring.title, offset)


def _deferred(request: Request, title: str, offset: int) -> types.CodeAction:
    data = {"uri": request.uri, "offset": offset}
    return types.CodeAction(title, types.CodeActionKind.RefactorRewrite, data=data)


def _resolved(request: Request, action: types.CodeAction) -> types.CodeAction:
    offered = refactorings(request.snapshot, action.data["offset"] if action.data else 0)
    refactoring = next((found for found in offered if found.title == action.title), None)
    if refactoring is None:
        raise Refused(_OUT_OF_DATE)
    action.edit = request.workspace_edit(refactoring.edits())
    return action
