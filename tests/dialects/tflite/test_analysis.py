"""Checks, costs, diff and extract, on models that LiteRT runs or refuses."""

import numpy as np
import pytest

import graphdot
from tests.dialects.tflite import building
from tests.dialects.tflite.building import computed_tensors, inspected, made_up_inputs, real, run, schema


def tensor(builder, name, subgraph=0):
    return next(t for t in builder.model.subgraphs[subgraph].tensors if t.name == name)


def operators(builder):
    return builder.model.subgraphs[0].operators


def reshaped(name, shape):
    return lambda builder: setattr(tensor(builder, name), "shape", shape)


FAULTS = [
    (building.convnet, "shape-mismatch", reshaped("net/conv/kernel", [16, 3, 3, 2])),
    (building.convnet, "bad-tensor", reshaped("net/dense/kernel", [3, 576])),
    (building.convnet, "input-count", lambda b: operators(b)[3].inputs.append(0)),
    (building.convnet, "unknown-input", lambda b: setattr(tensor(b, "net/conv/kernel"), "buffer", 0)),
    (
        building.int8_dense,
        "bad-tensor",
        lambda b: setattr(tensor(b, "w").quantization, "quantizedDimension", 1),
    ),
    (building.loop, "input-count", lambda b: b.model.subgraphs[2].inputs.pop()),
    (building.loop, "bad-port", lambda b: b.model.subgraphs[3].outputs.pop()),
    (
        building.loop,
        "type-mismatch",
        lambda b: setattr(tensor(b, "one", 3), "type", schema.TensorType.FLOAT32),
    ),
]


@pytest.mark.parametrize("make", building.RUNNABLE)
def test_a_model_that_runs_has_no_problem(make, tmp_path):
    path = make().save(tmp_path / "m.tflite")
    run(path, made_up_inputs(path))
    assert graphdot.check(path, shapes=True) == []


@pytest.mark.parametrize(("make", "code", "plant"), FAULTS)
def test_a_fault_that_litert_refuses_is_an_error(make, code, plant, tmp_path):
    builder = make()
    inputs = made_up_inputs(builder.save(tmp_path / "sound.tflite"))
    plant(builder)
    path = builder.save(tmp_path / "m.tflite")
    with pytest.raises((RuntimeError, ValueError)):
        run(path, inputs)
    assert {p.code for p in graphdot.check(path, shapes=True) if p.severity == "error"} == {code}


def test_an_op_before_its_input_and_a_stale_shape(tmp_path):
    builder = building.convnet()
    operators(builder).reverse()
    assert {p.code for p in graphdot.check(builder.save(tmp_path / "m.tflite"))} == {"unknown-input"}
    builder = building.convnet()
    tensor(builder, "scores").shapeSignature = [-1, 5]
    (problem,) = graphdot.check(builder.save(tmp_path / "m.tflite"), shapes=True)
    assert (problem.code, problem.message) == ("stale-shape", "'scores' is declared as ?×5, but it is ?×2")


def test_a_pin_reaches_into_a_loop_and_into_another_signature(tmp_path, capsys):
    path = building.loop().save(tmp_path / "m.tflite")
    found = inspected(capsys, path, "--input-shape", "start=5,4", "--input-shape", "value=7")
    main, twice, _, body = map(computed_tensors, found["graphs"])
    assert (main["y"]["shape"], body["hw"]["shape"], twice["twice"]["shape"]) == ([5, 4], [5, 4], [7])


def test_a_branch_keeps_the_sizes_that_both_ways_give(tmp_path, capsys):
    found = inspected(capsys, building.choice().save(tmp_path / "m.tflite"), "--input-shape", "x=5,2")
    assert (computed_tensors(found["graphs"][0])["y"]["shape"], found["flops"]) == ([5, None], 10)


def test_a_pin_may_change_a_fixed_size(tmp_path, capsys):
    path = building.int8_dense().save(tmp_path / "m.tflite")
    found = computed_tensors(inspected(capsys, path, "--input-shape", "x=5,3")["graphs"][0])
    assert tuple(found["y"]["shape"]) == run(path, {"x": np.ones((5, 3), np.float32)})["y"].shape == (5, 2)


@pytest.mark.parametrize("name", ["basic_pitch.tflite", "resnet8_quant.tflite"])
def test_pinned_shapes_of_real_files_are_litert_s(name, capsys):
    building.assert_pinned_shapes_are_litert_s(capsys, real(name))


@pytest.mark.parametrize("turns", [0, 3, 1000])
def test_a_loop_costs_each_of_its_turns(turns, tmp_path):
    total = graphdot.costs(building.loop(turns).save(tmp_path / "m.tflite"), input_shapes={"x": "2,4"}).total
    outside, body, condition = 2 * 8, 2 * 2 * 4 * 4 + 1, 1
    assert (total.flops, total.parameters) == (outside + turns * body + (turns + 1) * condition, 16)


def test_what_counts_as_a_parameter(tmp_path):
    def total(make):
        return graphdot.costs(make().save(tmp_path / "m.tflite")).total

    assert total(building.int8_dense).parameters == 6 + 2
    assert total(building.recurrent).parameters == 600 + 90_000 + 300
    assert (total(building.accumulator).parameters, total(building.accumulator).uncounted) == (3, {})


def test_quantizing_changes_no_cost_and_pairs_every_op():
    paths = real("resnet8.tflite"), real("resnet8_quant.tflite")
    before, after = (graphdot.costs(path).total for path in paths)
    assert (before.parameters, before.flops) == (after.parameters, after.flops)
    diff = graphdot.diff(*paths)
    assert (list(diff.added), list(diff.removed)) == ([], [])
    assert {node.name for node in graphdot.load(paths[1]).main.nodes} <= set(diff.changed)


def test_diff_gives_both_versions_of_an_op(tmp_path):
    builder = building.convnet()
    old = builder.save(tmp_path / "old.tflite")
    builder.model.operatorCodes[0].version = 3
    found = graphdot.diff(old, builder.save(tmp_path / "new.tflite"))
    assert found.reasons("net/conv/Conv2D") == ["op_version: 1 → 3"]


def test_diff_names_only_the_weight_that_changed(tmp_path):
    builder = building.recurrent()
    old = builder.save(tmp_path / "old.tflite")
    builder.model.buffers[2].data = builder.model.buffers[2].data[::-1]
    diff = graphdot.diff(old, builder.save(tmp_path / "new.tflite"))
    (reason,) = diff.reasons("tensor_5")
    assert reason.startswith("recurrent_weights (tensor_1): contents differ, 324 NaN or infinite values")


PARTS = [
    (building.convnet, [], "net/flat"),
    (building.convnet, ["net/flat"], "scores"),
    (building.int8_dense, ["q"], "dense"),
    (building.loop, ["minus"], "last"),
    (building.choice, [], "y"),
    (building.accumulator, [], "y"),
    (building.recurrent, [], "tensor_5"),
    (building.spectrogram, ["louder"], "bins"),
]


@pytest.mark.parametrize(("make", "inputs", "output"), PARTS)
def test_a_part_computes_the_same_values(make, inputs, output, tmp_path):
    path = make().save(tmp_path / "m.tflite")
    values = run(path, made_up_inputs(path))
    part = graphdot.extract(path, tmp_path / "part.tflite", inputs=inputs, outputs=output)
    found = run(part.path, {name: values[name] for name in part.inputs})
    np.testing.assert_array_equal(found[output], values[output])
    assert graphdot.check(part.path, shapes=True) == []


def test_a_part_updates_its_variables_as_far_as_its_inputs_allow(tmp_path):
    part = graphdot.extract(
        building.accumulator().save(tmp_path / "m.tflite"), tmp_path / "p.tflite", outputs="sum"
    )
    assert (part.inputs, part.notes) == (
        ["x"],
        ["Updates of its variables that need other inputs are left out."],
    )
    assert run(part.path, {"x": np.ones(3, np.float32)}, times=2)["sum"].tolist() == [3, 4, 5]


def test_a_part_keeps_the_signature_s_names(tmp_path):
    path = building.convnet().save(tmp_path / "m.tflite")
    part = graphdot.extract(path, tmp_path / "part.tflite", outputs="classes")
    signatures = building.interpreter(part.path).get_signature_list()
    assert signatures == {"serving_default": {"inputs": ["pixels"], "outputs": ["classes"]}}


def test_a_part_past_the_limit_has_its_buffers_after_the_flatbuffer(tmp_path, monkeypatch):
    monkeypatch.setattr("graphdot.dialects.tflite.flatbuffer_writer.MAX_FLATBUFFER_BYTES", 100_000)
    path = building.recurrent().save(tmp_path / "m.tflite")
    part = graphdot.extract(path, tmp_path / "part.tflite", outputs="tensor_5")
    assert schema.Model.GetRootAs(part.path.read_bytes()).Buffers(2).Size() == 4 * 300 * 300
    inputs = made_up_inputs(path)
    np.testing.assert_array_equal(run(part.path, inputs)["tensor_5"], run(path, inputs)["tensor_5"])


def test_a_part_of_another_signature_computes_the_same(tmp_path):
    path = building.loop().save(tmp_path / "m.tflite")
    part = graphdot.extract(path, tmp_path / "part.tflite", outputs="twice")
    ((key, ends),) = building.interpreter(part.path).get_signature_list().items()
    runners = [building.interpreter(each).get_signature_runner(key) for each in (path, part.path)]
    shape = runners[0].get_input_details()["value"]["shape"]
    value = np.arange(1, 1 + shape.prod(), dtype=np.float32).reshape(shape)
    (name,) = ends["outputs"]
    assert (
        runners[1](value=value)[name].tolist()
        == runners[0](value=value)[name].tolist()
        == (2 * value).tolist()
    )
    with pytest.raises(graphdot.InvalidOption, match="within one signature"):
        graphdot.extract(path, tmp_path / "mixed.tflite", outputs=["y", "twice"])
