"""One network has the same FLOPs for its convolutions and products in every format."""

import math

import pytest

import graphdot
from tests.support.files import shared

# Nine convolutions and a classifier: the elements of each one's output, and what each is summed over.
RESNET8 = [(32 * 32 * 16, 27), *[(32 * 32 * 16, 144)] * 2]
RESNET8 += [(16 * 16 * 32, depth) for depth in (144, 288, 16)]
RESNET8 += [(8 * 8 * 64, depth) for depth in (288, 576, 32)] + [(10, 64)]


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
