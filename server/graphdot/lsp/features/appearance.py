"""Inlay hints, semantic tokens, folding and selection ranges."""

from lsprotocol import types

from graphdot.ide import structure
from graphdot.ide.highlighting import MOST_MEMBERS, TOKEN_MODIFIERS, TOKEN_TYPES, semantic_tokens
from graphdot.ide.hints import inlay_hints
from graphdot.lsp.features.requests import Request
from graphdot.text.span import Span

LEGEND = types.SemanticTokensLegend(list(TOKEN_TYPES), list(TOKEN_MODIFIERS))


def hints(request: Request, params: types.InlayHintParams) -> list[types.InlayHint]:
    return [
        types.InlayHint(
            request.mapper.position(hint.offset),
            hint.label,
            types.InlayHintKind.Type if hint.is_type else types.InlayHintKind.Parameter,
            padding_left=hint.is_type,
            padding_right=not hint.is_type,
        )
        for hint in inlay_hints(request.snapshot, request.mapper.span(params.range))
    ]


def all_tokens(request: Request, params: types.SemanticTokensParams) -> types.SemanticTokens | None:
    members = sum(
        len(segment.members) for graph in request.snapshot.model.graphs for segment, _ in graph.body.segments
    )
    return _tokens(request, Span(0, len(request.snapshot.text))) if members <= MOST_MEMBERS else None


def tokens_in_range(request: Request, params: types.SemanticTokensRangeParams) -> types.SemanticTokens:
    return _tokens(request, request.mapper.span(params.range))


def folding(request: Request, params: types.FoldingRangeParams) -> list[types.FoldingRange]:
    """Editors can close one kind of fold as a file opens, that of imports. So metadata has that kind."""
    document = request.snapshot.document
    ranges = {first: types.FoldingRange(first, last) for first, last in structure.folds(document)}
    for first, last in structure.asides(document):
        ranges[first] = types.FoldingRange(first, last, kind=types.FoldingRangeKind.Imports)
    return [ranges[first] for first in sorted(ranges)]


def selection(request: Request, params: types.SelectionRangeParams) -> list[types.SelectionRange]:
    def chain(position: types.Position) -> types.SelectionRange:
        *inner, whole = structure.selections(request.snapshot.document, request.mapper.offset(position))
        selected = types.SelectionRange(request.mapper.range(whole))
        for span in reversed(inner):
            selected = types.SelectionRange(request.mapper.range(span), selected)
        return selected

    return list(map(chain, params.positions))


def _tokens(request: Request, span: Span) -> types.SemanticTokens:
    data: list[int] = []
    last = types.Position(0, 0)
    for token in semantic_tokens(request.snapshot, span):
        start = request.mapper.position(token.span.start)
        end = request.mapper.position(token.span.end)
        if start.line == end.line:
            column = start.character - (last.character if start.line == last.line else 0)
            modifiers = sum(1 << TOKEN_MODIFIERS.index(modifier) for modifier in token.modifiers)
            data += [
                start.line - last.line,
                column,
                end.character - start.character,
                TOKEN_TYPES.index(token.type),
                modifiers,
            ]
            last = start
    return types.SemanticTokens(data)
