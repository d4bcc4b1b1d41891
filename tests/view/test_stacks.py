"""Repeats are drawn once, and only true repeats."""

import random

import pytest

from graphdot.analysis.analyse import analyse
from graphdot.drawing.options import RenderOptions
from graphdot.ide.group_details import describe_group
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_message, read_path
from graphdot.view.locate import find_group
from tests.support.files import corpus
from tests.support.networks import NAMINGS, Network, blocks
from tests.support.pictures import Parsed, stacks, title

STACK = "blocks.0 … blocks.5 ×6"


@pytest.mark.parametrize("naming", NAMINGS)
def test_equal_blocks_are_one_stack_with_or_without_names(naming):
    picture = Parsed(blocks(6, naming).analysis())
    (stack,) = [box for box in picture.boxes.values() if "stack" in box]
    assert stack["stack"] == {"members": 6, "drawnOnce": True}
    texts = [picture.lines(box["label"], "op")[0] for box in picture.boxes.values() if box["kind"] == "op"]
    assert texts.count("Relu") == 1


def test_a_stack_tells_its_class_and_its_totals():
    each = 8 * 16 + 16 + 16 * 8 + 8
    assert title(Parsed(blocks(6).analysis()), STACK) == [
        f"+ {STACK}",
        "Block",
        "36 ops",
        f"{6 * each / 1000:.2f} K params",
        f"{each} params each",
        "blocks.0 is drawn",
    ]


def test_the_flow_enters_the_first_member_and_leaves_the_frame():
    picture = Parsed(blocks(6).analysis())
    edges = {
        (picture.boxes[e["from"]]["label"], picture.boxes[e["to"]]["label"]) for e in picture.index["edges"]
    }
    assert {source for source, target in edges if "softmax" in target} == {STACK}
    assert ("node_tanh_2", "blocks.0/up") in edges
    assert not [edge for edge in edges if edge[1] == STACK]


def test_a_stack_opens_into_its_members_and_closes_into_one_box():
    analysis = blocks(6).analysis()
    key = Parsed(analysis).box(STACK)["key"]
    spread = Parsed(analysis, open=[key])
    members = [box for box in spread.boxes.values() if box["parent"] == spread.box(STACK)["id"]]
    assert [box["label"] for box in members] == [f"blocks.{n}" for n in range(6)]
    assert [box["open"] for box in members] == [True] + [False] * 5
    assert "like blocks.0" in spread.lines("blocks.3")
    assert Parsed(analysis, closed=[key]).box(STACK)["open"] is False


def test_a_member_opens_by_its_scope_key_alone():
    """As a preview that was saved before there were stacks names it."""
    picture = Parsed(blocks(6).analysis(), open=["|scope|blocks.4"])
    assert picture.box("blocks.4")["open"] is True


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("oddity", [{"activation": "Sigmoid"}, {"hidden": 32}, {"residual": False}])
def test_a_block_that_differs_is_in_no_stack(naming, oddity):
    assert stacks(Parsed(blocks(9, naming, odd=3, **oddity).analysis(), collapse="all")) == [3, 5]


def test_an_attribute_makes_a_block_another_one():
    net = Network()
    x = net.input("x", ["batch", 8])
    for n, alpha in enumerate([0.1, 0.1, 0.1, 0.2, 0.2]):
        x = net.block(x, [(f"blocks.{n}", "Block")], activation="LeakyRelu", alpha=alpha)
    net.output(x)
    assert stacks(Parsed(net.analysis(), collapse="all")) == [3, 2]


def masked_blocks(naming, *, learnt):
    net = Network(naming)
    x, mask = net.input("x", ["batch", 8]), net.input("mask", ["batch", 8])
    first = [("blocks.0", "Block")]
    mask = net.op("Mul", [mask, net.weight((8,))], first) if learnt else net.op("Exp", [mask], first)
    mask = net.op("Neg", [mask], first)
    for n in range(6):
        x = net.block(x, [(f"blocks.{n}", "Block")], extra=mask)
    net.output(x)
    return net.analysis()


@pytest.mark.parametrize("naming", NAMINGS)
def test_a_mask_that_the_first_member_makes_for_all_stands_before_the_stack(naming):
    picture = Parsed(masked_blocks(naming, learnt=False))
    assert stacks(picture) == [6]
    outside = [box["label"] for box in picture.boxes.values() if box["kind"] == "op" and not box["parent"]]
    assert [picture.lines(label)[0] for label in outside] == ["Exp", "Neg"]


def test_a_member_that_holds_a_learnt_bias_for_all_still_belongs_and_the_details_say_so():
    analysis = masked_blocks("dynamo", learnt=True)
    picture = Parsed(analysis)
    assert "2 ops shared by all" in title(picture, STACK)
    details = describe_group(analysis, find_group(analysis, RenderOptions(), picture.box(STACK)["key"]), 50)
    assert details.subtitle == "group · Block"
    (rows,) = [section.rows for section in details.sections if section.title == "Repeats"]
    assert [row.value for row in rows] == ["6, with the same structure", "node_mul_0", "node_neg_1"]


def test_groups_open_by_name():
    analysis = blocks(6).analysis()
    assert Parsed(analysis, open=["blocks.0 … blocks.5"]).box("blocks.4")["open"] is False
    assert Parsed(analysis, open=["blocks.4/up"]).box("blocks.4/up")["open"] is True
    assert Parsed(analysis, open=["nonsense"]).index["notes"] == ["No group is named 'nonsense'."]


def test_experts_side_by_side_are_a_stack_but_query_key_and_value_are_not():
    net = Network()
    x = net.input("x", ["batch", 8])
    parts = [net.block(x, [(name, "Block")]) for name in ("query", "key", "value")]
    total = x = net.op("Sum", parts)
    for n in range(5):
        total = net.op("Max" if n % 2 else "Min", [total, net.block(x, [(f"experts.{n}", "Expert")])])
    net.output(total)
    picture = Parsed(net.analysis(), collapse="all")
    assert stacks(picture) == [5]
    assert {"query", "key", "value", "experts.0 … experts.4 ×5"} <= set(picture.labels())


def test_modules_that_take_turns_are_one_stack():
    net = Network("traced")
    x = net.input("x", ["batch", 8])
    for n in range(4):
        x = net.block(x, [(f"attention.{n}", "")], activation="Softmax")
        x = net.block(x, [(f"feed_forward.{n}", "")])
    net.output(x)
    picture = Parsed(net.analysis())
    assert picture.inside("attention.0 … feed_forward.3 ×4") >= {"attention.0/up", "feed_forward.0/down"}


def test_an_error_in_a_hidden_member_shows_on_the_stack():
    model = blocks(6).proto()
    faulty = [node for node in model.graph.node if node.op_type == "Relu"][4]
    faulty.attribute.add(name="bogus", type=2, i=1)
    analysis = analyse(read_message(model), infer=False)
    picture = Parsed(analysis)
    assert "bogus" in picture.drawing.dot


def test_every_op_is_drawn_on_request():
    net = blocks(6)
    picture = Parsed(net.analysis(), collapse="none")
    assert sorted(picture.labels("op")) == sorted(node.name for node in net.nodes)
    assert not stacks(picture)


def test_levels():
    analysis = blocks(6).analysis()

    def opened(levels):
        return set(Parsed(analysis, levels=levels).clusters())

    assert opened(0) == set()
    assert opened(1) == {"stem", STACK}
    assert opened(2) == {"stem", STACK, "blocks.0/up", "blocks.0/down"}


@pytest.mark.parametrize("seed", range(12))
def test_runs_of_random_blocks_are_found_in_a_nameless_graph_in_any_order(seed):
    rng = random.Random(seed)
    net = Network("none")
    x = net.input("x", ["batch", 8])
    counts = [rng.randint(3, 7) for _ in range(3)]
    for hidden, count in enumerate(counts, 20):
        activation = rng.choice(["Relu", "Tanh", "Sigmoid"])
        for _ in range(count):
            x = net.block(x, [], activation=activation, hidden=hidden)
    net.output(x)
    rng.shuffle(net.nodes)
    assert stacks(Parsed(net.analysis(), collapse="all")) == counts


def test_blocks_that_differ_only_in_their_sizes_are_a_stack_that_says_so():
    """Each of DenseNet's layers reads more channels than the last, in a file that holds only their sizes."""
    analysis = Analysis(read_path(corpus("onnx-binary/light_densenet121.onnx")))
    picture = Parsed(analysis, collapse="all")
    assert stacks(picture) == [6, 12, 24, 16]
    assert all(
        "sizes vary" in picture.lines(box["label"]) for box in picture.boxes.values() if "stack" in box
    )
