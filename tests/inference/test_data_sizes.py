"""Sizes that depend on data: their names, their pins, and why a size is unknown."""

import numpy as np
import pytest
from onnx import helper

from graphdot.analysis.analyse import analyse
from graphdot.errors import InvalidOption
from graphdot.ide.details import describe
from graphdot.inference.pins import Pins
from graphdot.reading.read import read_message, read_text
from tests.support.runtime import session, unknown_in_a_run, with_every_output
from tests.support.shapes import FLOAT, INT, Inferred, integers, node, onnx_graph, placeholder

# As in a speech model, the durations add up to a number of frames, and each frame gives six samples.
SPEECH = """(float[1,phonemes] durations) => (float[1,samples] sound)
    <int64 zero = {0}, int64 one = {1}, int64[1] ones = {1}, int64[1] six = {6}, int64[2] row = {1, -1},
     int64[1] first = {0}, int64[unk__7] steps> {
    total = ReduceSum<keepdims=0>(durations) frames = Cast<to=7>(total)
    ["/encoder/Range"] steps = Range(zero, frames, one)
    count = Unsqueeze(frames, first) size = Concat<axis=0>(count, six) silence = ConstantOfShape(size)
    sound = Reshape(silence, row) }"""
# Boolean indexing as PyTorch exports it, with one NonZero for each use of the mask.
MASKED = """(float[N,L] x) => (y) <float zero = {0}> {
    mask = Greater(x, zero) rest = Not(mask) outside = NonZero(rest) inside = NonZero(mask)
    size = Shape(x) wide = Expand(mask, size) again = NonZero(wide)
    places = Transpose(again) y = GatherND(x, places) }"""


def test_one_integer_gives_one_name_after_the_node_that_first_uses_it(inferrer):
    inferred = Inferred(inferrer, onnx_graph(SPEECH))
    assert inferred["silence"] == "float32 encoder_Range_len×6"
    assert inferred["sound"] == "float32 1×6*encoder_Range_len"


@pytest.mark.parametrize("pin", [{"encoder_Range_len": 10}, {"unk__7": 10}, {"samples": 60}])
def test_any_name_for_it_pins_all_that_follows(inferrer, pin):
    model = with_every_output(onnx_graph(SPEECH))
    arrays = session(model).run(None, {"durations": np.array([[2, 3, 5]], np.float32)})
    inferred = Inferred(inferrer, onnx_graph(SPEECH), dims=pin | {"phonemes": 3})
    shapes = [inferred.result.types[node][0].shape for node in inferred.model.main.nodes]
    assert shapes == [array.shape for array in arrays]


@pytest.mark.parametrize(
    ("text", "pins", "message"),
    [
        (SPEECH, {"samples": 61}, "'samples' cannot be 61: it is 6\\*encoder_Range_len, so try 60 or 66"),
        (SPEECH, {"samples": 60, "encoder_Range_len": 5}, "'samples' cannot be 60: it is 30"),
        (SPEECH, {"unk__7": 4, "encoder_Range_len": 5}, "'unk__7' cannot be 4: it is 5"),
        (SPEECH, {"frames": 1}, "choose from phonemes, encoder_Range_len, samples"),
        (MASKED, {"N": 2, "L": 3, "inside_count": 7}, "cannot be 7: it counts among 6 elements"),
    ],
)
def test_a_pin_that_cannot_hold_says_why(inferrer, text, pins, message):
    with pytest.raises(InvalidOption, match=message):
        Inferred(inferrer, onnx_graph(text), dims=pins)


def test_a_declared_size_that_leaves_a_choice_says_what_to_pin(inferrer):
    text = "(float[1,1,h] x) => (float[1,1,out] y) { y = MaxPool<kernel_shape=[1], strides=[4]>(x) }"
    notes = inferrer.infer(read_message(onnx_graph(text)), Pins.parse({}, {"out": 7})).notes
    assert notes == ["out is ceil(h/4), which its being 7 does not settle. Pin h instead."]


def test_a_size_takes_the_name_that_the_file_declares_for_it(inferrer):
    model = onnx_graph("(float[9] x) => (float[kept] y) { u = Unique(x) y = Relu(u) }")
    assert Inferred(inferrer, model)["u"] == "float32 kept"
    for name in ("kept", "u_count"):
        assert Inferred(inferrer, model, dims={name: 4})["u"] == "float32 4"


def test_a_declared_name_after_an_unknown_op_can_be_pinned(inferrer):
    model = onnx_graph(
        "(float[9] x) => (y) <float[inner,2] u> { u = custom.Thing(x) y = Flatten<axis=0>(u) }"
    )
    assert Inferred(inferrer, model, dims={"inner": 4})["y"] == "float32 1×8"


def test_the_uses_of_one_mask_share_one_name(inferrer):
    model = onnx_graph(MASKED)
    inferred = Inferred(inferrer, model)
    assert [size.name for size in inferred.result.data_sizes] == ["inside_count"]
    assert (inferred["y"], inferred["outside"]) == ("float32 inside_count", "int64 2×(L*N-inside_count)")
    feeds = {"x": np.array([[1, -1, 2], [3, 4, -5]], np.float32)}
    sizes = {"N": 2, "L": 3, "inside_count": 4}
    assert unknown_in_a_run(inferrer, model, sizes, feeds=feeds, pinned=True) == set()


def test_a_constant_mask_is_counted(inferrer):
    model = onnx_graph("() => (y) <float zero = {0}> { mask = Greater(window, zero) y = NonZero(mask) }")
    model.graph.initializer.append(helper.make_tensor("window", 1, [40], [0, 1, 1, 1] * 10))
    assert Inferred(inferrer, model)["y"] == "int64 1×30"


def test_each_call_of_a_function_has_a_size_of_its_own(inferrer):
    functions = '<domain: "local", opset_import: ["" : 18]> some (a) => (b) { b = Unique(a) }'
    text = "(float[9] x) => (y) { p = local.some(x) n = Neg(x) q = local.some(n) y = Concat<axis=0>(p, q) }"
    model = onnx_graph(text, functions=functions)
    assert Inferred(inferrer, model, dims={"p_b_count": 2})["y"] == "float32 (q_b_count+2)"


def test_the_turns_of_a_loop_can_be_pinned(inferrer):
    model = onnx_graph("""(float[4] x, bool go) => (y) {
        y = Loop("", go) <body = b (int64 i, bool c) => (d, w) {
        r = RandomUniform<shape=[1]>() d = Cast<to=9>(r) w = Neg(x) }> }""")
    assert Inferred(inferrer, model)["y"] == "float32 y_turns×4"
    pinned = Inferred(inferrer, model, dims={"y_turns": 5})
    assert pinned["y"] == "float32 5×4"
    assert [run.times for run in pinned.result.calls[pinned.model.main.nodes[0]]] == [5]


TENSORFLOW = (
    placeholder("x", 10, 4)
    + placeholder("keep", 10, dtype="bool")
    + node("pick/Where", "Where", "keep", T="type: DT_BOOL")
    + node("rows", "GatherNd", "x", "pick/Where", Tparams=FLOAT, Tindices="type: DT_INT64")
    + placeholder("scores", 10)
    + integers("most", [], [5])
    + node("nms", "NonMaxSuppression", "x", "scores", "most")
    + node("once", "Unique", "nms", T=INT)
)


def test_tensorflow_names_and_pins_its_counts(inferrer):
    inferred = Inferred(inferrer, TENSORFLOW)
    assert [size.name for size in inferred.result.data_sizes] == [
        "pick_Where_count",
        "nms_count",
        "once_count",
    ]
    assert inferred["pick/Where"] == "int64 pick_Where_count×1"
    pinned = Inferred(inferrer, TENSORFLOW, dims={"pick_Where_count": 3, "nms_count": 2})
    assert [pinned[name] for name in ("rows", "once", "once:1")] == [
        "float32 3×4",
        "int32 once_count",
        "int32 2",
    ]


def test_a_tensorflow_range_is_named_only_if_data_decides_it(inferrer):
    text = (
        placeholder("lengths", -1, dtype="int32")
        + integers("zero", [], [0])
        + integers("one", [], [1])
        + node("longest", "Max", "lengths", "zero", T=INT)
        + node("steps", "Range", "zero", "longest", "one")
        + node("batch", "Size", "lengths", T=INT)
        + node("rows", "Range", "zero", "batch", "one")
    )
    inferred = Inferred(inferrer, text)
    assert (inferred["steps"], inferred["rows"]) == ("int32 steps_len", "int32 ?")
    assert Inferred(inferrer, text, dims={"steps_len": 7})["steps"] == "int32 7"


def why(inferrer, source, name):
    model = read_text(source) if isinstance(source, str) else read_message(source)
    member = model.main.resolve(model.parse_ref(name)).producer
    details = describe(analyse(model, inferrer=inferrer), model.main, member, 12)
    rows = [row for section in details.sections if section.title == "Sizes" for row in section.rows]
    return [f"{row.label}: {row.value} {row.detail}" for row in rows]


@pytest.mark.parametrize(
    ("inputs", "body", "reason"),
    [
        ("float[N] x", "t = custom.Thing(x)", "?: t has an op that is not known, Thing"),
        ("float[] x", "t = Neg(x)", "?: x is an input without a shape; pin its shape"),
        (
            "float[2,?] x",
            "s = Shape(x) t = ConstantOfShape(s)",
            "?: x is an input that leaves a size open; pin its shape",
        ),
        ("float[?,2] x", "t = Neg(x)", "?: x is an input that leaves its batch size open; pin its shape"),
        ("float[?,2] x", "t = custom.Thing(x)", "?: t has an op that is not known, Thing"),
        ("float[2,3] x", "t = MatMul(x, x)", "?: t has an error"),
        ("float[9] x", "t = Unique(x)", "t_count: t finds it in the data; it can be pinned"),
        (
            "float[N] x",
            "k = Constant<value_floats=[2.6]>() t = Resize(x, , k)",
            "?: t gives a size that has no formula in the named ones; pin those",
        ),
    ],
)
def test_an_unknown_size_says_where_it_was_lost(inferrer, inputs, body, reason):
    assert why(inferrer, onnx_graph(f"({inputs}) => (y) {{ {body} u = Relu(t) y = Relu(u) }}"), "y") == [
        reason
    ]


def test_in_tensorflow_it_says_which_name_to_pin(inferrer):
    assert why(inferrer, TENSORFLOW, "rows") == [
        "?: pick/Where gives a size that depends on data; pin pick_Where_count"
    ]
    assert why(inferrer, TENSORFLOW, "x") == []


def test_the_search_goes_into_a_function_and_out_again(inferrer):
    head = '<domain: "local", opset_import: ["" : 18, "custom" : 1]>'
    functions = f"{head} odd (a) => (b) {{ b = custom.Thing(a) }} {head} plain (a) => (b) {{ b = Neg(a) }}"
    text = "(float[2] x) => (y) { t = local.odd(x) y = local.plain(t) }"
    assert why(inferrer, onnx_graph(text, functions=functions), "y") == [
        "?: b has an op that is not known, Thing"
    ]


def test_a_size_that_a_v1_loop_changes_is_lost_in_that_loop(inferrer):
    text = (
        placeholder("x", 2)
        + integers("axis", [], [0])
        + node("enter", "Enter", "x", T=FLOAT, frame_name='s: "f"')
        + node("merge", "Merge", "enter", "next", T=FLOAT, N="i: 2")
        + node("twice", "ConcatV2", "merge", "merge", "axis", T=FLOAT, N="i: 2")
        + node("next", "NextIteration", "twice", T=FLOAT)
        + node("y", "Exit", "merge", T=FLOAT)
    )
    assert why(inferrer, text, "y") == ["?: twice is in a loop whose turns change a size"]
