"""Small models to run, and the command that runs them."""

import json

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper

from graphdot.cli.main import main

HEADER = '<ir_version: 9, opset_import: ["" : 20, "com.microsoft" : 1, "local" : 1]>\n'
# Its logarithm is of negative numbers.
WITH_NAN = """g (float[batch, 8] x) => (float[batch, 8] y) {
  [shift] s = Sub(x, one)
  [log] l = Log(s)
  [tanh] y = Tanh(l)
}"""


def model_of(graph, **weights):
    """From ONNX's own syntax. `one` is there if it is used."""
    model = onnx.parser.parse_model(HEADER + graph)
    weights |= {"one": np.float32(1)} if "one" in graph else {}
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(a), n) for n, a in weights.items())
    return model


def saved(path, graph, **weights):
    onnx.save(model_of(graph, **weights), path)
    return path


def run_json(capsys, *words):
    """The status, and the one object that is printed, in strict JSON."""
    status = main(["run", *map(str, words), "--json"])
    return status, json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def assert_statistics(tensor, array):
    finite = array[np.isfinite(array)].astype(np.float64)
    assert (tensor["dtype"], tensor["shape"]) == (array.dtype.name, list(array.shape))
    assert tensor["nonFinite"] == array.size - finite.size
    expected = [None] * 3
    if finite.size:
        expected = pytest.approx([finite.min(), finite.max(), finite.mean()], rel=1e-3, abs=1e-4)
    assert [tensor["min"], tensor["max"], tensor["mean"]] == expected
