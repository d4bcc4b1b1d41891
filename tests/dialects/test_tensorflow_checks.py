"""TensorFlow's own rules, held against `tf.import_graph_def` and a run."""

import re

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from graphdot.analysis.checks.run import check
from graphdot.dialects.tensorflow.checks import is_misspelling
from graphdot.dialects.tensorflow.signatures import find_signature, op_names
from graphdot.reading.read import read_message, read_text
from tests.support.diagnostics import diagnosed, unmarked, verdicts
from tests.support.samples import node

VERSION = "versions { producer: 2000 }"


def const(name="y", values="float_val: [1, 2, 3, 4]", more="", rows=2, key="value", dtype="DT_FLOAT"):
    shape = f"tensor_shape {{ dim {{ size: {rows} }} dim {{ size: 2 }} }}"
    return (
        f'node {{ name: "{name}" op: "Const" {more} attr {{ key: "dtype" value {{ type: {dtype} }} }}'
        f' attr {{ key: "{key}" value {{ tensor {{ dtype: {dtype} {shape} {values} }} }} }} }}\n'
    )


def content(size, **settings):
    return const(values='tensor_content: "' + r"\001" * size + '"', **settings)


def library(dtype, result, caller='node { name: "y" op: "f" }'):
    return (
        f'{caller} library {{ function {{ signature {{ name: "f" output_arg {{ name: "r" type: {dtype} }} }}'
        f' {const("n").replace("node", "node_def")} ret {{ key: "r" value: "{result}" }} }} }} {VERSION}'
    )


def graph_def(text):
    return text_format.Parse(text, tf.compat.v1.GraphDef())


def run(text):
    """The value of `y`; None if TensorFlow refuses the graph."""
    with tf.Graph().as_default():
        try:
            tf.import_graph_def(graph_def(text), name="")
            config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
            return tf.compat.v1.Session(config=config).run("y:0")
        except (ValueError, NotImplementedError, tf.errors.OpError):
            return None


BAD_VALUE = "⟦bad-tensor|value⟧"
WRONG_RESULT = "⟦type-mismatch|n:output:0⟧"
CASES = [
    *(
        (const() + const(f"⟦syntax|{name}⟧"), "refuses the node name")
        for name in ("a b", "-a", "/a", "a;b", "é")
    ),
    (const() + const(".a-b/_c>d") + const("1"), ""),
    (const(more='device: "⟦bad-attr|gpu0⟧"'), "did you mean '/device:GPU:0'"),
    (const(more='device: "⟦bad-attr|cuda:1⟧"'), "did you mean '/device:GPU:1'"),
    *((const(more=f'device: "⟦bad-attr|{name}⟧"'), "not the name") for name in ("/task:x", "/job:a-b")),
    *(
        (const(more=f'device: "{name}"'), "")
        for name in ("/gpu:0", "/job:localhost/task:0/device:CPU:*", "/")
    ),
    (
        const("x") + node("y", "⟦removed-op|BatchMatrixDiag⟧", "x") + VERSION,
        "version 14, and this graph's is 2000",
    ),
    (const("x") + node("y", "BatchMatrixDiag", "x") + "versions { producer: 13 }", ""),
    (content(12, key=BAD_VALUE), "float32 2×2 needs 16 bytes of tensor_content, but has 12"),
    (content(20, key=BAD_VALUE), "but has 20"),
    (content(2396, rows=300, key=BAD_VALUE), "needs 2,400 bytes of tensor_content, but has 2,396"),
    (content(2400, rows=300), ""),
    (content(4, dtype="DT_INT4"), ""),
    (const(values="float_val: 1"), ""),
    (const(values=""), ""),
    (library("DT_INT32", WRONG_RESULT), "the result 'r' is int32, but 'n:output:0' is float32"),
    (library("DT_FLOAT", "n:output:0"), ""),
]


@pytest.mark.parametrize(("annotated", "says"), CASES, ids=[says or "sound" for _, says in CASES])
def test_an_error_is_what_tensorflow_refuses(annotated, says):
    problems, text = diagnosed(annotated, says), unmarked(annotated)
    assert [problem.severity for problem in problems] == ["error"] * (run(text) is None)
    assert verdicts(check(read_message(graph_def(text)))) == verdicts(problems)


@pytest.mark.parametrize(
    ("annotated", "runs"),
    [
        (const(more='device: "⟦bad-attr|cpu:0⟧"'), True),
        (const(more='device: "⟦bad-attr|/device:CPU⟧"'), False),
        (library("DT_INT32", WRONG_RESULT, caller=const()), True),
    ],
)
def test_a_warning_where_it_depends_on_the_consumer(annotated, runs):
    assert [problem.severity for problem in diagnosed(annotated)] == ["warning"]
    assert (run(unmarked(annotated)) is not None) == runs


def test_a_misspelt_attribute_changes_the_numbers_and_its_fix_restores_them():
    flag = 'attr { key: "⟦bad-attr|tranpose_b⟧" value { b: true } }'
    annotated = const("x") + node("y", "MatMul", "x", "x", more=flag)
    (problem,), text = diagnosed(annotated, "did you mean 'transpose_b'"), unmarked(annotated)
    fixed = text[: problem.fix.span.start] + problem.fix.text + text[problem.fix.span.end :]
    x = np.array([[1, 2], [3, 4]])
    assert (problem.severity, check(read_text(fixed))) == ("warning", [])
    assert (run(text).tolist(), run(fixed).tolist()) == ((x @ x).tolist(), (x @ x.T).tolist())


@pytest.mark.parametrize("name", ["transposeB", "transpose_bb", "trasnpose_b", "Transpose_b", "transpoze_b"])
def test_slips(name):
    assert is_misspelling(name, "transpose_b")


@pytest.mark.parametrize(
    ("op", "given", "meant", "says"),
    [
        *(("MatMul", name, "transpose_b", "") for name in ("transposeB", "transpose_B", "Transpose_b")),
        ("MatMul", "transposeA", "transpose_a", ""),
        ("BatchMatMulV2", "adjY", "adj_y", ""),
        ("MatMul", "transpose", None, "'transpose_a' or 'transpose_b'?"),
        ("MatMul", "transpose_a transpose", "transpose_b", ""),
        ("MatMul", "transpose_b transposeB", None, "'transpose_b' is given too"),
    ],
)
def test_the_best_match_is_suggested(op, given, meant, says):
    flags = " ".join(f'attr {{ key: "{name}" value {{ b: true }} }}' for name in given.split())
    (problem,) = check(read_text(const("x") + node("y", op, "x", "x", more=flags)))
    assert (problem.fix and problem.fix.text) == meant
    assert says in problem.message


def test_every_public_op_is_known_and_no_test_op():
    public = {name for name in dir(tf.raw_ops) if name[0].isupper()}
    assert public - set(op_names()) == set()
    assert find_signature("Foo3") is None


def test_an_attribute_would_pass_with_a_tensorflow_from_before_it():
    alike = {
        (name, other)
        for op in op_names()
        for name in find_signature(op).attributes
        for other, spec in find_signature(op).attributes.items()
        if name != other and not spec.required and is_misspelling(name, other)
    }
    # What remains are halves of a pair, which an op gets together.
    pairs = r"[lr]hs_\w+|[xy]_density|[ab]_is_sparse|[NT]context_dense|seed"
    assert [name for name, _ in alike if not re.fullmatch(pairs, name)] == []


def test_other_tools_graphs_and_shared_faults():
    logged = 'node { name: "Net/Linear[fc]/1" op: "⟦unknown-op|aten::linear⟧" }'
    diagnosed(logged + const(values='tensor_content: "<stripped 1600 bytes>"'))
    placed = [const(f"c{n}", more='device: "gpu0"') for n in range(5)]
    diagnosed("".join(placed).replace("gpu0", "⟦bad-attr|gpu0⟧", 1), "(5 nodes)")
