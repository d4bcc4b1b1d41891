"""Sizes that LiteRT decides when it runs."""

import numpy as np
import pytest

import graphdot
from tests.dialects.tflite.building import ModelBuilder, computed_tensors, inspected, run


def test_the_rows_of_a_where_have_a_name_that_pins_what_follows(capsys, tmp_path):
    builder = ModelBuilder()
    g = builder.subgraph("main")
    places = g.op("WHERE", [g.input("keep", [5], "bool")], [g.tensor("places", [-1, 1], "int64")])
    g.returns(g.op("GATHER_ND", [g.input("x", [5, 4]), places], [g.tensor("rows", [-1, 4])]))
    path = builder.save(tmp_path / "m.tflite")
    assert computed_tensors(inspected(capsys, path)["graphs"][0])["places"]["shape"] == ["places_count", 1]
    values = run(path, {"keep": np.array([1, 0, 1, 1, 0], bool), "x": np.ones((5, 4), np.float32)})
    pinned = computed_tensors(inspected(capsys, path, "--dim=places_count=3")["graphs"][0])
    assert pinned["rows"]["shape"] == list(values["rows"].shape) == [3, 4]


def test_a_range_is_named_only_if_data_decides_it(capsys, tmp_path):
    builder = ModelBuilder()
    g = builder.subgraph("main")
    lengths = g.input("lengths", [-1], "int32")
    zero, one = g.constant("zero", 0, "int32"), g.constant("one", 1, "int32")
    size = g.op("SHAPE", [lengths], [g.tensor("size", [1], "int32")])
    for name, source in (("steps", lengths), ("rows", size)):
        limit = g.op("REDUCE_MAX", [source, zero], [g.tensor(f"most_{name}", [], "int32")])
        g.returns(g.op("RANGE", [zero, limit, one], [g.tensor(name, [-1], "int32")]))
    found = computed_tensors(inspected(capsys, builder.save(tmp_path / "m.tflite"))["graphs"][0])
    assert (found["steps"]["shape"], found["rows"]["shape"]) == (["steps_len"], [None])


@pytest.mark.parametrize(("y", "x"), [([2, 3], [3, 2]), ([1, 3], [2, 3]), ([2, 3], [2, 4]), ([2, 3], [6])])
def test_atan2_compares_only_ranks_and_gives_its_first_shape(tmp_path, y, x):
    builder = ModelBuilder()
    g = builder.subgraph("main")
    g.returns(g.op("ATAN2", [g.input("y", y), g.input("x", x)], [g.tensor("angle", y)]))
    path = builder.save(tmp_path / "m.tflite")
    try:
        values = run(path, {"y": np.ones(y, np.float32), "x": np.ones(x, np.float32)})
        assert list(values["angle"].shape) == y
        codes = []
    except RuntimeError:
        codes = ["shape-mismatch"]
    assert [problem.code for problem in graphdot.check(path, shapes=True)] == codes
