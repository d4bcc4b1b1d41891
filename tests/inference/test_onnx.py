import numpy as np
import onnx
import pytest

from graphdot.inference.pins import Pins
from graphdot.reading.read import read_path
from tests.support.downloads import minilm
from tests.support.shapes import Inferred, onnx_graph
from tests.support.versions import needs_pinned


@pytest.mark.parametrize(
    ("signature", "body", "described"),
    [
        ("(float[N,3,4] x) => (float[] y) <int64[2] s = {0,-1}>", "y = Reshape(x, s)", "float32 N×12"),
        ("(float[N,4] x) => (float[] y)", "y = Concat<axis=0>(x, x)", "float32 2*N×4"),
        ("(float[N,4] x) => (float[] y)", "y = Relu(t) t = Transpose(x)", "float32 4×N"),
        ("(float[N,4] x) => (int64[] y)", "y = NonZero(x)", "int64 2×y_count"),
        (
            "(float[?,3,4] x) => (float[] y) <int64[1] rest = {-1}>",
            "n = Shape<end=1>(x) s = Concat<axis=0>(n, rest) y = Reshape(x, s)",
            "float32 ?×12",
        ),
        (
            "(float[N] x) => (float[] y) <int64[1] a = {0}, int64[1] b = {5}>",
            "y = Slice(x, a, b)",
            "float32 min(5,N)",
        ),
        ("(float[4] x, int64[2147483647] s) => (float[] y)", "y = Reshape(x, s)", "float32"),
        ("(float[1,4,1] x, int64[1] axes) => (float[] y)", "y = Squeeze(x, axes)", "float32"),
        (
            "(float[5] x) => (float[] y) <float half = {0.5}>",
            "s = Shape(x) f = Cast<to=1>(s) h = Mul(f, half) c = Ceil(h) "
            "n = Cast<to=7>(c) y = ConstantOfShape(n)",
            "float32 3",
        ),
        (
            "(float[N,1] x, float[N,M] z) => (float[] y) <int64 open = {-1}, int64 one = {1}>",
            "s = Shape(z) e = Equal(s, open) w = Where(e, one, s) y = Expand(x, w)",
            "float32 N×M",
        ),
        ("(float[N] x) => (float[] y) <float[N,7] t>", "t = custom.Mine(x) y = Transpose(t)", "float32 7×N"),
        ("(float[2] x) => (seq(float[]) y)", "y = SequenceConstruct(x, x)", "sequence of float32 2"),
        ("(float[2] x) => (float[] y)", "o = Optional(x) y = OptionalGetElement(o)", "float32 2"),
        (
            "(map(int64, float) x) => (float[] y)",
            "y = ai.onnx.ml.DictVectorizer<int64_vocabulary=[1,2]>(x)",
            "float32 1×2",
        ),
        (
            "(bool c, float[N,4] x) => (float[] y)",
            """y = If(c) <then_branch = a () => (float[] p) { p = Relu(x) },
                          else_branch = b () => (float[] q) { q = Concat<axis=1>(x, x) }>""",
            "float32 N×y_dim1",
        ),
        (
            "(float[2,4] x) => (float[] y) <int64 n = {3}, bool go = {1}>",
            """y = Loop(n, go, x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) {
                   d = Identity(c) w = Concat<axis=0>(v, v) }>""",
            "float32 y_dim0×4",
        ),
        (
            "(float[2,4] x) => (float[] y) <int64 n = {3}, bool go = {1}>",
            """y = Loop(n, go) <body = b (int64 i, bool c) => (bool d, float[] w) {
                   d = Identity(c) w = Relu(x) }>""",
            "float32 3×2×4",
        ),
        (
            "(float[T,2,4] x) => (float[] y)",
            "y = Scan(x) <num_scan_inputs=1, body = b (float[] v) => (float[] w) { w = Transpose(v) }>",
            "float32 T×4×2",
        ),
    ],
)
def test_infers(inferrer, signature, body, described):
    inferred = Inferred(inferrer, onnx_graph(f"{signature} {{ {body} }}"))
    assert (inferred["y"], inferred.problems) == (described, [])


@pytest.mark.parametrize(
    ("inputs", "body", "code", "message"),
    [
        (
            "float[1,4] a, float[5,3] b",
            "t = MatMul(a, b)",
            "shape-mismatch",
            "MatMul cannot take 'a' (1×4) and 'b' (5×3): the inner dimensions differ",
        ),
        ("float[N,4] a, float[5] b", "t = Add(a, b)", "shape-mismatch", "(N×4) and 'b' (5): they cannot be"),
        ("float[1,4] a, float[5,3] b", "t = Gemm(a, b)", "shape-mismatch", "(1×4) and 'b' (5×3)"),
        ("float[1,4] a, float[4,3] b, float[2] c", "t = Gemm(a, b, c)", "shape-mismatch", "2"),
        ("float[1,4] a, float[5,3] b", "t = Concat<axis=0>(a, b)", "shape-mismatch", "sizes 4 and 3"),
        ("float[1,3,8,8] a, float[4,2,3,3] b", "t = Conv(a, b)", "shape-mismatch", "has 3 channels"),
        ("float[2,3] a", "s = Constant<value_ints=[4,2]>() t = Reshape(a, s)", "shape-mismatch", "2×3"),
        ("float[1,2,8,8] a, float[4,2,3,3] b", "t = Conv<strides=[1]>(a, b)", "bad-attr", "strides = [1]"),
        ("float[2,3] a", "t = Transpose<perm=[0,0]>(a)", "bad-attr", "perm = [0, 0]"),
        ("float[2,3] a", "t = Transpose<perm=[0,2,1]>(a)", "bad-attr", "perm = [0, 2, 1]"),
        ("float[2,3] a", "t = Cast<to=99>(a)", "bad-attr", "to = 99"),
        (
            "float[4] a, bool c",
            "t = If(c) <then_branch = p () => (r) { r = Neg(a) }, else_branch = q () => (s) { s = Not(c) }>",
            "type-mismatch",
            "then_branch gives float32 here, but else_branch gives bool",
        ),
        ("float[2,4] a, float[4,3] b, float[5,?] c", "t = Gemm(a, b, c)", "shape-mismatch", "the bias has 5"),
        ("float[4] a, int64[4] b", "t = Add(a, b)", "type-mismatch", "'a' is float32 and 'b' is int64"),
        ("float[4] a, float[1] b", "t = Reshape(a, b)", "type-mismatch", "takes int64 as its input 'shape'"),
    ],
)
def test_a_fault_gives_one_error(inferrer, inputs, body, code, message):
    text = f"({inputs}) => (float[] y) {{ {body} u = Relu(t) y = Add(u, a) }}"
    inferred = Inferred(inferrer, onnx_graph(text))
    assert inferred.summary == [("error", code, "t")]
    assert message in inferred.problems[0].message


@pytest.mark.parametrize(
    "body",
    [
        "y = MatMul(x)",
        "y = MatMul(x, nowhere)",
        "y = Concat(x, x)",
        'y = Transpose<perm="no">(x)',
        "y = MatMul(x, t) t = MatMul(y, x)",
        "t = Relu(x) t = Transpose(x) y = MatMul(x, t)",
        "y = Relu<novel=1>(x)",
        "a = Constant<value_ints=[0]>() b = Constant<value_ints=[2]>() r = Range(a, b, b) y = Relu(x)",
    ],
)
def test_no_alarm_for_structural_faults_or_what_runtimes_allow(inferrer, body):
    assert Inferred(inferrer, onnx_graph(f"(float[1,4] x) => (float[] y) {{ {body} }}")).problems == []


def test_stale_annotations_are_reported_where_they_start_and_not_believed(inferrer):
    inferred = Inferred(
        inferrer, onnx_graph("(float[1,4] x) => (float[8,4] y) <float[8,4] t> { t = Relu(x) y = Relu(t) }")
    )
    assert inferred.summary == [("warning", "stale-shape", "t")]
    assert inferred["y"] == "float32 1×4"


def test_an_output_of_another_dtype_than_declared_is_an_error(inferrer):
    inferred = Inferred(inferrer, onnx_graph("(float[4] x) => (int64[4] y) { y = Relu(x) }"))
    assert [problem.message for problem in inferred.problems] == [
        "'y' is declared as int64, but it is float32"
    ]


@pytest.mark.parametrize("opset", [7, 9, 11, 13, 15])
@pytest.mark.parametrize("body", ["Gemm(x, x, v)", "BatchNormalization(x, v, v, v, v)"])
def test_faults_that_older_shape_functions_let_pass(inferrer, opset, body):
    model = onnx_graph(f"(float[2,4] x, float[1] v) => (float[] y) {{ y = {body} }}", opset)
    assert Inferred(inferrer, model).summary == [("error", "shape-mismatch", "y")]


@needs_pinned("onnx", "has no opset in which Gemm takes it")
def test_gemm_of_a_higher_rank_is_no_fault(inferrer):
    text = "(float[2,3,5] a, float[7,5] b) => (float[] y) { y = Gemm<transB=1>(a, b) }"
    inferred = Inferred(inferrer, onnx_graph(text, onnx.defs.onnx_opset_version()))
    assert (inferred["y"], inferred.problems) == ("float32 2×3×7", [])


def test_invented_names_stay_out_of_messages(inferrer):
    text = "(float[2,4] a, float[4,3] b, float[5,?] c) => (float[] y) { y = Gemm(a, b, c) }"
    (problem,) = Inferred(inferrer, onnx_graph(text, onnx.defs.onnx_opset_version())).problems
    assert "5×?" in problem.message and "_" not in problem.message


def test_a_function_gets_each_calls_shapes_and_attributes(inferrer):
    function = """<domain: "local", opset_import: ["" : 18]>
        twice <axis: int = 1> (a) => (b) { b = Concat<axis: int = @axis>(a, a) }"""
    text = "(float[2,3,5] x) => (float[] y, float[] z) { y = local.twice<axis=0>(x) z = local.twice(x) }"
    inferred = Inferred(inferrer, onnx_graph(text, functions=function))
    assert [inferred[name] for name in ("y", "z", "local.twice|b")] == [
        "float32 4×3×5",
        "float32 2×6×5",
        "float32 ?×?×5",
    ]


@pytest.mark.parametrize("name", ["batch size", "_d0", "a.b", "größe", "batch-size"])
def test_a_dimension_of_any_name_is_kept_and_can_be_pinned(inferrer, name):
    model = onnx_graph("(float[N,3,4] x) => (float[] y) { y = Flatten(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    assert Inferred(inferrer, model)["x"].replace("(", "").replace(")", "") == f"float32 {name}×3×4"
    assert Inferred(inferrer, model, dims={name: 2})["y"] == "float32 2×12"


@pytest.mark.slow
def test_minilm_is_fully_known_and_agrees_with_onnxruntime(inferrer):
    import onnxruntime

    path = minilm()
    model, whole = read_path(path), onnx.load(path)
    names = [name for node in model.main.nodes for name in node.defines]
    del whole.graph.output[:]
    whole.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(whole.SerializeToString(), options)
    sizes = {"batch_size": 3, "sequence_length": 11}
    arrays = session.run(names, {member.name: np.ones((3, 11), np.int64) for member in model.main.inputs})
    actual = [(array.dtype.name, array.shape) for array in arrays]

    def types(pins):
        result = inferrer.infer(model, pins)
        assert not result.problems
        return [of_type for node in model.main.nodes for of_type in result.types[node]]

    def evaluated(shape):
        return tuple(eval(str(dim), {"Min": min}, sizes) for dim in shape)

    assert [(t.dtype, evaluated(t.shape)) for t in types(Pins())] == actual
    assert [(t.dtype, t.shape) for t in types(Pins.parse({"input_ids": "3,11"}, {}))] == actual


@pytest.mark.parametrize(
    ("opset", "call", "described"),
    [
        (18, "GroupNormalization<num_groups=2>(x, g, g)", "float32 N×4×2"),
        (13, "MeanVarianceNormalization<axes=[0]>(x)", "float32 N×4×2"),
        (5, "Add<broadcast=1>(x, g)", "float32 N×4×2"),
        (5, "Sum(x, x)", "float32 N×4×2"),
        (5, "Dropout(x)", "float32 N×4×2"),
        (3, "Concat<axis=1>(x, x)", "float32 N×8×2"),
    ],
)
def test_a_version_of_an_op_without_a_shape_function(inferrer, opset, call, described):
    model = onnx_graph(f"(float[N,4,2] x, float[2] g) => (y) {{ a = {call} y = Relu(a) }}", opset)
    inferred = Inferred(inferrer, model)
    assert (inferred["y"], inferred.problems) == (described, [])
