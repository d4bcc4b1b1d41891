import re

import pytest

from graphdot import NodeNotFound
from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.view.locate import path_to
from tests.support.files import corpus
from tests.support.pictures import Parsed, checked, example, onnx_text

CALLER = """
    g (float[1, 2] x) => (float[1, 2] y) <float[2, 2] w = {1, 2, 3, 4}> {
        before = Relu(x)
        called = local.Dense(before, w)
        y = Tanh(called)
    }
    <domain: "local", opset_import: ["" : 18]>
    Dense (data, weight) => (result) {
        product = MatMul(data, weight)
        result = Sigmoid(product)
    }"""


def test_a_call_opens_in_place_and_its_weight_folds_inside():
    picture = Parsed(Analysis(onnx_text(CALLER)))
    assert picture.inside("called") == {"product", "result"}
    assert {("before", "product"), ("result", "y")} <= set(picture.edges())
    assert "B 2×2" in picture.lines("product")


def test_an_open_call_shows_its_own_value_for_a_functions_attribute():
    text = """g (float[2, 3] x) => (z) { y = local.Normal <along = 0> (x)  z = local.Normal (y) }
        <domain: "local", opset_import: ["" : 18]>
        Normal <along: int = 1> (a) => (b) { b = Softmax <axis: int = @along> (a) }"""
    analysis = Analysis(onnx_text(text))
    values = re.findall(r">axis  </font></td><td[^>]*><font[^>]*>([^<]*)", Parsed(analysis).drawing.dot)
    assert values == ["0", "1"]
    assert "axis @along" in Parsed(analysis, graph="Normal").lines("b", "op")


def test_a_closed_call_can_be_drilled_into():
    analysis = Analysis(onnx_text(CALLER))
    call = Parsed(analysis, collapse="all").box("called")
    assert (call["kind"], call["open"]) == ("op", False)
    inside = Parsed(analysis, graph=call["graphs"][0])
    assert [crumb["label"] for crumb in inside.index["breadcrumbs"]] == ["main", "Dense"]
    assert inside.labels("input") == ["data"]
    with pytest.raises(NodeNotFound, match=r"'absent'.*Dense"):
        Parsed(analysis, graph="absent")


def test_the_path_to_a_node_in_a_function_leads_through_its_call():
    analysis = Analysis(onnx_text(CALLER))
    main, function = analysis.model.graphs
    keys = [main.keys[main.node("called")], function.keys[function.node("product")]]
    assert path_to(analysis, RenderOptions(), function, function.node("product")) == keys
    assert path_to(analysis, RenderOptions(graph=function.id), function, function.node("product")) == keys[1:]


def test_a_recursive_function_opens_once():
    picture = Parsed(Analysis(onnx_text(CALLER.replace("Sigmoid(product)", "local.Dense(product, weight)"))))
    assert picture.box("result")["open"] is None
    assert picture.box("result")["graphs"] == picture.box("called")["graphs"]


def test_a_body_is_wired_by_its_owners_rule():
    edges = set(Parsed(example("recurrent.onnx")).edges())
    assert {("initial", "state"), ("next_state", "normalize"), ("activate", "halve")} <= edges
    assert ("still_running", "normalize") not in edges


def test_a_captured_value_leads_to_a_closed_owner_and_is_a_stub_inside():
    analysis = example("recurrent.onnx")
    body = Parsed(analysis, graph="recur.body", collapse="all")
    assert ("activate", "damp") in body.edges()
    branch = Parsed(analysis, graph="recur.body/damp.then_branch")
    assert branch.box("activated", "stub")["key"] == body.box("activate")["key"]
    assert "B 0.5" in branch.lines("halve")
    assert len(branch.index["breadcrumbs"]) == 3


def test_a_saved_model_opens_on_its_signature():
    analysis = checked(corpus("tf-saved/half_plus_two_tf2"))
    picture = Parsed(analysis)
    assert picture.labels("input") == ["serving_default_x"]
    assert picture.box("not used by serving_default")["open"] is False
    assert ">Mul<" in picture.drawing.dot

    signatures = {
        graph["label"]: graph["id"] for graph in picture.index["graphs"] if graph["kind"] == "signature"
    }
    other = Parsed(analysis, graph=signatures["regress_x2_to_y3"])
    assert other.labels("input") == ["regress_x2_to_y3_inputs"]
    assert other.index["graph"] == signatures["regress_x2_to_y3"]


@pytest.mark.parametrize(("carried", "is_open"), [(2, True), (14, False)])
def test_a_large_model_keeps_a_wide_loop_closed(carried, is_open):
    def listed(stem):
        return ", ".join(f"{stem}{n}" for n in range(carried))

    chain = "\n".join(f'["step{n // 25}/r{n % 25}"] t{n + 1} = Relu(t{n})' for n in range(250))
    steps = "\n".join(f"b{n} = MatMul(a{n}, a{n})" for n in range(carried))
    body = f"body (i, go, {listed('a')}) => (go, {listed('b')}) {{ {steps} }}"
    loop = f"[loop] {listed('y')} = Loop <body = {body}> (n, , {', '.join(['t250'] * carried)})"
    picture = Parsed(Analysis(onnx_text(f"g (float t0, int64 n) => (y0) {{ {chain}\n{loop} }}")))
    assert {box["open"] for box in picture.boxes.values() if box["key"] == "|node|y0"} == {is_open}


@pytest.mark.parametrize(
    "reader",
    [
        """y = If(c) <
            then_branch = a () => (float[2] p) { s = Shape(cast)  p = Reshape(x, s) },
            else_branch = b () => (float[2] q) { q = Neg(x) }>
        }""",
        """y = local.Like(x, cast) }
        <domain: "local", opset_import: ["" : 18]>
        Like (data, other) => (result) {
            s = Shape(other)  shaped = Reshape(data, s)  result = Neg(shaped)
        }""",
    ],
    ids=["branch", "call"],
)
def test_an_op_that_only_folded_nodes_inside_read_is_no_dead_end(reader):
    model = onnx_text(
        f"""g (bool c, float[2] x, int32[2] n) => (float[2] y) {{
        [cast] cast = Cast<to = 1>(n)
        [owner] {reader}"""
    )
    picture = Parsed(Analysis(model))
    cast, owner = picture.box("cast"), picture.box("owner")
    assert owner["open"]
    assert [edge["to"] for edge in picture.index["edges"] if edge["from"] == cast["id"]] == [owner["id"]]
