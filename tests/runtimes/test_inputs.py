"""The inputs of a run: read, checked and made up. Only the last test starts a runtime."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import graphdot
from graphdot.analysis.runs.feeds import Feeds
from graphdot.analysis.runs.safety import runner_for
from graphdot.cancel import NEVER
from graphdot.inference.pins import Pins
from tests.support.models import floats
from tests.support.runs import model_of
from tests.support.versions import needs_pinned

LOOKUP = model_of(
    """g (int64[batch, seq] ids, int64[batch, seq] attention_mask, float[batch, 4] x) => (float[?] y) {
      flat = Flatten(ids) y = Gather<axis=1>(table, flat) }""",
    table=floats(100, 3),
)


def fed(model=LOOKUP, inputs=(), seed=0, shapes=None, **dims):
    feeds = Feeds(runner_for(graphdot.load(model), NEVER), None, inputs, Pins.parse(shapes or {}, dims), seed)
    return {port.name: array for port, array in next(feeds.choices()).items()}


def test_made_up_inputs_are_seeded_and_valid():
    first, again, other = fed(seq=200), fed(seq=200), fed(seq=200, seed=1)
    assert set(first["ids"].flat) == {0, 1, 2} and first["attention_mask"].all()
    assert first["x"].shape == (1, 4) and 0 < first["x"].min() < first["x"].max() <= 1
    assert (first["x"] == again["x"]).all() and (first["x"] != other["x"]).all()


QUOTED_SIZES = needs_pinned("onnx", "cannot parse a size in quotes")


@pytest.mark.parametrize(
    ("inputs", "shapes"),
    [
        ("float[n, c, h, w] x", [(1, 3, 224, 224)]),
        ("float[?, ?, ?, 3] x", [(1, 224, 224, 3)]),
        pytest.param('float[n, 2] x, float["2*n", 2] z', [(1, 2), (2, 2)], marks=QUOTED_SIZES),
        pytest.param(
            'int64[b, s] x, int64[b, "p + 1"] mask, float[b, 2, p, 8] past_key',
            [(1, 16), (1, 24), (1, 2, 8, 8)],
            marks=QUOTED_SIZES,
        ),
    ],
)
def test_free_sizes_fit_together(inputs, shapes):
    arrays = fed(model_of(f"g ({inputs}) => (int64[?] y) {{ y = Shape(x) }}"))
    assert [array.shape for array in arrays.values()] == shapes


def test_each_kind_of_file_is_read_and_decides_the_other_sizes(tmp_path):
    ids = np.ones((5, 7), np.int64)
    np.save(tmp_path / "ids.npy", ids.astype(">i8", order="F"))
    np.savez_compressed(tmp_path / "all.npz", ids=ids)
    (tmp_path / "data").mkdir()
    onnx.save_tensor(numpy_helper.from_array(ids), tmp_path / "data" / "input_0.pb")
    onnx.save_tensor(numpy_helper.from_array(ids, "ids"), tmp_path / "named.pb")
    for name in ("ids.npy", "all.npz", "data", "data/input_0.pb", "named.pb"):
        arrays = fed(inputs=tmp_path / name)
        assert (arrays["ids"] == ids).all()
        assert (arrays["attention_mask"].shape, arrays["x"].shape) == ((5, 7), (5, 4))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {"idz": 1}}, "no input named 'idz'; choose from ids, attention_mask, x"),
        ({"inputs": {"x": np.zeros((1, 4))}}, "'x' must be float32, and is given as float64"),
        ({"inputs": {"x": floats(1, 5)}}, "'x' must be batch×4, and is given as 1×5"),
        (
            {"inputs": {"x": floats(2, 4), "ids": np.ones((3, 1), np.int64)}},
            "'batch' is 3 in the input 'ids', and 2",
        ),
        ({"inputs": {"x": floats(2, 4)}, "batch": 3}, "'batch' is 2 in the input 'x', and 3 as pinned"),
        ({"inputs": {"x": "absent.npy"}}, "cannot read the input 'x' from absent.npy: No such file"),
        ({"inputs": {"x": __file__}}, "it is no .npy or .npz file"),
        ({"shapes": {"x": "1,5"}}, "'x' is batch×4, so it cannot be 1×5"),
        ({"length": 3}, "no dimension named 'length'; choose from batch, seq"),
        ({"batch": 10**12}, "elements are made up"),
    ],
)
def test_a_faulty_input_is_named(arguments, message):
    with pytest.raises(graphdot.InvalidOption, match=message):
        fed(**arguments)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}], object))
    with pytest.raises(graphdot.InvalidOption, match="pickled objects, which are never loaded"):
        fed(inputs={"x": tmp_path / "x.npy"})


def test_other_sizes_are_tried_where_the_first_do_not_fit():
    model = model_of(
        "g (float[1, n] x) => (float[1, 1, ?] y) { u = Unsqueeze(x, a) y = Conv(u, w) }",
        a=np.int64([0]),
        w=floats(1, 1, 400),
    )
    run = graphdot.run(model, times=False)
    assert (run.failure, run.inputs["x"]["shape"]) == (None, [1, 16_000])
