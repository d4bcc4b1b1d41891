import pytest

from graphdot import InvalidOption
from graphdot.view.search import search
from tests.support.pictures import example


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SOFTMAX", ["probabilities"]),
        ("block op:conv2d", ["block/conv1/Conv2D", "block/conv2/Conv2D"]),
        ("attr:padding=VALID", ["pool"]),
        ("attr:ksize", ["pool"]),
        ("attr:device=GPU:1 op:Mat", ["head/MatMul"]),
        ("shape:?x28x28x1", ["image"]),
        ("shape:1568×* op:Variable", ["head/kernel"]),
        ("/^stem/.*read$/", ["stem/kernel/read", "stem/bias/read"]),
        ("nothing", []),
        (" ", []),
    ],
)
def test_queries(query, expected):
    found = search(example("convnet.pbtxt"), query, 100)
    assert [hit["label"] for hit in found["hits"]] == expected
    assert found["total"] == len(expected)


def test_an_exact_name_comes_first_and_the_total_counts_past_the_limit():
    found = search(example("convnet.pbtxt"), "head/bias", 1)
    assert [hit["label"] for hit in found["hits"]] == ["head/bias"]
    assert found["total"] == 5


def test_subgraphs_and_weights_are_searched():
    analysis = example("recurrent.onnx")
    hits = search(analysis, "hal", 100)["hits"]
    assert [(hit["label"], hit["graph"]) for hit in (hits[0], hits[-1])] == [
        ("halve", "recur.body/damp.then_branch"),
        ("half", ""),
    ]
    assert all(analysis.model.find(hit["key"])[1].label == hit["label"] for hit in hits)


def test_a_bad_pattern_is_named():
    with pytest.raises(InvalidOption, match=r"/\(/"):
        search(example("convnet.onnx"), "/(/", 100)
