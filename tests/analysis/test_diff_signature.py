"""Changes to inputs and outputs, and whether they break a caller."""

import pytest
from onnx import TensorProto, helper

import graphdot
from graphdot.analysis.diff.signature import signature_changes
from graphdot.reading.read import read_text
from tests.dialects.tflite import building
from tests.support.models import floats, onnx_model
from tests.support.samples import node, placeholder, sample


def changes(old, new):
    models = (read_text(each) if isinstance(each, str) else graphdot.load(each) for each in (old, new))
    return [(change.text, change.breaks) for change in signature_changes(*models)]


def model(inputs=None, outputs=None, weights=None, dtype=TensorProto.FLOAT):
    inputs, outputs = inputs or {"a": [1, 4], "b": [1, 4]}, outputs or {"y": [1, 4], "z": [1, 4]}
    nodes = [helper.make_node("Sum", sorted(inputs), [name]) for name in outputs]
    made = onnx_model(nodes, inputs, outputs, weights)
    made.graph.input[0].type.tensor_type.elem_type = dtype
    return made


ROW = [1, 4]


@pytest.mark.parametrize(
    ("new", "text", "breaks"),
    [
        (model({"b": ROW, "a": ROW}), "the order of the inputs: a, b → b, a", True),
        (model({"c": ROW, "b": ROW}), "input a is renamed to c", True),
        (model({"a": ROW}), "input b (float32 1×4) is removed", True),
        (model({"a": ROW, "b": ROW, "c": [4]}), "input c (float32 4) is added", True),
        (model(weights={"b": floats(1, 4)}), "input b gains a default", False),
        (model(dtype=TensorProto.FLOAT16), "input a: float32 1×4 → float16 1×4", True),
        (model({"a": [2, 4], "b": ROW}), "input a: float32 1×4 → float32 2×4", True),
        (model({"a": ["n", 4], "b": ROW}), "input a: float32 1×4 → float32 n×4", False),
        (model({"a": [4], "b": ROW}), "input a: float32 1×4 → float32 4", True),
        (model(None, {"z": ROW, "y": ROW}), "the order of the outputs: y, z → z, y", True),
        (model(None, {"y": ROW, "z": ROW, "w": [4]}), "output w (float32 4) is added", False),
        (model(None, {"z": ROW}), "output y (float32 1×4) is removed", True),
        (model(None, {"y": [1, 5], "z": ROW}), "output y: float32 1×4 → float32 1×5", True),
        (model(None, {"y": None, "z": ROW}), "output y: float32 1×4 → float32", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_change_has_a_line_and_a_verdict(new, text, breaks):
    assert changes(model(), new) == [(text, breaks)]
    assert changes(new, new) == []


def test_an_output_added_in_front_moves_the_others():
    assert [breaks for _, breaks in changes(model(), model(None, {"w": [4], "y": ROW, "z": ROW}))] == [
        False,
        True,
    ]


def test_freeing_the_batch_breaks_nobody_and_fixing_it_does():
    fixed, free, renamed = (model({"a": [n, 4]}, {"y": [n, 4]}) for n in (1, "batch", "n"))
    assert [breaks for _, breaks in changes(fixed, free)] == [False, False]
    assert [breaks for _, breaks in changes(free, renamed)] == [False, False]
    assert [breaks for _, breaks in changes(free, fixed)] == [True, False]


def test_a_graph_def_is_called_by_the_names_of_its_placeholders_and_ops():
    a, b, y = placeholder("a", 4), placeholder("b", 4), node("y", "Add", "a", "b")
    assert changes(a + b + y, b + a + y) == []
    assert changes(a + b + y, placeholder("a", 5) + b + y) == [("input a: float32 4 → float32 5", True)]
    assert changes(a + b + y, a + b + y + node("z", "Neg", "y")) == [("output z (float32) is added", False)]
    assert changes(a + b + y, a + b + node("z", "Add", "a", "b")) == [("output y is renamed to z", True)]


def test_a_saved_model_s_signatures_are_compared_by_name():
    old = sample("saved_model.pbtxt")
    assert changes(old, old.replace('"x', '"inner')) == []
    assert changes(old, old.replace("features", "rows")) == [
        ("serving_default: input features is renamed to rows", True)
    ]
    assert changes(old, old.replace("serving_default", "predict")) == [
        ("signature serving_default is removed", True),
        ("signature predict is added", False),
    ]


def test_tflite_s_callers_go_by_the_names_in_its_signatures(tmp_path):
    def saved(name, edit=lambda model: None):
        builder = building.convnet()
        edit(builder.model)
        return builder.save(tmp_path / f"{name}.tflite")

    def rename_tensor(model):
        model.subgraphs[0].tensors[model.subgraphs[0].inputs[0]].name = "other"

    old = saved("old")
    alias = saved("alias", lambda model: setattr(model.signatureDefs[0].inputs[0], "name", "picture"))
    assert changes(old, alias) == [("serving_default: input pixels is renamed to picture", True)]
    assert [breaks for _, breaks in changes(old, saved("tensor", rename_tensor))] == [False]


def test_the_order_of_a_triton_model_s_inputs_means_nothing():
    a, b = (f'input {{ name: "{name}" data_type: TYPE_FP32 dims: 1 }}\n' for name in "ab")
    head = 'name: "m" platform: "onnxruntime_onnx" max_batch_size: 0\n'
    assert changes(head + a + b, head + b + a) == []
    assert changes(head + a + b, head + a) == [("input b (float32 1) is removed", True)]
