"""What subgraphs and functions are handed."""

import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

from graphdot.reading.read import read_message
from tests.support.files import case
from tests.support.runtime import session
from tests.support.shapes import Inferred, onnx_graph

# Each hands `v` a float32 of 4.
CALLERS = [
    "y = Scan(rows) <num_scan_inputs=1, body = b (DECLARED v) => (w) { w = Neg(v) }>",
    "y = Scan(x, rows) <num_scan_inputs=1, body = b (DECLARED v, u) => (w) { w = Neg(v) }>",
    "y = Loop(n, go, x) <body = b (int64 i, bool c, DECLARED v) => (d, w) { d = Identity(c) w = Neg(v) }>",
    "q = SequenceConstruct(x) y = SequenceMap(q) <body = b (DECLARED v) => (float[] w) { w = Neg(v) }>",
    "q = SequenceConstruct(x) y = SequenceMap(q, x) <body = b (u, DECLARED v) => (float[] w) { w = Neg(v) }>",
]
DECLARED = ["float[4]", "float[K]", "float[]", "float", "float[5]", "float[4,1]", "int64[4]", "seq(float[4])"]
LOOP = "y = Loop(n, GO, x) <body = b (LEADING, v) => (d, w) { d = Identity(go) w = Neg(v) }>"
LEADING = ["int32 i, bool c", "int64[1] i, bool c", "int64 i, bool[1] c", "int64 i, float c"]


@pytest.mark.parametrize(
    "body",
    [
        *(caller.replace("DECLARED", declared) for caller in CALLERS for declared in DECLARED),
        *(LOOP.replace("GO", go).replace("LEADING", leading) for go in ("go", '""') for leading in LEADING),
    ],
)
def test_a_body_is_faulted_just_where_the_runtime_refuses_it(inferrer, body):
    model = onnx_graph(
        f"(float[4] x, float[6,4] rows) => (y) <int64 n = {{3}}, bool go = {{1}}> {{ {body} }}"
    )
    try:
        session(model)
        refused = []
    except Fail:
        refused = ["y"]
    summary = Inferred(inferrer, model).summary
    assert [label for severity, _, label in summary if severity == "error"] == refused


def test_the_case_of_a_scalar_that_is_handed_a_vector(inferrer):
    inferred = Inferred(inferrer, onnx.load(case("scan_rank.onnx")))
    assert [(p.severity, p.member.op, p.message) for p in inferred.problems] == [
        ("error", "Scan", "Scan hands its body float32 1 for 'x', which is declared as float32 scalar")
    ]


def test_a_pinned_size_is_not_held_against_a_body(inferrer):
    body = CALLERS[0].replace("DECLARED", "float[4]")
    assert (
        Inferred(inferrer, onnx_graph(f"(float[6,N] rows) => (y) {{ {body} }}"), dims={"N": 2}).problems == []
    )


def nested(innermost, levels):
    """Each function calls the one before it twice."""
    head = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    functions = [f"{head} f0 (a) => (b) {{ {innermost} }}"]
    functions += [
        f"{head} f{n} (a) => (b) {{ t = local.f{n - 1}(a) b = local.f{n - 1}(t) }}"
        for n in range(1, levels + 1)
    ]
    return onnx_graph(f"(float[N,3] x) => (y) {{ y = local.f{levels}(x) }}", functions=" ".join(functions))


@pytest.mark.parametrize(
    ("innermost", "described"),
    [
        ("b = Relu(a)", "float32 N×3"),
        ("b = Transpose(a)", "float32 N×3"),
        ("b = Unique<axis=0>(a)", "float32 ?×3"),
        ("u = Unique<axis=0>(a) b = Concat<axis=0>(u, u)", "float32 ?×3"),
    ],
)
def test_nested_calls_take_linear_work(inferrer, innermost, described):
    # Past the limit on work there would be a note, which `Inferred` does not allow.
    assert Inferred(inferrer, nested(innermost, 40))["y"] == described


def test_calls_that_all_differ_are_given_up_with_a_note(inferrer):
    model = read_message(nested("p = Constant<value_ints=[0,0,0,1]>() b = Pad(a, p)", 40))
    result = inferrer.infer(model)
    assert result.notes == ["A function is called in 4,096 ways, and further calls get no shapes."]
    assert result.types[model.main.nodes[0]][0].describe() == "float32"


def test_unknown_sizes_of_two_calls_are_not_taken_for_equal(inferrer):
    functions = """<domain: "local", opset_import: ["" : 18]> some (a) => (b) { b = Unique(a) }
        <domain: "local", opset_import: ["" : 18]> same (a) => (b) { b = Relu(a) }"""
    text = """(float[9] x, float[9] z) => (y) {
        p = local.some(x) q = local.some(z) r = local.same(p) sp = Shape(p) sq = Shape(q) sr = Shape(r)
        unlike = Sub(sp, sq) y = ConstantOfShape(unlike) like = Sub(sp, sr) w = ConstantOfShape(like) }"""
    inferred = Inferred(inferrer, onnx_graph(text, functions=functions))
    assert (inferred["y"], inferred["w"]) == ("float32 (p_b_count-q_b_count)", "float32 0")


def nested_loops(levels, innermost):
    """Each doubles the rows of its state."""
    body = innermost
    for n in range(levels):
        start = "x" if n == levels - 1 else f"s{n + 1}"
        body = f"""q{n + 1} = Loop(turns, "", {start}) <body = b (int64 i{n}, bool c{n}, s{n}) => (d{n}, r{n})
            {{ d{n} = Identity(c{n}) {body} r{n} = Concat<axis=0>(q{n}, q{n}) }}>"""
    return onnx_graph(f"(float[2,4] x, int64 turns) => (y) {{ {body} y = Neg(q{levels}) }}")


def test_nested_loops_take_quadratic_work(inferrer):
    assert Inferred(inferrer, nested_loops(24, "q0 = Relu(s0)"))["y"] == "float32 q24_dim0×4"


def test_loops_whose_turns_all_differ_are_given_up_with_a_note(inferrer):
    every_state = ", ".join(f"s{n}" for n in range(12))
    model = read_message(nested_loops(12, f"q0 = Concat<axis=0>({every_state})"))
    result = inferrer.infer(model)
    assert result.notes == ["A loop is entered in 128 ways, and further ones get no shapes."]
    assert result.types[model.main.nodes[0]][0].dtype == "float32"


def test_an_inner_body_sees_each_change_of_what_it_captures(inferrer):
    text = """(float[2,4] x, int64 n, bool go) => (y) {
        y = Loop(n, "", x) <body = b (int64 i, bool c, s) => (d, r) { d = Identity(c)
            r = If(go) <then_branch = t () => (u) { u = Concat<axis=0>(s, s) },
                else_branch = e () => (v) { v = Concat<axis=0>(s, s) }> }> }"""
    inferred = Inferred(inferrer, onnx_graph(text))
    inner = [graph for graph in inferred.model.graphs if graph.name in ("t", "e")]
    assert [inferred[f"{graph.id}|{graph.outputs[0].name}"] for graph in inner] == ["float32 ?×4"] * 2
