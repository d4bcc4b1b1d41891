import onnx
import pytest
from onnx import helper

import graphdot
from graphdot.analysis.analyse import analyse
from graphdot.dialects.onnx import runtime_ops, standard_ops
from graphdot.reading.read import read_text
from tests.support.files import case
from tests.support.models import onnx_model
from tests.support.pictures import Parsed, graphdef, onnx_text
from tests.support.versions import needs_pinned


def fills(model):
    picture = Parsed(analyse(model, infer=False))
    return {label: picture.attributes(label, "op")["fillcolor"] for label in picture.labels("op")}


def test_an_op_of_another_domain_is_not_the_standard_one():
    path = case("foreign_relu.onnx")
    for model in (graphdot.load(path), read_text(str(onnx.load(path)))):
        assert model.main.nodes[0].info.category == "other"
        total = graphdot.costs(model).total
        assert (total.flops, total.uncounted) == (None, {"my.Relu": 1})


def test_both_ops_of_one_name_are_drawn_and_counted_apart():
    model = onnx_text(
        """g (float[4] x) => (float[4] d) {
        a = Relu(x) b = local.Relu(a) c = local.Odd(b) d = ai.onnx.Relu(c) }"""
    )
    colors = fills(model)
    assert colors["a"] == colors["d"] != colors["b"] == colors["c"]
    costs = graphdot.costs(model)
    assert (costs.ops["Relu"].flops, costs.total.uncounted) == (8, {"local.Relu": 1, "Odd": 1})


@pytest.mark.parametrize("name", ["Identity", "Constant", "Relu", "If"])
def test_a_function_named_like_a_standard_op_costs_what_its_body_does(name):
    body = [helper.make_node("MatMul", ["a", "a"], ["b"])]
    function = helper.make_function("local", name, ["a"], ["b"], body, [helper.make_opsetid("", 18)])
    call = helper.make_node(name, ["x"], ["y"], domain="local")
    total = graphdot.costs(onnx_model([call], {"x": [3, 3]}, {"y": None}, functions=[function])).total
    assert (total.flops, total.parameters, total.activation_bytes) == (54, 0, 36)


@pytest.mark.parametrize("op", ["Max", "Min", "Sum", "Mean"])
def test_a_name_that_both_dialects_have_means_each_ones_own(op):
    in_onnx = fills(onnx_text(f"g (float[4] x) => (float[4] b) {{ a = Add(x, x) b = {op}(a, x) }}"))
    assert in_onnx["a"] == in_onnx["b"]
    in_tensorflow = fills(graphdef(f"x Placeholder\na MaxPool x\nb {op} a x\nc Add b b\nd Relu c"))
    assert in_tensorflow["a"] == in_tensorflow["b"] != in_tensorflow["c"]


def test_a_dialect_does_not_know_the_others_ops():
    assert onnx_text("g (float x) => (float y) { y = Conv2D(x) }").main.nodes[0].info.cost is None
    assert graphdef("y Gemm").main.nodes[0].info.cost is None


def test_a_tensorflow_function_is_no_gradient_for_its_name():
    nodes = graphdef("a ReluGrad\nb MyGrad\nc ResourceApplyAdam\nd ApplyStyle").main.nodes
    assert [node.info.is_training for node in nodes] == [True, False, True, False]


@needs_pinned("onnx", "lacks the newest ops")
def test_the_onnx_tables_list_only_ops_that_exist():
    from onnxruntime.capi._pybind_state import get_all_operator_schema

    real = {(op.domain, op.name) for op in [*onnx.defs.get_all_schemas(), *get_all_operator_schema()]}
    tables = {"": [*standard_ops.ROWS, *runtime_ops.IN_DEFAULT_DOMAIN], **runtime_ops.BY_DOMAIN}
    listed = {(domain, op) for domain, rows in tables.items() for ops, _ in rows for op in ops.split()}
    assert not listed - real
