"""Runs in LiteRT, held against its interpreter with every tensor kept."""

import pytest

import graphdot
from tests.dialects.tflite import building
from tests.support.clock import one_second_each
from tests.support.files import shared
from tests.support.runs import assert_statistics, model_of


def real(name):
    return shared("models") / "tflite" / name


@pytest.mark.filterwarnings("ignore:.*preserve_all_tensors")
@pytest.mark.parametrize("name", ["resnet8.tflite", "nested_while.bin"])
def test_statistics_are_those_of_the_whole_model_s_run(name, monkeypatch):
    one_second_each(monkeypatch)
    inputs = building.made_up_inputs(real(name))
    run, expected = graphdot.run(real(name), inputs), building.run(real(name), inputs)
    nodes = graphdot.load(real(name)).main.nodes
    for tensor in (tensor for node in nodes for tensor in node.defines):
        assert_statistics(run.tensors[tensor], expected[tensor])
    assert run.ok and all(run.nodes[node.name]["seconds"] == 1 for node in nodes)


@pytest.mark.parametrize(
    "make", [building.accumulator, building.recurrent, building.choice, building.int8_dense]
)
def test_state_branches_and_integers_run(make, tmp_path, monkeypatch):
    one_second_each(monkeypatch)
    make().save(tmp_path / "m.tflite")
    run = graphdot.run(tmp_path / "m.tflite")
    assert run.ok and run.seconds >= 1 and all(run.tensors[name]["min"] is not None for name in run.outputs)


def test_an_op_that_the_runtime_lacks_fails_on_its_node():
    path = real("face_detector_edgetpu.tflite")
    (custom,) = [node for node in graphdot.load(path).main.nodes if node.op == "edgetpu-custom-op"]
    failure = graphdot.run(path).failure
    assert failure["node"] == custom.name and "edgetpu-custom-op" in failure["message"]


def test_a_quantized_copy_is_dequantized_and_gets_the_same_input():
    run = graphdot.run(real("resnet8.tflite"), against=real("resnet8_quant.tflite"), times=False)
    errors = [each["relativeError"] for each in run.against["tensors"]]
    assert (
        len(errors) >= 15
        and errors[0] < 0.01
        and 0 < errors[1] < 0.05
        and run.tensors["input_1"]["max"] > 200
    )


def test_outputs_are_compared_across_formats_and_layouts(tmp_path):
    model = building.ModelBuilder()
    main = model.subgraph("main")
    x = main.input("image", [1, 4, 5, 3])
    y = main.tensor("result", [1, 4, 5, 3])
    main.op("TANH", [x], [y])
    main.returns(y)
    model.save(tmp_path / "m.tflite")
    for op, is_alike in (("Tanh", True), ("Sigmoid", False)):
        other = model_of(f"g (float[n, 3, h, w] x) => (float[n, 3, h, w] y) {{ y = {op}(x) }}")
        run = graphdot.run(other, against=tmp_path / "m.tflite", times=False)
        assert (run.ok, run.against["runtime"][:6], run.inputs["x"]["shape"]) == (
            is_alike,
            "litert",
            [1, 3, 4, 5],
        )
