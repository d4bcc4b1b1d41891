"""Makes the scene that a model and a set of options call for."""

from collections.abc import Iterable

from graphdot.cancel import NEVER, CancelToken
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.view.arrows import lift_edges
from graphdot.view.calls import Site
from graphdot.view.candidates import Candidate, is_bypassed
from graphdot.view.folding import NOWHERE, stored_twin
from graphdot.view.groups import Group
from graphdot.view.locate import groups_around
from graphdot.view.model_view import ModelView, page_of
from graphdot.view.opening import Opening
from graphdot.view.placing import place
from graphdot.view.request import BOX_BUDGET, ViewOptions
from graphdot.view.scene import Box, BoxKind, Frame, Scene
from graphdot.view.values import wire_values

# Past so many folded members with errors, the boxes that they are folded into show the errors instead.
_MAX_FAULTY = 24
_MAX_UNFOLDED_CHAIN = 12


def build_scene(
    analysis: Analysis,
    options: ViewOptions,
    *,
    budget: int = BOX_BUDGET,
    prefix: str = "",
    cancel: CancelToken = NEVER,
) -> Scene:
    """`budget` is how many boxes `collapse: auto` aims for, and `prefix` starts every id."""
    model_view = ModelView(analysis.model, options)
    model_view.outline(model_view.page.graph)
    cancel.check()
    scene = _Builder(analysis, model_view, budget).build(cancel)
    if model_view.plan.tensors:
        wire_values(scene)
    else:
        lift_edges(scene)
    if model_view.plan.readable:
        place(scene)
    for number, box in enumerate(scene.boxes):
        box.id = f"{prefix}{'g' if box.open else 'n'}{number}"
    for number, arrow in enumerate(scene.arrows):
        arrow.id = f"{prefix}e{number}"
    return scene


class _Builder:
    def __init__(self, analysis: Analysis, model_view: ModelView, budget: int) -> None:
        self._model_view = model_view
        self._unfolded: dict[Graph, set[int]] = {}
        self._frames: list[Frame] = []
        self._pending: list[tuple[Candidate, Frame, Box]] = []
        wanted = list(filter(None, map(analysis.model.find, model_view.options.reveal)))
        for centre in model_view.centres:
            wanted.append((model_view.page.graph, model_view.page.graph.wiring.members[centre]))
        needed = {key for graph, member in wanted for key in groups_around(model_view, graph, member)}
        # An error is never folded away, though its group may stay closed.
        faulty = [
            (p.graph, p.member) for p in analysis.problems if p.graph and p.member and p.severity == "error"
        ]
        faulty = [
            (graph, member)
            for graph, member in dict.fromkeys(faulty)
            if member in graph.wiring.position
            and model_view.folding(graph).is_folded(graph.wiring.position[member])
        ]
        for graph, member in [*wanted, *faulty[:_MAX_FAULTY]]:
            self._unfold(graph, member)
        self._opening = Opening(model_view, needed, budget)

    def build(self, cancel: CancelToken) -> Scene:
        graph = self._model_view.page.graph
        frame = Frame(self._model_view.outline(graph))
        root = Box("group", "", "", frame, None, open=True)
        self._enter(frame, root, (graph,))
        while self._pending:
            cancel.check()
            item, frame, parent = self._pending.pop()
            if isinstance(item.child, Group):
                self._add_group(item, item.child, frame, parent)
            elif not is_bypassed(frame.outline, frame.site, item.child) or self._is_unfolded(
                frame, item.child
            ):
                self._add_member(item, item.child, frame, parent)
        for box in reversed(list(root.walk())):
            if box.open and not box.children:
                # Graphviz draws no empty cluster.
                box.open = None
                box.frame.inner.pop(box.position, None)  # type: ignore[arg-type]
        return Scene(self._model_view, root, self._frames, notes=self._opening.notes)

    def _unfold(self, graph: Graph, member: Member) -> None:
        """The way from it to its box is unfolded too, so that its arrow has somewhere to go."""
        toward = self._model_view.folding(graph).toward
        unfolded = self._unfolded.setdefault(graph, set())
        position = graph.wiring.position.get(member, NOWHERE)
        if isinstance(member, Declared) and position != NOWHERE and not _is_value(graph, member):
            position = toward[position]
        for _ in range(_MAX_UNFOLDED_CHAIN):
            if position == NOWHERE or position in unfolded:
                break
            unfolded.add(position)
            position = toward[position]

    def _is_unfolded(self, frame: Frame, position: int) -> bool:
        return position in self._unfolded.get(frame.graph, ())

    def _enter(self, frame: Frame, cluster: Box, graphs: tuple[Graph, ...]) -> None:
        frame.cluster = cluster
        self._frames.append(frame)
        self._queue(frame.outline.root, frame, cluster, graphs)

    def _queue(self, group: Group, frame: Frame, parent: Box, graphs: tuple[Graph, ...]) -> None:
        outline = frame.outline
        unfolded = self._unfolded.get(frame.graph, ())
        guests = sorted(at for at in unfolded if outline.folding.is_folded(at) and outline.home(at) is group)
        children: Iterable[Group | int] = reversed([*guests, *group.children])
        self._pending += [(Candidate(outline, child, graphs), frame, parent) for child in children]

    def _add_group(self, item: Candidate, group: Group, frame: Frame, parent: Box) -> None:
        is_open = self._opening.is_open(item)
        if is_open and self._model_view.plan.tensors:
            self._queue(group, frame, parent, item.graphs)
            return
        box = Box("group", group.key, group.title, frame, parent, group=group, open=is_open)
        if is_open and group.kind == "stack" and self._opening.is_drawn_once(group):
            assert item.exemplar
            box.exemplar = first = item.exemplar.group
            assert first
            # The frame stands for the other members.
            frame.boxes.update(dict.fromkeys(group.positions[len(first.positions) :], box))
            self._queue(first, frame, box, item.graphs)
        elif is_open:
            self._queue(group, frame, box, item.graphs)
        else:
            # The classic styles list their edges in this order.
            inside = group.positions if self._model_view.plan.readable else group.leaves()
            frame.boxes.update(dict.fromkeys(inside, box))

    def _add_member(self, item: Candidate, position: int, frame: Frame, parent: Box) -> None:
        model_view, member = self._model_view, frame.outline.members[position]
        box = Box(_kind(frame.graph, member), item.key, member.label, frame, parent, position)
        frame.boxes[position] = box
        sites = model_view.calls.sites(frame.graph).get(position, [])
        box.graphs = list(dict.fromkeys(site.body for site in sites))
        if model_view.plan.tensors and model_view.options.recursive:
            for site in sites:
                if site.body.kind == "subgraph" or (not site.is_call and site.body not in item.graphs):
                    self._add_body(site, item, frame, self._body_cluster(site, frame, parent))
        elif bodies := self._opening.candidates.bodies(item):
            box.open = self._opening.is_open(item)
            for site in bodies if box.open else ():
                self._add_body(
                    site, item, frame, box if len(bodies) == 1 else self._body_cluster(site, frame, box)
                )

    def _add_body(self, site: Site, item: Candidate, frame: Frame, cluster: Box) -> None:
        inner = Frame(self._model_view.outline(site.body), frame, site)
        frame.inner.setdefault(site.position, []).append(inner)
        self._enter(inner, cluster, (*item.graphs, site.body))

    def _body_cluster(self, site: Site, frame: Frame, parent: Box) -> Box:
        """It has its owner's key, since it opens and closes with it."""
        label = site.attribute or page_of(site.body).label
        return Box(
            "group", frame.outline.key(site.position), label, frame, parent, open=True, graphs=[site.body]
        )


def _is_value(graph: Graph, member: Declared) -> bool:
    """As opposed to a second declaration of one."""
    return member.role == "output" or any(graph.definitions.get(name) is member for name in member.defines)


def _kind(graph: Graph, member: Member) -> BoxKind:
    if isinstance(member, Node):
        if member.info.is_stored:
            return "constant"
        return "input" if member.info.is_input else "output" if member.info.is_output else "op"
    assert isinstance(member, Declared)
    if member.role == "output":
        return "output"
    return "constant" if stored_twin(graph, member).role == "initializer" else "input"
