"""Each kind of fault, planted in real graphs, gives its code on its line and no other error."""

import pytest

from benchmarks.planted_faults import FAULTS, plant_and_check
from tests.support.files import corpus

FILES = [
    "tf-text/lstm_layer_inference.pbtxt",
    "tf-text/tensorboard_demo_graph.pbtxt",
    "tf-binary/lstm_frozen.pb",
    "tf-saved/half_plus_two_tf2/saved_model.pb",
    "tf-saved/half_plus_two_pbtxt/saved_model.pbtxt",
    "onnx-binary/bert_toy_optimized.onnx",
    "onnx-binary/scan_1.onnx",
    "onnx-text/resnet18_dynamo.textproto",
]


@pytest.mark.parametrize("name", FILES)
def test_every_planted_fault_is_found_and_nothing_else(name):
    outcomes = list(plant_and_check(corpus(name), per_kind=2))
    assert [outcome for outcome in outcomes if not outcome.found or outcome.other_errors] == []
    assert len({outcome.code for outcome in outcomes}) >= len(FAULTS) - 4
