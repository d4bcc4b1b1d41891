"""Hover, definitions, references, the call hierarchy and symbols."""

from collections.abc import Iterator, Sequence
from typing import Any

from lsprotocol import types

from graphdot.ide import hierarchy, outline, references
from graphdot.ide.hover import hover as find_hover
from graphdot.lsp.capabilities import markup
from graphdot.lsp.features.requests import Request, request_on
from graphdot.lsp.server import Server
from graphdot.text.wording import printable

_MOST_SYMBOLS = 200
_KINDS = {
    "scope": types.SymbolKind.Namespace,
    "function": types.SymbolKind.Function,
    "node": types.SymbolKind.Object,
    "constant": types.SymbolKind.Constant,
    "value": types.SymbolKind.Variable,
}


def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    """Answered on the loop, so that it never queues behind other work."""
    request = request_on(server, params.text_document.uri)
    if request is None:
        return None
    found = find_hover(
        request.snapshot.analysis, request.mapper.offset(params.position), server.files.documentation
    )
    if found is None:
        return None
    content = markup(found.markdown, server.capabilities.hover_formats)
    return types.Hover(content, request.mapper.range(found.span))


def definition(request: Request, params: types.DefinitionParams) -> types.Location | None:
    symbol = references.symbol_at(request.snapshot.model, request.mapper.offset(params.position))
    span = references.definition(symbol) if symbol and symbol.graph.model is request.snapshot.model else None
    return request.location(span) if span else None


def find_references(request: Request, params: types.ReferenceParams) -> list[types.Location]:
    found = _occurrences(request, params.position)
    return [request.location(at.span) for at in found if params.context.include_declaration or not at.defines]


def highlights(request: Request, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
    kinds = types.DocumentHighlightKind
    found = _occurrences(request, params.position)
    return [
        types.DocumentHighlight(request.mapper.range(at.span), kinds.Write if at.defines else kinds.Read)
        for at in found
    ]


def prepare_hierarchy(
    request: Request, params: types.CallHierarchyPrepareParams
) -> list[types.CallHierarchyItem] | None:
    link = hierarchy.link_at(request.snapshot, request.mapper.offset(params.position))
    return [_item(request, link)] if link else None


def incoming(
    request: Request, params: types.CallHierarchyIncomingCallsParams
) -> list[types.CallHierarchyIncomingCall]:
    found = request.snapshot.model.find(str(params.item.data))
    items = [_item(request, link) for link in hierarchy.producers(request.snapshot, *found)] if found else []
    return [types.CallHierarchyIncomingCall(item, [item.selection_range]) for item in items]


def outgoing(
    request: Request, params: types.CallHierarchyOutgoingCallsParams
) -> list[types.CallHierarchyOutgoingCall]:
    found = request.snapshot.model.find(str(params.item.data))
    items = [_item(request, link) for link in hierarchy.consumers(request.snapshot, *found)] if found else []
    return [types.CallHierarchyOutgoingCall(item, [params.item.selection_range]) for item in items]


def document_symbols(
    request: Request, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    client = request.server.capabilities

    def nested(entry: outline.OutlineEntry) -> types.DocumentSymbol:
        kind = _kind(entry, client.document_symbol_kinds)
        ranges = request.mapper.range(entry.extent), request.mapper.range(entry.name_span)
        children = list(map(nested, entry.children))
        return types.DocumentSymbol(entry.name, kind, *ranges, entry.detail, children=children)

    def flat(entries: list[outline.OutlineEntry], container: str | None) -> Iterator[types.SymbolInformation]:
        for entry in entries:
            kind = _kind(entry, client.document_symbol_kinds)
            yield types.SymbolInformation(
                request.location(entry.extent), entry.name, kind, container_name=container
            )
            yield from flat(entry.children, entry.name)

    entries = outline.outline(request.snapshot)
    return list(map(nested, entries)) if client.nested_symbols else list(flat(entries, None))


async def workspace_symbols(
    server: Server, params: types.WorkspaceSymbolParams
) -> list[types.SymbolInformation]:
    requests = [
        request for file in server.files.open_files if file.uri and (request := request_on(server, file.uri))
    ]

    kinds = server.capabilities.workspace_symbol_kinds

    def search(_: Any) -> list[types.SymbolInformation]:
        return [
            types.SymbolInformation(
                request.location(entry.name_span),
                entry.name,
                _kind(entry, kinds),
                container_name=entry.detail,
            )
            for request in requests
            for entry in outline.find_symbols(request.snapshot, params.query, _MOST_SYMBOLS)
        ]

    return await server.background.run(search)


def _kind(entry: outline.OutlineEntry, known: Sequence[int]) -> types.SymbolKind:
    return _KINDS[entry.kind] if _KINDS[entry.kind] in known else types.SymbolKind.Variable


def _occurrences(request: Request, position: types.Position) -> list[references.Occurrence]:
    symbol = references.symbol_at(request.snapshot.model, request.mapper.offset(position))
    return references.occurrences(request.snapshot, symbol) if symbol else []


def _item(request: Request, link: hierarchy.HierarchyLink) -> types.CallHierarchyItem:
    whole, name = map(request.mapper.range, hierarchy.spans_of(link))
    label, key = printable(link.member.label) or "(unnamed)", link.graph.keys[link.member]
    return types.CallHierarchyItem(
        label, types.SymbolKind.Object, request.uri, whole, name, detail=link.member.what, data=key
    )
