"""Triton's rules. The verdicts are model-labelled, from its `model_config_utils.cc`."""

import pytest

from graphdot.analysis.checks.run import check
from graphdot.reading.read import read_text
from tests.support.diagnostics import diagnosed
from tests.support.samples import sample

RAW = 'input_map { key: "RAW" value: "IMAGE" }'
LOGITS = 'output_map { key: "logits" value: "SCORES" }'
PLATFORM = 'platform: "ensemble"'
DIMS = "dims: [ 10 ]"


def changed(*replacements):
    text = sample("triton.pbtxt")
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def bad(text):
    return f"⟦bad-config|{text}⟧"


def with_input(name):
    return sample("triton.pbtxt") + f'input {{ name: "{name}" data_type: TYPE_BOOL dims: 1 }}'


def entry(side, key, value, mark=str):
    return f"{side}_map {{" + mark(f' key: "{key}" value: "{value}" ') + "} "


ERRORS = [
    (changed(PLATFORM, f'platform: "{bad("python")}"'), "must have the platform 'ensemble'"),
    (changed(PLATFORM, "", "ensemble_scheduling", bad("ensemble_scheduling")), "needs platform"),
    (changed(PLATFORM, f'{bad("backend")}: "ensemble"'), "has no backend"),
    (changed(PLATFORM, f"{PLATFORM} {bad('instance_group')} [{{ count: 1 }}, {{}}]"), "'instance_group'"),
    (changed(PLATFORM, f"{PLATFORM} {bad('dynamic_batching')} {{}}"), "'dynamic_batching'"),
    (f'platform: "{bad("ensemble")}" max_batch_size: 1', "needs 'ensemble_scheduling'"),
    (f"{PLATFORM} {bad('ensemble_scheduling')} {{ step [] }}", "at least one 'step'"),
    (changed(RAW, "", '"resize"', f'"{bad("resize")}"'), "needs 'input_map'"),
    (changed('"resize"', f'"{bad("classifier")}"'), "one of its own steps"),
    (with_input(bad("MASK")), "no step reads the input 'MASK'"),
    (changed(LOGITS, LOGITS + entry("output", "extra", bad("spare"))), "'spare' is neither read"),
    (
        changed(LOGITS, entry("output", "logits", "SCORES", bad) + entry("output", "logits", bad("s"))),
        "drops",
    ),
    (with_input("MASK").replace(RAW, entry("input", "RAW", "MASK", bad) + RAW), "'RAW' comes again"),
    (changed(DIMS, "", '"SCORES"', f'"{bad("SCORES")}"'), "this output of an ensemble needs 'dims'"),
    (changed("data_type: TYPE_UINT8", "", '"IMAGE"', f'"{bad("IMAGE")}"'), "needs 'data_type'"),
    (changed(DIMS, f"dims: [ {bad(0)}, {bad(-2)} ]"), "at least 1, or -1"),
    (changed(DIMS, f"{DIMS} {bad('reshape')} {{ shape: [3, 3] }}"), "[10] cannot be reshaped to [3, 3]"),
    (changed(DIMS, f"dims: [2, -1] {bad('reshape')} {{ shape: [-1, 2] }}"), "sizes differ"),
    (changed("${batch_size}", "0", DIMS, f"dims: 1 {bad('reshape')} {{ shape: [] }}"), "to a scalar"),
    (changed("dims: [ -1, -1, 3 ]", f"dims: 3 format: {bad('FORMAT_NHWC')}"), "needs 3 dims"),
    (changed(DIMS, f"{DIMS} {bad('is_shape_tensor')}: true"), "only for TensorRT"),
    (changed("${batch_size}", bad(-1)), "cannot be negative"),
    (changed('value: "IMAGE"', 'value: "⟦unknown-input|IMAEG⟧"'), "did you mean 'IMAGE'"),
]


@pytest.mark.parametrize(("annotated", "says"), ERRORS, ids=[says for _, says in ERRORS])
def test_what_triton_refuses(annotated, says):
    assert {problem.severity for problem in diagnosed(annotated, says)} == {"error"}


def test_a_step_without_a_model_is_told_the_field():
    (problem,) = check(read_text(changed('model_name: "resize"', "")))
    assert (problem.code, problem.message) == ("missing-op", "this node has no 'model_name'")


def test_a_dropped_entry_that_leaves_the_flow_whole_is_a_warning():
    reads = 'input_map { key: "input"'
    (problem,) = diagnosed(changed(reads, entry("input", "input", "IMAGE", bad) + reads))
    assert problem.severity == "warning"


@pytest.mark.parametrize(
    "text",
    [
        changed(DIMS, "dims: [2, 4, -1, 6] reshape { shape: [8, -1, 1, 6] }"),
        changed(DIMS, "dims: 1 reshape { shape: [] }"),
        changed(DIMS, "dims: [${size}] reshape { shape: [2, 5] }"),
        changed(PLATFORM, 'platform: "${platform}" instance_group []'),
        changed(RAW, "${input_maps}"),
        with_input("${name}"),
        with_input("MASK").replace("step [", "${more_steps} step ["),
        'backend: "onnxruntime" max_batch_size: 0 input { name: "filled in by the backend" }',
    ],
)
def test_what_triton_takes_or_a_template_may_mend(text):
    assert diagnosed(text) == []
