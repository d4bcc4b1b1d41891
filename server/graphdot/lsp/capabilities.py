"""What the client has declared that it understands. It is sent nothing else."""

from collections.abc import Sequence
from typing import Any

from lsprotocol import types
from pygls.capabilities import get_capability

from graphdot.ide.markdown import without_markup

# A client that lists no kinds knows those of the protocol's first version.
_FIRST_SYMBOL_KINDS = range(types.SymbolKind.File, types.SymbolKind.Array + 1)
_FIRST_COMPLETION_KINDS = range(types.CompletionItemKind.Text, types.CompletionItemKind.Reference + 1)


class Capabilities:
    def __init__(self, declared: types.ClientCapabilities) -> None:
        def get(path: str) -> Any:
            return get_capability(declared, path)

        self.snippets = bool(get("text_document.completion.completion_item.snippet_support"))
        self.nested_symbols = bool(get("text_document.document_symbol.hierarchical_document_symbol_support"))
        self.action_literals = bool(get("text_document.code_action.code_action_literal_support"))
        self.resolves_edits = "edit" in (get("text_document.code_action.resolve_support.properties") or ())
        self.applies_edits = bool(get("workspace.apply_edit"))
        self.related_information = bool(get("text_document.publish_diagnostics.related_information"))
        self.refreshes_hints = bool(get("workspace.inlay_hint.refresh_support"))
        self.registers_documents = all(
            get(f"text_document.{feature}.dynamic_registration")
            for feature in ("synchronization", "hover", "inlay_hint")
        )
        self.progress = bool(get("window.work_done_progress"))
        self.hover_formats: Sequence[str] = get("text_document.hover.content_format") or ()
        self.completion_formats: Sequence[str] = (
            get("text_document.completion.completion_item.documentation_format") or ()
        )
        self.document_symbol_kinds: Sequence[int] = (
            get("text_document.document_symbol.symbol_kind.value_set") or _FIRST_SYMBOL_KINDS
        )
        self.workspace_symbol_kinds: Sequence[int] = (
            get("workspace.symbol.symbol_kind.value_set") or _FIRST_SYMBOL_KINDS
        )
        self.completion_kinds: Sequence[int] = (
            get("text_document.completion.completion_item_kind.value_set") or _FIRST_COMPLETION_KINDS
        )


def markup(markdown: str, formats: Sequence[str]) -> types.MarkupContent:
    """`formats` are in the order that the client prefers."""
    kinds = types.MarkupKind
    preferred = next((kind for kind in formats if kind in (kinds.Markdown, kinds.PlainText)), None)
    if preferred == kinds.Markdown:
        return types.MarkupContent(kinds.Markdown, markdown)
    return types.MarkupContent(kinds.PlainText, without_markup(markdown))
