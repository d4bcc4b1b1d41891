"""ONNX Runtime's ops are as well known as ONNX's."""

import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as registry

from graphdot.analysis.checks.run import check
from graphdot.analysis.documentation import Documentation
from graphdot.dialects.onnx.catalogue import offered_ops
from graphdot.dialects.onnx.inference.protos import TENSOR_DTYPES
from graphdot.dialects.onnx.signatures import find_signature, removed_in
from graphdot.dialects.onnx.values import DTYPES
from graphdot.ide.hover import hover
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_text


def model_text(body, imports='"" : 13, "com.microsoft" : 1'):
    return f"<ir_version: 8, opset_import: [{imports}]> g (float[2,4] x, float[4] s) => (y) {{ {body} }}"


def test_every_kernel_has_a_signature():
    kernels = {(k.domain, k.op_name, k.version_range[0]) for k in registry.get_all_opkernel_def()}
    assert len(kernels) > 500
    assert [kernel for kernel in kernels if find_signature(*kernel) is None] == []


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ("y = com.microsoft.QuickGelu<alpha=1.5>(x)", []),
        ("y = com.microsoft.QuickGelu<alhpa=1.5>(x)", ["bad-attr"]),
        ("y = com.microsoft.QuickGelu(x, s)", ["input-count"]),
        ("y = com.microsoft.MultiHeadAttention(x)", ["missing-attr"]),
        ("y = com.microsoft.QuikGelu(x)", ["unknown-op"]),
        ("y = LayerNormalization(x, s)", []),
        ("y = SimplifiedLayerNormalization<left_by_a_fusion=1>(x, s)", []),
    ],
)
def test_nodes_are_checked(body, codes):
    assert [problem.code for problem in check(read_text(model_text(body)))] == codes


def test_the_runtime_supplies_its_domains():
    text = model_text("a = com.microsoft.Gelu(x) y = com.microsoft.nchwc.ReorderInput(a)", '"" : 13')
    assert not check(read_text(text))


@pytest.mark.parametrize(
    ("op", "wanted"),
    [
        ("com.microsoft.BiasGelu", ["`BiasGelu(A, B) → C`", "Bias Gelu", "The bias input data"]),
        ("SimplifiedLayerNormalization", ["inv_std_var", "epsilon value to use"]),
    ],
)
def test_help(op, wanted):
    text = model_text(f"y = {op}(x, s)")
    markdown = hover(Analysis(read_text(text)), text.index("(x, s)") - 1, Documentation()).markdown
    assert [part for part in wanted if part not in markdown] == []


def test_ops_on_offer():
    offered = offered_ops(read_text(model_text("y = Relu(x)")).main, None)
    assert offered["GroupQueryAttention"]().domain == "com.microsoft"
    assert offered["Range"]().domain == ""
    assert "Upsample" not in offered


@pytest.mark.parametrize(
    ("op", "opset", "removed"),
    [
        ("Upsample", 9, None),
        ("Upsample", 17, 10),
        ("Upsample", None, None),
        ("Scatter", 11, 11),
        ("ImageScaler", 10, 10),
        ("Relu", 17, None),
        # ONNX withdrew this version, and the runtime runs it.
        ("GroupNormalization", 18, None),
    ],
)
def test_removed_ops(op, opset, removed):
    assert removed_in("", op, opset) == removed


def test_the_reader_and_shape_inference_name_dtypes_alike():
    assert TENSOR_DTYPES.items() <= DTYPES.items()
