"""The commands that compare a file with another, or with a version in Git."""

from dataclasses import dataclass, replace
from functools import partial

from graphdot.analysis.analyse import analyse
from graphdot.analysis.diff.change import Change
from graphdot.analysis.diff.compare import Comparison, compare
from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.output import Drawing
from graphdot.errors import InvalidOption, UnreadableFile
from graphdot.ide.details import Details, Row, Section, describe
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.lsp.commands.arguments import (
    DescribeArgument,
    FileArgument,
    Position,
    RenderArgument,
    SearchArgument,
)
from graphdot.lsp.commands.drawing import keep_still, save_if_asked, supersede
from graphdot.lsp.commands.exploring import describe_node
from graphdot.lsp.commands.results import (
    ROWS,
    Description,
    RenderResult,
    description_json,
    render_result,
    section_json,
)
from graphdot.lsp.commands.review_result import ReviewResult, review_result
from graphdot.lsp.convert import version_of
from graphdot.lsp.server import Server
from graphdot.view.diff.merged import REMOVED_PREFIX, MergedMember, merged_graphs
from graphdot.view.diff.regions import way_to
from graphdot.view.diff.review import Review, ReviewJson
from graphdot.view.diff.search import search_both
from graphdot.view.search import SearchResult
from graphdot.workspace.git import Tree
from graphdot.workspace.history import Version, absent_weights, read_version


@dataclass(frozen=True, kw_only=True)
class DiffArgument(FileArgument):
    old: str


@dataclass(frozen=True, kw_only=True)
class RenderDiffArgument(DiffArgument, RenderArgument):
    pass


@dataclass(frozen=True, kw_only=True)
class SearchDiffArgument(DiffArgument, SearchArgument):
    pass


@dataclass(frozen=True, kw_only=True)
class DescribeChangeArgument(DiffArgument):
    key: str | None = None
    position: Position | None = None


async def diff_graphs(server: Server, argument: DiffArgument) -> ReviewJson:
    review = await _review(server, argument)
    return await server.background.run(lambda _: review.json())


async def review_diff(server: Server, argument: DiffArgument) -> ReviewResult:
    review = await _review(server, argument)
    return await server.background.run(lambda _: review_result(review))


async def search_diff(server: Server, argument: SearchDiffArgument) -> SearchResult:
    comparison = await _comparison(server, argument, watch=False)
    with server.file(argument.uri) as file:
        known = (await file.current()).analysis
    new = known if known.model is comparison.new else Analysis(comparison.new)
    return await server.background.run(lambda _: search_both(comparison, new, argument.query, argument.limit))


async def render_diff(server: Server, argument: RenderDiffArgument) -> RenderResult:
    supersede(server, argument.preview)
    comparison = await _comparison(server, argument, watch=True)

    def render(cancel: CancelToken) -> tuple[Drawing, RenderResult]:
        drawing = draw_diff(comparison, argument.options, argument.format, cancel)
        save_if_asked(argument, drawing.content, comparison.old, comparison.new)
        return drawing, render_result(drawing, argument.format)

    drawing, result = await server.background.run(render)
    with server.file(argument.uri) as file:
        keep_still(file, argument.preview, drawing, result)
    return result


async def describe_change(server: Server, argument: DescribeChangeArgument) -> Description | None:
    comparison = await _comparison(server, argument, watch=False)
    key = argument.key
    if key and key.startswith(REMOVED_PREFIX):
        return await server.background.run(lambda _: _describe_removed(comparison, key))
    description = await describe_node(
        server, DescribeArgument(uri=argument.uri, key=key, position=argument.position)
    )
    if description is None:
        return None
    found = await server.background.run(lambda _: _find(comparison, comparison.new, description["key"]))
    if found:
        description["path"] = found[1]
        description["sections"][:0] = map(section_json, _sections(found[0]))
    return description


async def _review(server: Server, argument: DiffArgument) -> Review:
    comparison = await _comparison(server, argument, watch=False)
    return kept_on(comparison, Review, partial(analyse, inferrer=server.files.analyser.inferrer))


async def _comparison(server: Server, argument: DiffArgument, *, watch: bool) -> Comparison:
    uri, old_uri = argument.uri, argument.old
    new = await _model(server, uri, watch)
    stored = version_of(uri)
    path = stored.path if stored else new.path
    old: Model | Tree
    if old_uri != "HEAD":
        try:
            old = await _model(server, old_uri, watch)
        except UnreadableFile as error:
            raise UnreadableFile(f"the model to compare with cannot be used: {error}") from None
    elif path:
        head = Version(path, "HEAD")
        if watch:
            with server.file(uri) as file:
                file.follow_head(await server.background.run(lambda _: head.files_to_watch()))
        old = await server.background.run(lambda _: head.tree())
    else:
        raise InvalidOption("only a file on disk has a version in Git")

    def work(cancel: CancelToken) -> Comparison:
        older = old if isinstance(old, Model) else read_version(head, old)
        comparison = compare(older, new, cancel)
        absent = [*absent_weights(older), *absent_weights(new)]
        return replace(comparison, notes=[*absent, *comparison.notes]) if absent else comparison

    kept = kept_on(new, _comparisons)
    if old_uri not in kept or kept[old_uri][0] != old:
        kept[old_uri] = old, await server.background.run(work)
    return kept[old_uri][1]


def _comparisons(new: Model) -> dict[str, tuple[Model | Tree, Comparison]]:
    """By what a model was compared with: that model or commit, and the result."""
    return {}


async def _model(server: Server, uri: str, watch: bool) -> Model:
    with server.file(uri) as file:
        if watch:
            file.drawn_as.add(uri)
        return (await file.current()).model


def _find(comparison: Comparison, model: Model, key: str) -> tuple[MergedMember, list[str]] | None:
    """The item that shows a member, and the keys that lead to it."""
    graph, member = model.find(key) or (None, None)
    for merged in merged_graphs(comparison):
        if member and graph in merged.graphs and (item := merged.item_of.get(member)):
            return item, way_to(comparison, merged, item)
    return None


def _describe_removed(comparison: Comparison, key: str) -> Description | None:
    old_key = key.removeprefix(REMOVED_PREFIX)
    found, place = _find(comparison, comparison.old, old_key), comparison.old.find(old_key)
    if not (found and place):
        return None
    item, path = found
    old = describe(Analysis(comparison.old, pending=True), *place, ROWS)
    # Its rows must not link: the preview would look their keys up in the new model.
    plain = [Section(s.title, [Row(r.label, r.value, r.detail) for r in s.rows], s.cut) for s in old.sections]
    return description_json(key, "", path, Details(old.title, old.subtitle, [*_sections(item), *plain]))


def _sections(item: MergedMember) -> list[Section]:
    rows = [Row("", text) for text in item.remarks]
    rows += _rows(item.own, "") if item.own else []
    rows += [row for change in item.folded for row in _rows(change, change.name)]
    return [Section("Changes", rows[:ROWS], len(rows) > ROWS)] if rows else []


def _rows(change: Change, detail: str) -> list[Row]:
    texts = [reason.text for reason in change.reasons]
    texts += [f"renamed from {change.old_name}"] if change.old_name else []
    return [Row("", text, detail) for text in texts or [change.status]]
