"""MediaPipe graphs and Triton configurations."""

import pytest

from graphdot.analysis.checks.run import check
from graphdot.ir.types import ValueType
from graphdot.reading.read import read_text
from tests.support.samples import sample


def test_mediapipe_streams_tags_side_packets_and_options():
    graph = read_text(sample("mediapipe.pbtxt")).main
    limiter, blur = graph.topological_order()
    assert (limiter.op, blur.name) == ("FlowLimiterCalculator", "blur")
    assert blur.input_names(graph) == ("IMAGE:0", "RADIUS")
    # The side packet `frames` is not the stream `frames`.
    assert graph.resolve(blur.refs[1]) != graph.resolve(limiter.refs[0])
    assert {name: value.describe() for name, value in blur.attributes.items()} == {
        "sigma": "1.5",
        "sizes": "[3, 5]",
    }


def test_a_mediapipe_loop_needs_its_back_edge_unless_a_subgraph_may_have_it():
    text = sample("mediapipe.pbtxt").replace("back_edge: true", "back_edge: false")
    assert [problem.code for problem in check(read_text(text))] == ["cycle"]
    assert check(read_text(text.replace('"BlurCalculator"', '"BlurSubgraph"'))) == []


def test_a_triton_ensemble_is_a_graph_and_templates_pass():
    graph = read_text(sample("triton.pbtxt")).main
    assert [(step.op, step.inputs, step.defines) for step in graph.nodes] == [
        ("resize", ("IMAGE",), ("resized",)),
        ("network", ("resized",), ("SCORES",)),
    ]
    assert [value.type for value in (*graph.inputs, *graph.outputs)] == [
        ValueType("uint8", ("batch", None, None, 3)),
        ValueType(None, ("batch", 10)),
    ]


def test_a_single_triton_model_is_one_node():
    tensor = '[{ name: "state" data_type: TYPE_FP16 dims: [4] }]'
    model = read_text(f'name: "m" backend: "python" max_batch_size: 0 input {tensor} output {tensor}')
    assert [(node.name, node.op) for node in model.main.nodes] == [("m", "python")]
    assert model.main.outputs[0].type == ValueType("float16", (4,))
    assert check(model) == []


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("mediapipe.pbtxt", "  input_stream:", "  input_strem:"),
        ("mediapipe.pbtxt", "  output_stream:", "  ouput_stream:"),
        ("mediapipe.pbtxt", "calculator:", "calculater:"),
        ("mediapipe.pbtxt", "back_edge:", "backedge:"),
        ("triton.pbtxt", "max_batch_size", "max_batchsize"),
        ("triton.pbtxt", "dims", "dim"),
        ("triton.pbtxt", "output_map", "output_mpa"),
        ("triton.pbtxt", "TYPE_UINT8", "TYPE_UNIT8"),
    ],
)
def test_a_misspelt_field_is_one_error_with_its_fix(name, right, wrong):
    text = sample(name).replace(right, wrong, 1)
    (problem,) = check(read_text(text))
    assert (problem.code, problem.severity) == ("unknown-field", "error")
    assert text[: problem.fix.span.start] + problem.fix.text + text[problem.fix.span.end :] == sample(name)


def test_a_numpy_style_type_gets_tritons_and_a_new_field_only_a_warning():
    text = sample("triton.pbtxt").replace("TYPE_UINT8", "TYPE_FLOAT32") + "from_next_year: [1, 2]"
    misspelt, new = check(read_text(text))
    assert (misspelt.fix.text, new.code, new.severity) == ("TYPE_FP32", "unknown-field", "warning")


@pytest.mark.parametrize(
    ("stream", "says"),
    [
        ("a", "in quotes"),
        ('"image:a"', "upper case"),
        ('""', "must be written"),
        ('"T:x:a"', "must be written"),
    ],
)
def test_a_stream_that_mediapipe_rejects(stream, says):
    text = (
        f'input_stream: "a" node {{ calculator: "ACalculator" input_stream: ":0:a" input_stream: {stream} }}'
    )
    (problem,) = check(read_text(text))
    assert (problem.code, text[slice(*problem.span)]) == ("syntax", stream.strip('"'))
    assert says in problem.message
