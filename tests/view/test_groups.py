import gc
import weakref

import pytest

from benchmarks.workloads import onnx_model, tensorflow_text
from graphdot import NodeNotFound
from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_message, read_text
from graphdot.view.locate import find_group, path_to
from tests.support.pictures import Parsed, example, graphdef


def closed(picture):
    return [box["label"] for box in picture.boxes.values() if box["open"] is False]


def test_a_small_model_is_fully_open():
    picture = Parsed(example("convnet.onnx"))
    assert set(picture.clusters()) == {"stem", "block", "block/conv1", "block/conv2", "head"}
    assert closed(picture) == []
    assert picture.index["start"] == picture.box("image")["id"]


def test_lone_ops_and_only_children_make_no_group():
    picture = Parsed(Analysis(graphdef("x Placeholder\nlone/op Relu x\na/b/c/p Relu x\na/b/c/q Relu x")))
    assert list(picture.clusters()) == ["a/b/c"]


def test_a_closed_group_tells_its_size_and_keeps_its_key():
    analysis = example("convnet.onnx")
    picture = Parsed(analysis, collapse="all")
    # Two convolutions of 8×8×3×3 weights and 8 biases.
    assert picture.lines("block")[:2] == ["+ block", "5 ops · 1.17 K params"]
    assert ("/pool/MaxPool", "block") in picture.edges()
    key = picture.box("block")["key"]
    assert Parsed(analysis).box("block")["key"] == key

    group = find_group(analysis, RenderOptions(), key)
    assert (group.label, group.path, group.cost.parameters) == ("block", [key], 2 * (8 * 8 * 3 * 3 + 8))
    assert len(group.members) == 5
    assert [value.name for value in group.outputs] == ["/block/Add_output_0"]
    assert find_group(analysis, RenderOptions(), "no such key") is None


def test_open_and_closed_override_collapse():
    analysis = example("convnet.onnx")
    key = Parsed(analysis).box("block")["key"]
    assert closed(Parsed(analysis, closed=[key])) == ["block"]
    assert closed(Parsed(analysis, collapse="all", open=[key])) == [
        "stem",
        "block/conv1",
        "block/conv2",
        "head",
    ]
    assert closed(Parsed(analysis, collapse=r"conv\d$")) == ["block/conv1", "block/conv2"]


def test_a_flat_graph_is_cut_where_it_is_narrow():
    lines = ["n0_out Placeholder"]
    for n in range(1, 80):
        # No block is like another.
        lines += [
            f"a{n} MatMul n{n - 1}_out",
            f"b{n} Custom{n} a{n}",
            f"c{n} Tanh b{n}",
            f"n{n}_out Add c{n} n{n - 1}_out",
        ]
    analysis = Analysis(graphdef("\n".join(lines)))
    sections = [
        box["key"] for box in Parsed(analysis, collapse="all").boxes.values() if box["kind"] == "group"
    ]
    groups = [find_group(analysis, RenderOptions(collapse="all"), key) for key in sections]
    assert len(groups) > 10
    assert sum(len(group.members) for group in groups) == 79 * 4
    assert {(group.members[0].op, group.members[-1].op) for group in groups} == {("MatMul", "Add")}


@pytest.mark.parametrize("stem", ["stage{}", "block_{}"])
def test_siblings_whose_names_start_alike_are_grouped(stem):
    names = [f"{stem.format(stage)}_{part}" for stage in range(12) for part in "abcdefghij"]
    lines = [
        f"{name}/op Custom{number} {before}"
        for number, (before, name) in enumerate(zip(["x", *(f"{n}/op" for n in names)], names, strict=False))
    ]
    picture = Parsed(Analysis(graphdef("x Placeholder\n" + "\n".join(lines))), collapse="all")
    assert closed(picture) == [stem.format(stage) for stage in range(12)]


def test_keys_survive_an_edit_elsewhere():
    text = tensorflow_text(1500)
    keys = [
        {box["key"] for box in Parsed(Analysis(read_text(version))).boxes.values()}
        for version in (text, 'node { name: "new" op: "NoOp" }\n' + text)
    ]
    assert keys[0] < keys[1]


def test_a_hub_becomes_stubs():
    chain = [f"n{n + 1} Add n{n} mask" for n in range(14)]
    picture = Parsed(Analysis(graphdef("\n".join(["n0 Placeholder", "mask Placeholder", *chain]))))
    stubs = [box for box in picture.boxes.values() if box["kind"] == "stub"]
    assert {stub["key"] for stub in stubs} == {picture.box("mask", "input")["key"]}
    assert {target for source, target in picture.edges() if source == "mask"} == {
        f"n{n + 1}" for n in range(14)
    }


def test_thousands_of_unconnected_nodes_make_a_compact_picture():
    picture = Parsed(Analysis(graphdef("\n".join(f"n{n} Placeholder" for n in range(2000)))))
    picture.graph.layout("dot")
    width, height = map(float, picture.graph.graph_attr["bb"].split(",")[2:])
    assert closed(picture)[0].startswith("n0 … n")
    assert len(picture.boxes) < 40
    assert width < 5 * height


def test_control_edges_are_dotted_and_do_not_rank():
    edges = Parsed(Analysis(graphdef("x Placeholder\na Relu x\nb Relu x ^a"))).edges()
    assert (edges["a", "b"]["style"], edges["a", "b"]["constraint"]) == ("dotted", "false")
    assert not edges["x", "a"].get("constraint")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"depth": 1}, "b c d"),
        ({"depth": 0}, "c"),
        ({"trace": "upstream"}, "a b c"),
        ({"trace": "downstream"}, "c d e"),
        ({}, "a b c d e"),
    ],
)
def test_focus(options, expected):
    analysis = Analysis(graphdef("a Placeholder\nb Relu a\nc Relu b\nd Relu c\ne Relu d\naside Relu a"))
    picture = Parsed(analysis, focus="c", **options)
    assert sorted(picture.labels()) == expected.split()
    assert picture.index["start"] == picture.box("c")["id"]


def test_focus_takes_a_scope_or_a_key_and_names_what_it_cannot_find():
    analysis = example("convnet.onnx")
    for focus in ("block/conv1", Parsed(analysis).box("block/conv1")["key"]):
        assert Parsed(analysis, focus=focus, depth=0).labels("op") == [
            "/block/conv1/Conv",
            "/block/conv1/Relu",
        ]
    with pytest.raises(NodeNotFound, match="absent"):
        Parsed(analysis, focus="absent")


def test_a_node_outside_the_focus_is_located_in_the_whole_picture():
    analysis = example("convnet.onnx")
    graph = analysis.model.main
    whole = path_to(analysis, RenderOptions(), graph, graph.node("/head/Gemm"))
    assert len(whole) == 2
    for focus in ("stem", "since deleted"):
        assert (
            path_to(analysis, RenderOptions(focus=focus, depth=0), graph, graph.node("/head/Gemm")) == whole
        )


def test_what_is_cached_for_a_model_is_freed_with_it():
    model = read_message(onnx_model(20))
    Parsed(Analysis(model))
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None
