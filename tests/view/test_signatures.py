"""The way back from a function, and the order of hits, depend on the signature on show."""

import pytest

from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_text
from graphdot.view.hits import search_picture
from graphdot.view.locate import path_to
from tests.support.pictures import Parsed, example
from tests.support.signatures import two_signatures


@pytest.fixture(scope="module")
def saved():
    return Analysis(read_text(two_signatures()))


def hits(analysis, query, **options):
    found = search_picture(analysis, RenderOptions.from_python(**options), query, 100)
    return [(hit["label"], hit["graph"]) for hit in found["hits"]]


@pytest.mark.parametrize(
    ("graph", "crumbs"),
    [
        ("embed_wrapper", ["signature:embed", "embed_wrapper"]),
        ("forward", ["", "serving_default_wrapper", "forward"]),
        ("training", ["", "training"]),
    ],
)
def test_breadcrumbs_start_at_a_signature_that_runs_the_function(saved, graph, crumbs):
    assert [crumb["id"] for crumb in Parsed(saved, graph=graph).index["breadcrumbs"]] == crumbs


@pytest.mark.parametrize("signature", ["serving_default", "embed"])
def test_the_way_to_a_shared_function_leads_through_the_signature_on_show(saved, signature):
    main = saved.model.main
    forward = next(graph for graph in main.functions if graph.name == "forward")
    path = path_to(saved, RenderOptions.from_python(graph=signature), forward, forward.node("squash"))
    assert main.keys[main.node(f"{signature}_call")] in path


def test_what_is_on_show_comes_before_its_copies(saved):
    assert hits(saved, "squash") == [("squash", "forward"), ("squash", "training")]
    assert hits(saved, "squash", graph="training") == [("squash", "training"), ("squash", "forward")]


def test_a_layers_name_finds_its_group_then_its_boxes_then_what_is_folded(saved):
    on_show = [label for label, graph in hits(saved, "dense") if graph == "forward"]
    assert on_show == ["dense", "dense/Mul", "dense/Relu", "dense/read", "dense/kernel"]


def test_an_op_type_or_a_term_finds_no_group():
    analysis = example("convnet.onnx")
    assert hits(analysis, "Conv")[0] == ("/stem/Conv", "")
    assert hits(analysis, "conv1")[0] == ("block/conv1", "")
    assert hits(analysis, "block op:Conv") == [("/block/conv1/Conv", ""), ("/block/conv2/Conv", "")]
