import pytest

from benchmarks.shape_coverage import plant_faults, score
from graphdot.reading.read import read_path
from tests.support.files import corpus


@pytest.mark.parametrize(
    "name",
    [
        "tf-text/keras_imagenet_main_graph_mode.pbtxt",
        "tf-text/lstm_layer_inference.pbtxt",
        "tf-text/opencv_face/opencv_face_detector_uint8.pb",
        "tf-binary/lstm_frozen.pb",
        "tf-binary/fsrcnn_ckpt.meta",
        "onnx-binary/light_densenet121.onnx",
        "onnx-binary/mnist.onnx",
        "onnx-binary/bert_toy_optimized.onnx",
        "onnx-text/torchscript_model.textproto",
    ],
)
def test_each_planted_fault_is_found_and_nothing_else(inferrer, name):
    model = read_path(corpus(name))
    faults = list(plant_faults(model, inferrer.infer(model), count=4, seed=1))
    assert {fault.code for fault in faults} == {"shape-mismatch", "type-mismatch"}
    assert score(inferrer, faults) == (len(faults), len(faults), 0)
