"""Graphs that TensorFlow itself builds, with its own shapes as the reference."""

import pytest

from tests.support.samples import sample
from tests.support.shapes import Inferred

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1


def trace(function, *shapes):
    return tf.function(function, autograph=False).get_concrete_function(*map(tf.TensorSpec, shapes))


def bare(graph):
    """Without the annotations, which would give the answers away."""
    definition = graph.as_graph_def()
    functions = definition.library.function
    for owner in (*definition.node, *functions, *(n for function in functions for n in function.node_def)):
        for name in {"_output_shapes", "_input_shapes"} & set(owner.attr):
            del owner.attr[name]
        if getattr(owner, "op", "").endswith(("If", "While", "Case")):
            owner.attr["output_shapes"].list.ClearField("shape")
    for function in functions:
        function.ClearField("arg_attr")
    return definition


def assert_knows_as_much(inferrer, graph):
    inferred = Inferred(inferrer, bare(graph))
    assert inferred.problems == []
    for node in inferred.model.main.nodes:
        for port, tensor in enumerate(graph.get_operation_by_name(node.name).outputs):
            ours = tf.TensorShape(inferred.result.types[node][port].shape)
            assert ours.is_subtype_of(tensor.shape), (tensor, ours)
    return inferred


def shape_arithmetic(x):
    size = tf.shape(x)
    return [
        tf.reshape(x, tf.concat([size[:1], [size[1] * size[2], 3]], 0)),
        tf.image.resize(x, size[1:3] * 2),
        tf.image.central_crop(x, 0.5),
        tf.nn.atrous_conv2d(x, tf.ones([3, 3, 3, 2]), 2, "SAME"),
        tf.sort(x),
        tf.eye(size[1], batch_shape=size[:1]),
    ]


def gradients(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        loss = tf.reduce_mean(tf.nn.max_pool2d(x + tf.ones([3]), 2, 2, "SAME") ** 2, axis=[1, 2])
    return tape.gradient(loss, x)


def control_flow(x):
    chosen = tf.cond(tf.reduce_sum(x) > 0, lambda: x[:, :2], lambda: x[:, 2:4])
    return tf.map_fn(tf.function(tf.tanh), chosen), tf.switch_case(tf.size(x), [lambda: x, lambda: -x])


@pytest.mark.parametrize("batch", [2, None])
@pytest.mark.parametrize("program", [shape_arithmetic, gradients, control_flow])
def test_knows_what_tensorflow_knew_while_tracing(inferrer, program, batch):
    assert_knows_as_much(inferrer, trace(program, [batch, 8, 8, 3]).graph)


def test_zeros_that_the_optimiser_wrote_without_contents_are_zeros(inferrer):
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    frozen = convert_variables_to_constants_v2(trace(shape_arithmetic, [None, 8, 8, 3])).graph
    tensors = [op.node_def.attr["value"].tensor for op in frozen.get_operations() if op.type == "Const"]
    assert any(t.dtype == tf.int32 and not t.int_val and not t.tensor_content for t in tensors)
    assert_knows_as_much(inferrer, frozen)


def test_a_resource_variable_keeps_its_shape_through_a_call(inferrer):
    with tf.Graph().as_default() as graph:
        weight = tf.Variable(tf.zeros([4, 6]), name="weight")
        layer = tf.function(lambda x: x @ weight, autograph=False)
        tf.identity(layer(v1.placeholder(tf.float32, [None, 4])), "y")
    inferred = assert_knows_as_much(inferrer, graph)
    assert (inferred["weight"], inferred["y"]) == ("resource of float32 4×6", "float32 ?×6")


@pytest.fixture(params=["v1", "functional"])
def graph(request):
    (v1.disable_control_flow_v2 if request.param == "v1" else v1.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        v1.enable_control_flow_v2()


def test_a_loop_forgets_only_what_it_changes(inferrer, graph):
    weight = v1.get_variable("weight", [4, 4], use_resource=False)
    start = v1.placeholder(tf.float32, [2, 4])
    read = tf.identity(weight)
    _, grown, kept = tf.while_loop(
        lambda i, a, b: i < 3,
        lambda i, a, b: (i + 1, tf.concat([a, a], 0), b @ read),
        (0, start, start),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape(None), tf.TensorShape(None)),
    )
    v1.assign(weight, tf.ones([4, 4]), name="set")
    inferred = assert_knows_as_much(inferrer, graph)
    assert (inferred[grown.name], inferred[kept.name]) == ("float32 ?×4", "float32 2×4")
    assert inferred["set"] == "float32 4×4"


def test_a_branch_that_a_pinned_rank_rules_out_is_no_fault(inferrer, graph):
    x = v1.placeholder(tf.float32, None, "x")
    y = tf.cond(tf.rank(x) > 2, lambda: tf.squeeze(x, [2]), lambda: x)
    for pin in ("5,3", "5,3,1"):
        inferred = Inferred(inferrer, bare(graph), {"x": pin})
        assert (inferred[y.name], inferred.problems) == ("float32 5×3", [])
    assert [code for _, code, _ in Inferred(inferrer, bare(graph), {"x": "5,3,2"}).summary] == [
        "shape-mismatch"
    ]


def test_a_call_must_pass_as_many_arguments_as_its_function_takes(inferrer):
    text = sample("functions.pbtxt").replace(
        "output_arg", 'input_arg { name: "z" type: DT_FLOAT } output_arg'
    )
    inferred = Inferred(inferrer, text)
    assert inferred.summary == [("error", "input-count", "call")]
    assert inferred.marked() == ("largest", "PartitionedCall passes 1 argument to 'largest', which takes 2")
