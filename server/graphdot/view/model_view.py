"""The outlines of a model's graphs, as one set of options selects them. They are built once per model."""

from __future__ import annotations

import functools
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from graphdot.caching import kept_on
from graphdot.errors import NodeNotFound
from graphdot.ir.graph import Graph, Model, Value
from graphdot.text.wording import first_few
from graphdot.view.calls import Calls, Site
from graphdot.view.focus import find_focus
from graphdot.view.folding import NOWHERE, Folding, Origin
from graphdot.view.outline import Outline
from graphdot.view.request import PLANS, ViewOptions

_SIGNATURE_PREFIX = "signature:"
# Each focus and filter has outlines of its own, and a user goes back only to the last few.
_KEPT_SELECTIONS = 4
# Whether an argument is constant is asked of its callers, and of theirs, up to this far.
_MAX_CALLER_DEPTH = 32


class GraphChoice(NamedTuple):
    """Something that the `graph` option can name: a graph, or a main graph seen from one signature."""

    id: str
    label: str
    kind: str
    graph: Graph
    signature: str = ""


class ModelView:
    def __init__(self, model: Model, options: ViewOptions, *, focused: bool = True) -> None:
        self.model, self.options = model, options
        self.plan = PLANS[options.style]
        self.collapse = options.collapse or self.plan.collapse
        self._store = kept_on(model, _Store)
        self.calls: Calls = self._store.calls
        self.page = find_page(model, options.graph)
        self._unfinished: list[Graph] = []
        self._outlines: dict[Graph, Outline] = {}
        self._focused: set[int] | None = None
        # The positions of the single members that `focus` names.
        self.centres: list[int] = []
        # The members of each scope that `focus` names.
        self._in_focus: list[list[int]] = []
        if options.focus and focused:
            self._apply_focus(options.focus)
        if not callable(options.include):
            self._outlines = self._store.outlines(self._selection())

    def outline(self, graph: Graph) -> Outline:
        if graph not in self._outlines:
            self._outlines[graph] = self._build(graph, self._kept(graph))
        return self._outlines[graph]

    def folding(self, graph: Graph) -> Folding:
        signature = self._signature(graph)
        key = graph, signature, self.plan.readable, self.options.fold_shapes, self._summarizes
        if key not in self._store.foldings:
            folding = Folding(graph, signature)
            if self.plan.readable:
                self._unfinished.append(graph)
                given = self._constant_inputs(graph)
                folding.fold_constants(given, self.origin, shapes=self.options.fold_shapes)
                self._unfinished.pop()
                if self._summarizes:
                    folding.fold_quantizers()
                    folding.fold_returns()
            self._store.foldings[key] = folding
        return self._store.foldings[key]

    def origin(self, value: Value) -> Origin:
        if value.graph in self._unfinished or len(self._unfinished) > _MAX_CALLER_DEPTH:
            return Origin.DATA
        return self.folding(value.graph).origin[value.graph.wiring.position[value.producer]]

    def graph_of(self, key: str) -> Graph | None:
        """The graph that a group's key belongs to."""
        owners = [graph for graph in self.model.graphs if key.startswith(f"{graph.id}|")]
        return max(owners, key=lambda graph: len(graph.id), default=None)

    def group_leaves(self, key: str) -> tuple[Graph, list[int]] | None:
        """The members of the group that has this key where nothing is left out."""
        owner = self.graph_of(key)
        group = owner and self._build(owner, None).group(key)
        return (owner, group.positions) if owner and group else None

    def breadcrumbs(self) -> list[GraphChoice]:
        """They start at the first signature that runs the graph on show."""
        graph = self.page.graph
        signatures = (page for page in pages(self.model) if page.kind == "signature") if graph.parent else ()
        for start in (page_of(graph.root), *signatures):
            if route := self.calls.route(start.graph, graph, _served(start)):
                return [start, *(page_of(site.caller) for site in route[1:]), self.page]
        route = self.calls.route(graph.root, graph)
        around = [site.caller for site in route] if route is not None else [graph.root]
        return [*map(page_of, around), self.page]

    def route(self, graph: Graph) -> list[Site] | None:
        """The calls that lead there from the graph on show: those of its signature, if they do."""
        start = self.page.graph
        if graph is start:
            return []
        return self.calls.route(start, graph, _served(self.page)) or self.calls.route(start, graph)

    def shown_graphs(self) -> list[Graph]:
        """The graph on show, and all that it runs for its signature."""
        served = _served(self.page)
        found = {self.page.graph: None}
        pending = [self.page.graph]
        for graph in pending:
            for position, sites in self.calls.sites(graph).items():
                if served is None or graph is not self.page.graph or position in served:
                    bodies = dict.fromkeys(site.body for site in sites if site.body not in found)
                    found |= bodies
                    pending += bodies
        return pending

    def _selection(self) -> Hashable:
        options = self.options
        focus = (options.focus, options.depth, options.trace) if self._focused is not None else None
        page = self.page.id if focus or self.page.signature else ""
        return self.plan.grouping, self._summarizes, options.fold_shapes, page, focus, options.include

    @property
    def _summarizes(self) -> bool:
        return self.collapse in ("auto", "all")

    @property
    def focused_scope(self) -> set[str]:
        """The keys that lead into a scope in focus, if all that is connected to it is shown too."""
        if self.options.depth is not None or not self.plan.readable:
            return set()
        outline = self.outline(self.page.graph)
        keys: set[str] = set()
        for positions in self._in_focus:
            shown = [home.lineage() for at in positions if (home := outline.home(at))]
            shared = set.intersection(*map(set, shown)) if shown else set()
            keys |= {group.key for group in shared}
        return keys

    def _build(self, graph: Graph, kept: set[int] | None) -> Outline:
        signature = self._signature(graph)
        return Outline(
            self.folding(graph), self.calls, self.plan, kept, signature, summarize=self._summarizes
        )

    def _signature(self, graph: Graph) -> str:
        chosen = self.page.signature if graph is self.page.graph else ""
        return chosen or next(iter(graph.signatures), "")

    def _constant_inputs(self, graph: Graph) -> set[int]:
        sites = self.calls.callers(graph)
        given = set(range(len(graph.inputs))) if sites else set()
        for site in sites:
            given &= self._constant_arguments(site)
        given |= {n for n, member in enumerate(graph.inputs) if member.dtype == "resource"}
        return {graph.wiring.position[graph.inputs[n]] for n in given}

    def _constant_arguments(self, site: Site) -> set[int]:
        if not site.is_call:
            return set()
        values = site.node.data_inputs(site.caller)
        return {n for n, value in enumerate(values) if value and self.origin(value) == Origin.CONSTANT}

    def _kept(self, graph: Graph) -> set[int] | None:
        kept = self._focused if graph is self.page.graph else None
        if self.page.signature and graph is self.page.graph and not self.plan.readable and kept is None:
            kept = _served(self.page)
        include = self.options.include
        if include is None:
            return kept
        wiring = graph.wiring
        if callable(include):
            passed = {at for at, node in enumerate(graph.nodes) if include(node)}
        else:
            search = re.compile(include).search
            passed = {at for at, node in enumerate(graph.nodes) if search(node.label)}
        # A declared value stays with the nodes that read or give it.
        for at in range(len(graph.nodes), len(wiring.members)):
            if any(
                e.source in passed or e.target in passed for e in (*wiring.incoming[at], *wiring.outgoing[at])
            ):
                passed.add(at)
        return passed if kept is None else passed & kept

    def _apply_focus(self, names: Sequence[str]) -> None:
        graph, targets = find_focus(self, self.page.graph, names)
        if graph is not self.page.graph:
            self.page = page_of(graph)
        options = self.options
        host = self.folding(graph).host
        self.centres = [positions[0] for positions in targets if len(positions) == 1]
        self._in_focus = [positions for positions in targets if len(positions) > 1]
        starts = [at for positions in targets for at in positions]
        # A folded node is shown by its host, unless it only comes along with others that have boxes.
        folded = [positions for positions in targets if all(host[at] != at for at in positions)]
        self._focused = {*starts, *(host[at] for positions in folded for at in positions)} - {NOWHERE}
        for upstream in (True, False):
            if options.trace in ("both", "upstream" if upstream else "downstream"):
                self._focused |= graph.wiring.reachable(starts, upstream=upstream, depth=options.depth)


def _served(page: GraphChoice) -> set[int] | None:
    """The positions that its signature needs; None for a graph without signatures."""
    graph = page.graph
    signature = page.signature or next(iter(graph.signatures), "")
    if not signature:
        return None
    results = [m for m in graph.declared if m.role == "output" and m.signature == signature]
    return graph.wiring.reachable([graph.wiring.position[m] for m in results], upstream=True)


def pages(model: Model) -> list[GraphChoice]:
    found = []
    for graph in model.graphs:
        found.append(page_of(graph))
        prefix = f"{graph.id}/" if graph.id else ""
        found += [
            GraphChoice(prefix + _SIGNATURE_PREFIX + name, name, "signature", graph, name)
            for name in graph.signatures
        ]
        # These signatures each have a graph to themselves, so all of it is shown.
        found += [
            GraphChoice(_SIGNATURE_PREFIX + key, key, "signature", graph) for key in graph.body.signature_keys
        ]
    return found


def page_of(graph: Graph) -> GraphChoice:
    if graph.kind == "subgraph" and graph.parent:
        label = graph.id.removeprefix(f"{graph.parent.id}/" if graph.parent.id else "")
    else:
        label = graph.name if graph.kind == "function" else graph.id or "main"
    return GraphChoice(graph.id, label or graph.id, graph.kind, graph)


def find_page(model: Model, wanted: str) -> GraphChoice:
    """By id or, failing that, by name."""
    if not wanted:
        return page_of(model.main)
    known = pages(model)
    names = {page: (page.id, page.signature or page.graph.name, page.label) for page in known}
    if named := [page for page in known if wanted in names[page]]:
        return min(named, key=lambda page: names[page].index(wanted))
    ids = [page.id or "main" for page in known]
    raise NodeNotFound(f"no graph named {wanted!r}; choose from {first_few(ids)}")


class _Store:
    def __init__(self, model: Model) -> None:
        self.calls = Calls(model)
        self.foldings: dict[Hashable, Folding] = {}
        # For each selection, a place for its outlines.
        self.outlines = functools.lru_cache(_KEPT_SELECTIONS)(lambda selection: dict[Graph, Outline]())
