"""What holds for every group that GraphDot invents, on random graphs."""

import random

import pytest

from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.toposort import toposort
from graphdot.view.build import build_scene
from tests.support.pictures import graphdef

OPS = ["MatMul", "Relu", "Add", "Mul", "Reshape", "Tanh"]
TRAINING_OPS = ["ReluGrad", "ApplyMomentum", "ScalarSummary", "SaveV2"]


def random_graph(seed):
    """Stretches of a few scopes, some entered again, some repeated, with hubs and loose ops between them."""
    rng = random.Random(seed)
    scopes = [
        "",
        "",
        "enc",
        "dec",
        "dp",
        "flow",
        "enc/in",
        *(f"block_{n}_{part}" for n in range(9) for part in "ab"),
    ]
    names, lines = ["x", "mask"], ["x Placeholder", "mask Placeholder"]
    for _ in range(rng.choice([8, 30, 90])):
        scope = rng.choice(scopes)
        recipe = [
            (rng.choice(OPS), rng.choices([1, 1, 2, 3, 40], k=rng.randint(1, 2)))
            for _ in range(rng.randint(1, 9))
        ]
        for repeat in range(rng.choice([1, 1, 1, 4])):
            inside = f"{scope}/layer.{repeat}".lstrip("/") if scope and seed % 2 else scope
            for op, steps in recipe:
                inputs = [names[-step] if step <= min(len(names), 3) else rng.choice(names) for step in steps]
                inputs += ["mask"] * (rng.random() < 0.1) + [f"^{rng.choice(names)}"] * (rng.random() < 0.03)
                names.append(f"{inside}/op{len(names)}".lstrip("/"))
                lines.append(" ".join([names[-1], op, *inputs]))
    for number in range(12 * (seed % 3 == 0)):
        lines.append(f"train/t{number} {rng.choice(TRAINING_OPS)} {rng.choice(names)} {rng.choice(names)}")
        names.append(f"train/t{number}")
    return Analysis(graphdef("\n".join(lines)))


def scenes(analysis):
    for options in ({}, {"collapse": "all"}, {"levels": 1}, {"levels": 2}):
        yield build_scene(analysis, RenderOptions.from_python(**options))


def positions(box):
    box = box.original or box
    return set(box.group.positions) if box.group else {box.position}


@pytest.mark.parametrize("seed", range(24))
def test_no_group_makes_a_cycle_or_takes_the_name_of_a_scope(seed):
    analysis = random_graph(seed)
    graph = analysis.model.main
    scopes = {"/".join(node.scope[a:b]) for node in graph.nodes for b in range(4) for a in range(b)}
    outline = build_scene(analysis, RenderOptions()).frames[0].outline
    keys = []
    for group in outline.root.walk():
        keys.append(group.key)
        index = {
            at: n for n, child in enumerate(group.children) for at in getattr(child, "positions", [child])
        }
        assert sorted(index) == sorted(group.positions)
        sources = [set() for _ in group.children]
        for at, n in index.items():
            sources[n] |= {index.get(edge.source, n) for edge in graph.wiring.incoming[at]} - {n}
        assert not toposort(list(map(list, sources)), range(len(sources))).cyclic
        if group.kind == "scope":
            assert all("/".join(graph.nodes[at].scope).startswith(group.path) for at in group.positions)
        elif group.kind != "family":
            assert group.label not in scopes
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("seed", range(24))
def test_every_arrow_stands_for_an_edge_and_the_arrows_make_no_cycle(seed):
    analysis = random_graph(seed)
    incoming = analysis.model.main.wiring.incoming
    for scene in scenes(analysis):
        number = {box: n for n, box in enumerate(scene.boxes)}
        sources = [[] for _ in number]
        for arrow in scene.arrows:
            sent = {edge.source for at in positions(arrow.target) for edge in incoming[at]}
            assert sent & positions(arrow.source)
            sources[number[arrow.target]].append(number[arrow.source])
        assert not toposort(sources, range(len(sources))).cyclic
        assert sum(not box.open and box.kind not in ("input", "stub") for box in scene.boxes) > 1
