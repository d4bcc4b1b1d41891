"""The text of an archive, in an editor."""

import pytest

import graphdot
from graphdot.ide.references import definition, symbol_at
from graphdot.reading.read import as_text, read_text
from tests.dialects.torch_export.support import exported


def text_of(name):
    return as_text(graphdot.load(exported(name)))


@pytest.mark.parametrize(
    ("name", "old", "new", "code", "said"),
    [
        ("convnet_2_13", "aten.linear.", "aten.lineer.", "unknown-op", "did you mean 'aten.linear.default'"),
        ("convnet_2_13", "aten.linear.", "mine.linear.", "unknown-op", "its library must be imported"),
        ("convnet_2_13", '"stride"', '"strid"', "bad-attr", "did you mean 'stride'"),
        ("convnet_2_13", 'argument { name: "kernel_size" int: [2, 2] }', "", "missing-attr", "kernel_size"),
        ("convnet_2_13", 'operand { name: "weight" value: "fc.weight" }', "", "input-count", "'weight'"),
        ("convnet_2_13", 'value: "fc.weight"', 'value: "fc.wieght"', "unknown-input", "'fc.weight'"),
        ("convnet_2_13", 'value: "fc.weight"', 'value: "up.weight"', "shape-mismatch", "4 is not 2"),
        ("convnet_2_13", 'value: "stem.0.weight"', 'value: "up.weight"', "shape-mismatch", "4 channels"),
        (
            "state_2_13",
            'value: "first"',
            'value: "tokens"',
            "shape-mismatch",
            "cannot broadcast 2×3×8 with 2×3",
        ),
        ("state_2_13", "values: [0.0]", "values: [0.0, 1.0]", "bad-tensor", "2 values"),
        ("sizes_2_13", 'value: "gt"', 'value: "view"', "unknown-input", "computed only later"),
        ("control_2_13", 'operand { name: "operands[0]" value: "x" }', "", "input-count", "true_fn 0 inputs"),
    ],
)
def test_a_mistake_is_reported_on_its_line(name, old, new, code, said):
    text = text_of(name)
    assert old in text
    problem = graphdot.check(read_text(text.replace(old, new, 1)), shapes=True)[0]
    assert problem.code == code and said in problem.message
    assert abs(text.count("\n", 0, problem.span.start) - text.count("\n", 0, text.index(old))) < 5


def test_definition_from_a_nested_graph():
    text = text_of("control_2_13")
    symbol = symbol_at(read_text(text), text.index('value: "step.weight"') + 9)
    assert definition(symbol).start == text.index("step.weight")
