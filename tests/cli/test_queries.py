"""`find`, `weights`, attributes in `inspect`, and several `--focus` flags."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from graphdot.cli.main import main
from tests.support.files import ROOT, case
from tests.support.models import floats, onnx_model

CONVNET = ROOT / "examples" / "convnet.onnx"


@pytest.fixture
def run(capsys):
    def run(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    return run


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.fixture
def suspect(tmp_path):
    weights = {f"w{n}": floats(8, 8, seed=n) for n in range(25)}
    weights |= {"copy": weights["w3"], "bad": np.float32([np.nan, 0, 7e4, np.inf]), "spare": np.int8([1, 2])}
    nodes = [helper.make_node("Sum", list(weights)[:-1], ["y"])]
    onnx.save(onnx_model(nodes, {}, {"y": None}, weights), tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_weights_as_json(run, suspect):
    status, out, _ = run("weights", suspect, "--json")
    found = {weight["name"]: weight for weight in strict(out)["weights"]}
    assert (status, len(found), strict(out)["path"]) == (0, 28, str(suspect))
    expected = {"dtype": "float32", "shape": [4], "bytes": 16, "min": 0, "max": 7e4, "sparsity": 0.25}
    expected |= {"nonFinite": 2, "nans": 1, "float16Overflows": 1, "isBad": True, "unused": False}
    assert found["bad"].items() >= expected.items()
    assert {name: w["duplicateOf"] for name, w in found.items() if w["duplicateOf"]} == {"copy": "w3"}
    assert [name for name, weight in found.items() if weight["unused"]] == ["spare"]


def test_the_table_has_the_largest_and_every_faulty_weight(run, suspect):
    summary, _, *rows, more = run("weights", suspect)[1].splitlines()
    assert "28 weights, 6.52 KiB; 1 with NaN or infinity; " in summary and "1 duplicate (256 B)" in summary
    assert [row.split()[0] for row in rows] == [*(f"w{n}" for n in range(20)), "bad", "spare"]
    assert rows[-2].endswith("25%  1 NaN and 1 infinity; 1 value too large for float16")
    assert "6 more" in more
    rows = run("weights", suspect, "--all", "--sort", "range")[1].splitlines()[2:]
    assert (len(rows), rows[0].split()[0]) == (28, "bad")


def test_the_histogram_of_one_weight(run, suspect):
    counts = np.histogram(floats(8, 8, seed=2), 32)[0].tolist()
    bars = run("weights", suspect, "--histogram", "w2")[1].splitlines()[2:]
    assert [int(bar.split()[-1]) for bar in bars] == counts
    (weight,) = strict(run("weights", suspect, "--histogram", "w2", "--json")[1])["weights"]
    assert weight["histogram"]["counts"] == counts
    assert run("weights", suspect, "--histogram", "y")[::2] == (
        2,
        f"graphdot: {suspect}: no weight named 'y'\n",
    )


def test_weights_that_are_not_there_are_not_called_sound(run):
    status, out, err = run("weights", case("missing_weights.onnx"), "gone.onnx", "--json")
    missing, gone = map(strict, out.splitlines())
    assert (status, missing["weights"][0]["nonFinite"], "error" in gone) == (2, None, True)
    assert "not every weight was read: weights are in " in err


def test_find(run):
    status, out, _ = run("find", CONVNET, "op:Conv", "shape:2x*x14x14", "--dim", "batch=2", "--json")
    assert (status, strict(out)["nodes"]) == (0, ["/block/conv1/Conv", "/block/conv2/Conv"])
    assert strict(run("find", CONVNET, "head.bias", "--json")[1])["values"] == ["head.bias"]
    assert run("find", CONVNET, "op:MaxPool")[1].startswith("/pool/MaxPool\tMaxPool")
    assert run("find", CONVNET, "dtype:int8") == (1, "", "")
    status, out, err = run("find", CONVNET, "between:image,typo", "--json")
    assert (status, "nothing is named 'typo'" in err, strict(out)["error"] in err) == (2, True, True)


def test_inspect_has_attributes_in_strict_json(run, tmp_path):
    given = {
        "alpha": 0.5,
        "pads": [1, 2],
        "mode": "edge",
        "ends": [float("-inf"), float("nan"), float("inf")],
    }
    tensors = {"small": np.int64([[1, 2]]), "large": floats(1000), "wave": np.complex64(1j)}
    given |= {name: numpy_helper.from_array(array) for name, array in tensors.items()}
    onnx.save(onnx_model([helper.make_node("Odd", [], ["y"], **given)], {}, {}), tmp_path / "m.onnx")
    (node,) = strict(run("inspect", tmp_path / "m.onnx", "--json", "--shapes", "off")[1])["graphs"][0][
        "nodes"
    ]
    assert node["attributes"] == {
        **given,
        "ends": ["-Infinity", "NaN", "Infinity"],
        "small": {"dtype": "int64", "shape": [1, 2], "values": [1, 2]},
        "large": {"dtype": "float32", "shape": [1000], "values": None},
        "wave": {"dtype": "complex64", "shape": [], "values": [[0, 1]]},
    }


def test_focus_flags_add_up(run):
    flags = ["--focus", "/pool/MaxPool", "--focus", "/head/Gemm", "--depth", "0", "--shapes", "off"]
    dot = run("render", CONVNET, "--format", "dot", *flags)[1]
    assert [op in dot for op in ("MaxPool", "Gemm", "conv1")] == [True, True, False]
