"""Every language feature, with the options under which it is announced."""

import inspect
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from graphdot.lsp.features import actions, appearance, editing, navigation, python
from graphdot.lsp.features.requests import Handler, in_background
from graphdot.lsp.python_link import is_python
from graphdot.lsp.server import Server


def _by_language(of_model: Callable[[Server, Any], Any], of_python: Handler) -> Handler:
    async def handle(server: Server, params: Any) -> Any:
        answer = (of_python if is_python(params.text_document.uri) else of_model)(server, params)
        return await answer if inspect.isawaitable(answer) else answer

    return handle


FEATURES: dict[str, Callable[[Server, Any], Any]] = {
    types.TEXT_DOCUMENT_HOVER: _by_language(navigation.hover, python.hover),
    types.TEXT_DOCUMENT_DEFINITION: in_background(navigation.definition),
    types.TEXT_DOCUMENT_IMPLEMENTATION: python.implementation,
    types.TEXT_DOCUMENT_REFERENCES: in_background(navigation.find_references),
    types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: in_background(navigation.highlights),
    types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY: in_background(navigation.prepare_hierarchy),
    types.CALL_HIERARCHY_INCOMING_CALLS: in_background(navigation.incoming, lambda params: params.item.uri),
    types.CALL_HIERARCHY_OUTGOING_CALLS: in_background(navigation.outgoing, lambda params: params.item.uri),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: in_background(navigation.document_symbols),
    types.WORKSPACE_SYMBOL: navigation.workspace_symbols,
    types.TEXT_DOCUMENT_INLAY_HINT: _by_language(in_background(appearance.hints), python.hints),
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: in_background(appearance.all_tokens),
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE: in_background(appearance.tokens_in_range),
    types.TEXT_DOCUMENT_FOLDING_RANGE: in_background(appearance.folding),
    types.TEXT_DOCUMENT_SELECTION_RANGE: in_background(appearance.selection),
    types.TEXT_DOCUMENT_COMPLETION: editing.completion,
    types.TEXT_DOCUMENT_PREPARE_RENAME: in_background(editing.prepare_rename),
    types.TEXT_DOCUMENT_RENAME: in_background(editing.rename),
    types.TEXT_DOCUMENT_FORMATTING: editing.formatting,
    types.TEXT_DOCUMENT_CODE_ACTION: actions.code_actions,
    types.CODE_ACTION_RESOLVE: actions.resolve_action,
}

OPTIONS: dict[str, Any] = {
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: appearance.LEGEND,
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE: appearance.LEGEND,
    types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(
        trigger_characters=['"', "'", "^", "/", "(", "<"]
    ),
    types.TEXT_DOCUMENT_CODE_ACTION: actions.OPTIONS,
}
