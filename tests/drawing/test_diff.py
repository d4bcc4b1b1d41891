"""The merged picture, the heat map and the built-in costs."""

from xml.etree import ElementTree

import pytest
from onnx import helper

import graphdot
from benchmarks import workloads
from graphdot.analysis.diff.compare import compare
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.themes import THEMES
from graphdot.reading.read import read_text
from graphdot.view.request import BOX_BUDGET
from tests.support.files import ROOT, case
from tests.support.models import floats, onnx_model

CONVNET = ROOT / "examples" / "convnet.onnx"


def chain(ops):
    """`ops` maps each node's name to its type."""
    sources = ["x", *ops]
    nodes = [helper.make_node(op, [sources[n]], [name], name) for n, (name, op) in enumerate(ops.items())]
    return graphdot.load(onnx_model(nodes, {"x": [1]}, {sources[-1]: [1]}))


def shown(comparison, **options):
    index = draw_diff(comparison, RenderOptions.from_python(**options)).index()
    return {box["label"]: box for box in index["boxes"]}


@pytest.fixture(scope="module")
def edited():
    ops = [(f"n{number}", "Relu" if number % 2 else "Neg") for number in range(400)]
    new = [*ops[:100], ("extra", "Abs"), *ops[100:200], *ops[201:300], ("n300", "Exp"), *ops[301:]]
    return compare(chain(dict(ops)), chain(dict(new)))


def test_changes_stand_among_their_neighbours_and_the_rest_is_collapsed(edited):
    boxes = shown(edited)
    statuses = {label: box["status"] for label, box in boxes.items() if box["status"]}
    assert statuses == {
        "extra": "added",
        "n100": "changed",
        "n200": "removed",
        "n201": "changed",
        "n300": "changed",
    }
    regions = [label for label, box in boxes.items() if box["open"] is False]
    assert regions == ["100 unchanged ops", "97 unchanged ops", "96 unchanged ops", "99 unchanged ops"]
    assert len(boxes) == 5 + 6 + 4 and len(shown(edited, collapse="none")) == 402


def test_a_region_opens_step_by_step_and_a_node_can_be_revealed(edited):
    key = shown(edited)["97 unchanged ops"]["key"]
    opened = shown(edited, open=[key])
    assert (
        opened["97 unchanged ops"]["open"]
        and opened["9 unchanged ops"]["parent"] == opened["97 unchanged ops"]["id"]
    )
    assert "n198" in shown(edited, open=[key, opened["7 unchanged ops"]["key"]])
    assert "n50" in shown(edited, reveal=[edited.new.main.keys[edited.new.main.node("n50")]])


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_each_status_has_its_colour(edited, theme):
    drawing = draw_diff(edited, RenderOptions.from_python(theme=theme), "svg")
    colors = {entry["label"]: entry["color"] for entry in drawing.index()["legend"]}
    svg = ElementTree.fromstring(drawing.content)
    for box in drawing.index()["boxes"]:
        outline = svg.find(f".//*[@id='{box['id']}']//{{*}}path")
        assert outline.get("stroke") == colors.get(box["status"], THEMES[theme].border)
    assert len(set(colors.values())) == 3


def test_a_weight_is_shown_on_its_reader_and_thousands_of_changes_stay_within_the_budget():
    old = workloads.tensorflow_text(5000, in_function=True)
    one = compare(read_text(old), read_text(old.replace("float_val: 0.5", "float_val: 1", 1)))
    assert one.names("changed") == ["stage_0/block_0/dense_0/kernel"]
    assert shown(one)["stage_0/block_0/dense_0/MatMul"]["status"] == "changed" and shown(one)["model"]["open"]
    many = compare(one.old, read_text(old.replace("float_val: 0.5", "float_val: 1")))
    assert len(many.names("changed")) == 2000
    assert 1 < len(draw_diff(many, RenderOptions()).index()["boxes"]) <= BOX_BUDGET


def test_odd_names_stay_text():
    picture = graphdot.diff(chain({"a": "Abs"}), case("odd_names.pbtxt")).render()
    texts = "".join(ElementTree.fromstring(picture.svg).itertext())
    assert all(
        node.name in texts
        for node in graphdot.load(case("odd_names.pbtxt")).main.nodes
        if node.name.isprintable() and len(node.name) < 30
    )


def layers():
    nodes = [
        helper.make_node("MatMul", ["x", "large"], ["a"], "block/large"),
        helper.make_node("MatMul", ["a", "small"], ["b"], "block/small"),
        helper.make_node("Hardmax", ["b"], ["y"], "unruled"),
    ]
    weights = {"large": floats(100, 50), "small": floats(50, 2)}
    return onnx_model(nodes, {"x": ["n", 100]}, {"y": None}, weights)


def fill_of(dot, text):
    (line,) = [line for line in dot.splitlines() if f">{text}<" in line]
    return line.partition('fillcolor="')[2][:7]


def test_the_heat_map_is_hottest_where_the_cost_is():
    dot = graphdot.render(layers(), color_by="flops").dot
    blues = [int(fill_of(dot, text)[5:], 16) for text in ("10 K FLOPs at batch 1", "200 FLOPs at batch 1")]
    assert blues[0] < blues[1] < 255 and fill_of(dot, "cost not known") == "#ffffff"


def test_closed_groups_give_the_sums_that_costs_gives():
    dot = graphdot.render(layers(), collapse="all").dot
    block = graphdot.costs(layers()).scopes()["block"]
    assert (block.parameters, block.flops) == (5100, 10200)
    assert "2 ops · 5.1 K params" in dot and "10.2 K FLOPs at batch 1" in dot
    assert "FLOPs" not in graphdot.render(layers(), collapse="all", shapes="off").dot


@pytest.mark.parametrize(("measure", "label"), [("flops", "10 K FLOPs"), ("parameters", "5 K params")])
def test_built_in_costs_size_and_label_ops(measure, label):
    dot = graphdot.render(
        layers(), style="scopes", node_cost=measure, node_label=measure, edge_cost=measure
    ).dot
    (large,) = [line for line in dot.splitlines() if label in line]
    # The mean is a third of the sum, so r is 2.94 for the large product.
    assert "fontsize=14" in large and "penwidth=6" in dot
