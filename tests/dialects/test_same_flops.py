"""One network has the same FLOPs for its layers in every format."""

import math

import pytest

import graphdot
from graphdot.reading.read import read_text
from tests.dialects.openvino.support import one_layer
from tests.support.files import shared

# Nine convolutions and a classifier: the elements of each one's output, and what each is summed over.
RESNET8 = [(32 * 32 * 16, 27), *[(32 * 32 * 16, 144)] * 2]
RESNET8 += [(16 * 16 * 32, depth) for depth in (144, 288, 16)]
RESNET8 += [(8 * 8 * 64, depth) for depth in (288, 576, 32)] + [(10, 64)]

STEPS, FEATURES, UNITS = 5, 3, 2


def torch_recurrence(op, rows):
    inputs = {"x": [STEPS, 1, FEATURES], "h": [1, 1, UNITS], "w": [rows, FEATURES], "r": [rows, UNITS]}
    declared = "".join(f'input {{ name: "{n}" type: "float32" shape: {s} }}' for n, s in inputs.items())
    formals = ("input", "hx", "params[0]", "params[1]")
    operands = "".join(
        f'operand {{ name: "{n}" value: "{v}" }}' for n, v in zip(formals, inputs, strict=True)
    )
    for name in ("has_biases", "num_layers", "dropout", "train", "bidirectional", "batch_first"):
        operands += f'argument {{ name: "{name}" int: {int(name == "num_layers")} }}'
    outputs = f'output {{ name: "y" shape: {[STEPS, 1, UNITS]} }} output {{ name: "z" shape: {inputs["h"]} }}'
    call = f'call {{ name: "layer" op: "aten.{op.replace("rnn", "rnn_tanh")}.input" {operands} {outputs} }}'
    return f'torch_export {{}} program {{ {declared} {call} result {{ value: "y" }} }}'


def openvino_recurrence(op, rows):
    states = [[1, 1, UNITS]] * (2 if op == "lstm" else 1)
    inputs = [[1, STEPS, FEATURES], *states, [1], [1, rows, FEATURES], [1, rows, UNITS], [1, rows]]
    return one_layer(f"{op.upper()}Sequence", inputs, hidden_size=UNITS, direction="forward")


def coreml_recurrence(op, rows):
    states = {name: [1, UNITS] for name in ("initial_h", "initial_c")[: 2 if op == "lstm" else 1]}
    inputs = {"x": [STEPS, 1, FEATURES], **states, "weight_ih": [rows, FEATURES], "weight_hh": [rows, UNITS]}
    declared = "".join(f'input {{ name: "{n}" type: "float32" shape: {s} }}' for n, s in inputs.items())
    arguments = "".join(f'argument {{ parameter: "{name}" value: "{name}" }}' for name in inputs)
    layer = f'operation {{ name: "y" op: "{op}" {arguments} result {{ name: "y" }} }}'
    return f'coreml {{}} graph {{ name: "main" {declared} {layer} output {{ name: "y" }} }}'


def fused_flops(node, elements):
    """A layer that applies its own activation counts that too."""
    given = node.attributes.get("fused_activation_function") or node.attributes.get("activation")
    return (
        elements * {"none": 0, "linear": 0, "relu": 1, "softmax": 5}[given.value.lower() if given else "none"]
    )


@pytest.mark.parametrize(
    "name",
    [
        "keras/resnet8.h5",
        "tflite/resnet8.tflite",
        "tflite/resnet8_quant.tflite",
        "openvino/resnet8_quant.xml",
    ],
)
def test_resnet8(name):
    model = graphdot.load(shared("models") / name)
    costs, shapes = graphdot.costs(model), graphdot.shapes(model)
    flops = [
        costs.node(node).flops - fused_flops(node, math.prod(shapes.outputs(node)[0].shape[1:]))
        for node in model.main.nodes
        if node.info.category == "layer"
    ]
    assert sorted(flops) == sorted(2 * elements * depth for elements, depth in RESNET8)


@pytest.mark.parametrize(("op", "gates", "pointwise"), [("rnn", 1, 1), ("gru", 3, 8), ("lstm", 4, 9)])
@pytest.mark.parametrize("write", [torch_recurrence, openvino_recurrence, coreml_recurrence])
def test_a_recurrent_layer(write, op, gates, pointwise):
    model = read_text(write(op, gates * UNITS))
    wanted = STEPS * UNITS * (2 * gates * (FEATURES + UNITS) + pointwise)
    assert graphdot.costs(model).total.flops == wanted


@pytest.mark.parametrize(("condition", "flops"), [("true", 4), ("false", 5 * 4)])
def test_a_core_ml_cond_costs_the_branch_that_is_taken(condition, flops):
    blocks = "".join(
        f"""block {{ name: "{side}" operation {{ name: "{op}" op: "{op}"
        argument {{ parameter: "x" value: "x" }}
        result {{ name: "{op}" type: "float32" }} }} output {{ name: "{op}" }} }}"""
        for side, op in (("then", "relu"), ("else", "softmax"))
    )
    text = f"""coreml {{}} graph {{ name: "main" input {{ name: "x" type: "float32" shape: [4] }}
        constant {{ name: "which" type: "bool" shape: [] values: [{condition}] }}
        operation {{ name: "y" op: "cond" argument {{ parameter: "pred" value: "which" }}
        result {{ name: "y" type: "float32" }} {blocks} }} output {{ name: "y" }} }}"""
    assert graphdot.costs(read_text(text)).total.flops == flops
