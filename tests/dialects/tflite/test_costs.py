"""FLOPs that depend on an op's options, or on a value."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import graphdot
from tests.dialects.tflite.building import RELU, ModelBuilder, options, run


def test_sums_of_one_shape_each_count_their_own_activation(tmp_path):
    builder = ModelBuilder()
    g = builder.subgraph("main")
    x = g.input("x", [6])
    for name, activation in (("a", 0), ("b", RELU), ("c", 0)):
        x = g.op("ADD", [x, x], [g.tensor(name, [6])], options("Add", fusedActivationFunction=activation))
    g.returns(x)
    costs = graphdot.costs(builder.save(tmp_path / "m.tflite"))
    assert [costs.node(name).flops for name in "abc"] == [6, 12, 6]


@pytest.mark.parametrize(("condition", "shape", "flops"), [(True, (3,), 3), (False, (6,), 0)])
def test_an_if_has_the_shape_and_the_cost_of_the_branch_that_is_taken(tmp_path, condition, shape, flops):
    builder = ModelBuilder()
    g, then, otherwise = map(builder.subgraph, ("main", "then", "else"))
    then.returns(then.op("EXP", [then.input("a", [3])], [then.tensor("grown", [3])]))
    b = otherwise.input("b", [3])
    otherwise.returns(otherwise.op("CONCATENATION", [b, b], [otherwise.tensor("joined", [6])]))
    branches = options("If", thenSubgraphIndex=then.index, elseSubgraphIndex=otherwise.index)
    inputs = [g.constant("which", [condition], "bool"), g.input("x", [3])]
    g.returns(g.op("IF", inputs, [g.tensor("y", [-1])], branches))
    model = graphdot.load(path := builder.save(tmp_path / "m.tflite"))
    found = graphdot.shapes(model).outputs(model.main.node("y"))[0].shape
    assert found == run(path, {"x": np.ones(3, np.float32)})["y"].shape == shape
    assert graphdot.costs(model).total.flops == flops


def test_the_basic_lstm_kernel(tmp_path):
    batch, features, units = 2, 3, 5
    builder = ModelBuilder()
    g = builder.subgraph("main")
    given = {"x": [batch, features], "last": [batch, units], "w": [4 * units, features + units]}
    given |= {"bias": [4 * units], "state": [batch, units]}
    made = {
        "y": given["last"],
        "next": given["last"],
        "joined": [batch, features + units],
        "gates": [batch, 4 * units],
    }
    settings = options("LSTM", kernelType=schema.LSTMKernelType.BASIC)
    inputs, outputs = [g.input(*each) for each in given.items()], [g.tensor(*each) for each in made.items()]
    g.returns(g.op("LSTM", inputs, outputs, settings))
    path = builder.save(tmp_path / "m.tflite")
    values = run(path, {name: np.ones(shape, np.float32) for name, shape in given.items()})
    assert values["y"].shape == (batch, units)
    assert graphdot.costs(path).total.flops == batch * units * (2 * 4 * (features + units) + 9)
