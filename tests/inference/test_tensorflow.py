"""Graphs written as text, which show exactly what is reported and where."""

import pytest

from tests.support.files import case
from tests.support.shapes import FLOAT, INT, Inferred, dims, integers, node, placeholder, stated

X = placeholder("x", 1, 4)
MISMATCH = placeholder("w", 5, 3) + node("bad", "MatMul", "x", "w", T=FLOAT)


def test_a_mismatch_names_both_shapes_and_costs_only_what_follows(inferrer):
    inferred = Inferred(inferrer, case("shape_mismatch.pbtxt").read_text())
    text, message = inferred.marked()
    assert (text, inferred.problems[0].code) == ("product", "shape-mismatch")
    assert "1×4" in message and "5×3" in message and message.endswith("sizes 4 and 5 must be equal")
    assert (inferred["after"], inferred["aside"]) == ("float32", "float32 1×4")


def test_a_wrong_dtype_is_marked_on_the_input_once(inferrer):
    users = node("a", "Add", "x", "n", T=FLOAT) + node("b", "Relu", "n", T=FLOAT)
    inferred = Inferred(inferrer, X + placeholder("n", 4, dtype="int32") + users)
    message = "'n' is int32, but Add takes float32 as its input 'y', by its attribute 'T'"
    assert inferred.marked() == ("n", message)


def test_a_wrong_type_attribute_does_not_spread(inferrer):
    text = X + node("a", "Relu", "x", T=INT) + node("b", "Relu", "a", T=FLOAT)
    assert Inferred(inferrer, text).summary == [("error", "type-mismatch", "a")]


def test_assigning_to_a_constant_is_a_type_mismatch(inferrer):
    inferred = Inferred(inferrer, X + node("set", "Assign", "x", "x", T=FLOAT))
    assert "takes a variable as its input 'ref'" in inferred.marked()[1]


def test_a_wrong_number_of_strides_is_marked_on_the_attribute(inferrer):
    conv = node("c", "Conv2D", "x", "k", T=FLOAT, strides="list { i: 1 i: 1 }", padding='s: "SAME"')
    inferred = Inferred(inferrer, placeholder("x", 1, 8, 8, 3) + placeholder("k", 3, 3, 3, 4) + conv)
    assert inferred.summary == [("error", "bad-attr", "c")]
    assert inferred.marked()[0] == "list { i: 1 i: 1 }"


def test_stale_annotations_are_reported_where_they_start_and_not_believed(inferrer):
    chain = "".join(node(b, "Relu", a, T=FLOAT, _output_shapes=stated(8, 4)) for a, b in ("xa", "ab"))
    inferred = Inferred(inferrer, X + chain)
    assert inferred.summary == [("warning", "stale-shape", "a")]
    assert inferred.marked()[1] == "_output_shapes gives 'a' the shape 8×4, but it is 1×4"
    assert inferred["b"] == "float32 1×4"


def test_an_annotation_leads_past_an_unknown_op(inferrer):
    text = X + node("_mine", "Mine", "x", _output_shapes=stated(2, 9)) + node("t", "Relu", "_mine", T=FLOAT)
    inferred = Inferred(inferrer, text)
    assert (inferred["t"], inferred.problems) == ("float32 2×9", [])
    assert inferred.result.known_ops == {"Placeholder", "Relu"}


@pytest.mark.parametrize(
    "faulty",
    [
        node("a", "MatMul", "x", "nowhere", T=FLOAT),
        node("a", "MatMul", "x", "x:3", T=FLOAT),
        node("a", "MatMul", "x", T=FLOAT),
        node("a", "MatMul", "x", "x"),
        node("a", "MatMul", "x", "x", T='s: "float"'),
        node("a", "MatMul", "x", "x", T=FLOAT, transpose_a="i: 1"),
        node("a", "MatMul", "x", "b", T=FLOAT) + node("b", "MatMul", "a", "x", T=FLOAT),
        node("a", "Relu", "x", T=FLOAT)
        + node("a", "Tanh", "x", T=FLOAT)
        + node("b", "MatMul", "a", "x", T=FLOAT),
        node("a", "Unpack", "x", T=FLOAT, num="i: 2000000000"),
        node("a", "", "x"),
    ],
)
def test_structural_faults_are_left_to_the_structural_checks(inferrer, faulty):
    inferred = Inferred(inferrer, X + faulty + node("aside", "Relu", "x", T=FLOAT))
    assert (inferred.problems, inferred["aside"]) == ([], "float32 1×4")


def test_a_stripped_constant_is_not_read_as_zeros(inferrer):
    text = X + integers("to", [2], []) + node("r", "Reshape", "x", "to", T=FLOAT)
    inferred = Inferred(inferrer, text)
    assert (inferred["r"], inferred.problems) == ("float32 ?×?", [])


def test_an_empty_shape_was_unknown_to_old_producers(inferrer):
    text = placeholder("x") + node("m", "MatMul", "x", "x", T=FLOAT)
    assert Inferred(inferrer, text + "versions { producer: 21 }").problems == []
    assert Inferred(inferrer, text + "versions { producer: 22 }").summary == [
        ("error", "shape-mismatch", "m")
    ]


def test_a_negative_producer_version_is_read_as_the_oldest(inferrer):
    assert (
        Inferred(inferrer, X + node("a", "Relu", "x", T=FLOAT) + "versions { producer: -1 }")["a"]
        == "float32 1×4"
    )


def test_nothing_is_read_or_allocated_for_the_model(inferrer, tmp_path):
    (tmp_path / "size").write_text("4")
    location = (tmp_path / "size").as_posix()
    path = f'tensor {{ dtype: DT_STRING tensor_shape {{}} string_val: "{location}" }}'
    huge = f"tensor {{ dtype: DT_INT32 tensor_shape {{ {dims(10**6, 10**6)} }} int_val: 1 }}"
    text = (
        node("path", "Const", dtype="type: DT_STRING", value=path)
        + node("read", "ReadFile", "path")
        + node("size", "StringToNumber", "read", out_type=INT)
        + node("sizes", "Pack", "size", T=INT, N="i: 1")
        + node("filled", "Fill", "sizes", "size", T=INT)
        + node("huge", "Const", dtype=INT, value=huge)
        + integers("axes", [2], [0, 1])
        + node("sum", "Sum", "huge", "axes", T=INT)
        + node("range", "Range", "sum", "sum", "sum")
    )
    inferred = Inferred(inferrer, text)
    assert [inferred[name] for name in ("filled", "huge", "range")] == [
        "int32 ?",
        "int32 1000000×1000000",
        "int32 ?",
    ]


def function(name, body, result, signature='input_arg { name: "x" type: DT_FLOAT }', dtype="type: DT_FLOAT"):
    head = f'signature {{ name: "{name}" {signature} output_arg {{ name: "y" {dtype} }} }}'
    nodes = body.replace("node {", "node_def {")
    return f'function {{ {head}\n{nodes} ret {{ key: "y" value: "{result}" }} }}\n'


def library(*functions):
    return f"library {{ {''.join(functions)} }}"


def test_a_function_shows_what_holds_for_all_calls_and_each_call_its_own(inferrer):
    body = function("f", node("r", "Relu", "x", T=FLOAT), "r:activations:0")
    text = X + placeholder("z", 7, 4) + node("a", "f", "x") + node("b", "f", "z") + library(body)
    inferred = Inferred(inferrer, text)
    assert [inferred[name] for name in ("a", "b", "f|r")] == ["float32 1×4", "float32 7×4", "float32 ?×4"]


def test_a_generic_function_takes_its_types_from_the_call(inferrer):
    signature = 'input_arg { name: "x" type_attr: "T" } attr { name: "T" type: "type" }'
    body = function("f", node("n", "Neg", "x", T='placeholder: "T"'), "n:y:0", signature, 'type_attr: "T"')
    inferred = Inferred(
        inferrer, placeholder("x", 3, dtype="int32") + node("a", "f", "x", T=INT) + library(body)
    )
    assert (inferred["a"], inferred["f|n"]) == ("int32 3", "int32 3")


def test_recursion_ends(inferrer):
    inferred = Inferred(
        inferrer, X + node("a", "f", "x") + library(function("f", node("r", "f", "x"), "r:y:0"))
    )
    assert (inferred["a"], inferred["f|x"]) == ("float32", "float32 1×4")


def test_a_fault_in_a_function_is_reported_there_once(inferrer):
    text = X + node("a", "f", "x") + node("b", "f", "x") + library(function("f", MISMATCH, "bad:product:0"))
    assert Inferred(inferrer, text).summary == [("error", "shape-mismatch", "bad")]


@pytest.mark.parametrize(
    ("condition", "severities"),
    [
        (integers("p", [], [1]), ["error"]),
        (integers("p", [], [0]), []),
        (placeholder("p", dtype="int32"), ["warning"]),
    ],
)
def test_a_fault_in_a_branch_is_as_certain_as_the_branch(inferrer, condition, severities):
    types = "list { type: DT_FLOAT }"
    branches = {"then_branch": 'func { name: "f" }', "else_branch": 'func { name: "g" }'}
    choice = node("if", "If", "p", "x", Tcond=INT, Tin=types, Tout=types, **branches)
    functions = library(function("f", MISMATCH, "bad:product:0"), function("g", "", "x"))
    problems = Inferred(inferrer, X + condition + choice + functions).problems
    assert [problem.severity for problem in problems] == severities
