"""Loops are charged for the turns that their framework really makes, and nested calls stay cheap."""

import pytest
from onnx import helper

import graphdot
from tests.support.files import case
from tests.support.models import floats, onnx_model, run_onnx
from tests.support.shapes import onnx_graph

# Of a 2×4 by 4×4 product.
PRODUCT = 64
IDENTITY = ",".join("1000010000100001")


def test_a_loop_with_a_limit():
    costs = graphdot.costs(case("outer_weight.onnx"))
    assert (costs.ops["MatMul"].nodes, costs.ops["MatMul"].flops) == (3, 3 * PRODUCT)
    assert (costs.total.flops, costs.total.parameters, costs.notes) == (3 * (PRODUCT + 8) + 16, 16, [])


def onnx_loop(limit, start, step, comparison, bound, go=1):
    return onnx_graph(
        f"""(float[2,4] x) => (float[2,4] y, float[?,2,4] all)
        <float[4,4] w = {{{IDENTITY}}}, int64 m = {{{limit or 0}}},
        bool go = {{{go}}}, int64 k0 = {{{start}}}> {{
        y, k1, all = Loop({'""' if limit is None else "m"}, go, x, k0) <body = b (
            int64 i, bool c, float[2,4] s, int64 k) => (bool c2, float[2,4] s2, int64 k2, float[2,4] each) {{
            step = Constant<value_int = {step}>()
            bound = Constant<value_int = {bound}>()
            k2 = Add(k, step)
            c2 = {comparison}
            s2 = MatMul(s, w)
            each = Identity(s2)
        }}> }}"""
    )


@pytest.mark.parametrize(
    "loop",
    [
        (None, 0, 1, "Less(k2, bound)", 5),
        (None, 0, 3, "LessOrEqual(k2, bound)", 9),
        (None, 10, -4, "Greater(k, bound)", 1),
        (None, 7, 1, "GreaterOrEqual(bound, k2)", 2),
        (None, 0, 1, "Less(i, bound)", 4),
        (3, 0, 1, "Less(k2, bound)", 100),
        (4, 0, -1, "Less(k2, bound)", 1),
        (4, 0, 1, "Less(k2, bound)", 9, 0),
    ],
)
def test_an_onnx_loop_that_counts(loop):
    model = onnx_loop(*loop)
    turns = len(run_onnx(model, {"x": floats(2, 4)})[1])
    costs = graphdot.costs(model)
    assert not costs.total.is_partial
    assert (costs.ops["MatMul"].flops if "MatMul" in costs.ops else 0) == turns * PRODUCT


@pytest.mark.parametrize("comparison", ["Equal(k2, bound)", "Greater(k2, bound)"])
def test_an_onnx_loop_of_unknown_or_endless_turns_is_listed(comparison):
    assert graphdot.costs(onnx_loop(None, 0, 1, comparison, 0)).total.uncounted == {"Loop": 1}


@pytest.mark.parametrize(("length", "turns"), [("7", 7), ("n", 1)])
def test_a_scan(length, turns):
    model = onnx_graph(
        f"""(float[{length},2,4] xs) => (float[?,2,4] ys) <float[4,4] w = {{{IDENTITY}}}> {{
        ys = Scan(xs) <num_scan_inputs = 1,
            body = b (float[2,4] x) => (float[2,4] y) {{ y = MatMul(x, w) }}> }}"""
    )
    total = graphdot.costs(model).total
    assert (total.flops, total.batch_assumed) == (turns * PRODUCT, length == "n")


def tensorflow_loop(start, go_on, advance, **options):
    import tensorflow as tf

    def program(x):
        def body(i, turns, a):
            return advance(i), turns + 1, a @ floats(4, 4)

        return tf.while_loop(lambda i, turns, a: go_on(i, a), body, (start, 0, x), **options)[1:]

    return tf.function(program, autograph=False).get_concrete_function(tf.TensorSpec([2, 4]))


@pytest.mark.parametrize(
    ("start", "go_on", "advance", "options"),
    [
        (0, lambda i, a: i < 5, lambda i: i + 1, {}),
        (2, lambda i, a: i <= 11, lambda i: 3 + i, {}),
        (9, lambda i, a: i > 0, lambda i: i - 2, {}),
        (0, lambda i, a: i + 1 < 4, lambda i: i + 1, {}),
        (0, lambda i, a: i < 50, lambda i: i + 1, {"maximum_iterations": 6}),
        (0, lambda i, a: True, lambda i: i, {"maximum_iterations": 2}),
        (5, lambda i, a: i < 5, lambda i: i + 1, {}),
    ],
)
def test_a_tensorflow_loop_that_counts(start, go_on, advance, options):
    function = tensorflow_loop(start, go_on, advance, **options)
    costs = graphdot.costs(function)
    assert not costs.total.is_partial
    assert (costs.ops["MatMul"].flops if "MatMul" in costs.ops else 0) == function(floats(2, 4))[0] * PRODUCT


@pytest.mark.parametrize(
    ("go_on", "advance"),
    [
        (lambda i, a: i < 100, lambda i: i * 2),
        (lambda i, a: i < 100, lambda i: i + i),
        (lambda i, a: (i < 9) & (a[0, 0] < 1), lambda i: i + 1),
    ],
)
def test_a_tensorflow_loop_without_a_plain_counter_is_listed(go_on, advance):
    assert graphdot.costs(tensorflow_loop(1, go_on, advance)).total.uncounted == {"StatelessWhile": 1}


@pytest.mark.parametrize(("layer", "gates"), [("LSTM", 4), ("GRU", 3)])
def test_a_keras_recurrent_layer(layer, gates):
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    model = keras.Sequential([keras.Input((5, 4)), getattr(keras.layers, layer)(8), keras.layers.Dense(3)])
    function = tf.function(lambda x: model(x)).get_concrete_function(tf.TensorSpec([None, 5, 4]))
    costs = graphdot.costs(convert_variables_to_constants_v2(function, lower_control_flow=False))
    assert costs.ops["MatMul"].flops == 5 * 2 * (4 + 8) * gates * 8 + 2 * 8 * 3
    assert (costs.total.parameters, costs.total.is_partial) == (model.count_params(), False)


def test_a_weight_that_a_while_hands_on_is_a_weight_in_its_body():
    import tensorflow as tf

    def program(x):
        weight = tf.constant(floats(4, 4))
        return tf.while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, a @ weight), (0, x))

    model = graphdot.load(tf.function(program, autograph=False).get_concrete_function(tf.TensorSpec([2, 4])))
    costs = graphdot.costs(model)
    ((body, product),) = [(g, n) for g in model.graphs for n in g.nodes if n.op == "MatMul"]
    assert costs.node(product, body).parameters == costs.total.parameters == 16


def test_onnx_functions_that_each_call_the_last_twice():
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    functions = [
        helper.make_function("local", "f0", "aw", "c", [helper.make_node("MatMul", "aw", "c")], opsets)
    ]
    for n in range(1, 41):
        calls = [helper.make_node(f"f{n - 1}", [x, "w"], [y], domain="local") for x, y in ("ab", "bc")]
        functions.append(helper.make_function("local", f"f{n}", "aw", "c", calls, opsets))
    call = helper.make_node("f40", ["x", "w"], ["y"], domain="local")
    model = graphdot.load(onnx_model([call], {"x": [None, 4]}, {"y": None}, {"w": floats(4, 4)}, functions))
    costs = graphdot.costs(model)
    assert (costs.total.flops, costs.total.parameters) == (32 * 2**40, 16)
    assert costs.node(0, model.graph("f0")).flops == 32


def nested_graphdef(depth, source):
    """`source` is the op of the input, with its attributes."""
    signature = 'input_arg { name: "a" type: DT_INT32 } output_arg { name: "c" type: DT_INT32 }'
    typed = 'attr { key: "T" value { type: DT_INT32 } }'
    functions = [
        f"""function {{ signature {{ name: "f0" {signature} }} ret {{ key: "c" value: "s:z:0" }}
        node_def {{ name: "s" op: "AddV2" input: "a" input: "one:output:0" {typed} }}
        node_def {{ name: "one" op: "Const" attr {{ key: "dtype" value {{ type: DT_INT32 }} }}
          attr {{ key: "value" value {{ tensor {{ dtype: DT_INT32 int_val: 1 }} }} }} }} }}"""
    ]
    functions += [
        f"""function {{ signature {{ name: "f{n}" {signature} }} ret {{ key: "c" value: "second:c:0" }}
        node_def {{ name: "first" op: "f{n - 1}" input: "a" }}
        node_def {{ name: "second" op: "f{n - 1}" input: "first:c:0" }} }}"""
        for n in range(1, depth + 1)
    ]
    return f"""node {{ name: "x" {source} attr {{ key: "dtype" value {{ type: DT_INT32 }} }} }}
        node {{ name: "y" op: "f{depth}" input: "x" }} library {{ {" ".join(functions)} }}
        versions {{ producer: 1994 }}"""


@pytest.mark.parametrize(
    "source",
    [
        'op: "Placeholder" attr { key: "shape" value { shape { dim { size: 3 } } } }',
        # Each call is then given another value.
        """op: "Const" attr { key: "value" value {
        tensor { dtype: DT_INT32 tensor_shape { dim { size: 3 } } int_val: 0 } } }""",
    ],
)
def test_tensorflow_functions_that_each_call_the_last_twice(source, tmp_path):
    (tmp_path / "m.pbtxt").write_text(nested_graphdef(40, source))
    assert graphdot.costs(tmp_path / "m.pbtxt").total.flops == 3 * 2**40
