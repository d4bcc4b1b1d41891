"""The benchmark's language model is a real one: it runs, and the types that it states are true."""

import numpy as np
import onnx
import onnxruntime

import graphdot
from benchmarks.language_model import Sizes, language_model

SMALL = Sizes(layers=2, heads=4, cached_heads=2, head=8, inner=24, vocabulary=11)
DIMS = {"batch": 2, "length": 3, "past": 4, "past + length": 7}


def _type(value):
    tensor = value.type.tensor_type
    shape = tuple(DIMS[dim.dim_param] if dim.dim_param else dim.dim_value for dim in tensor.shape.dim)
    return shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)


def test_every_stated_type_is_the_one_that_a_run_gives(tmp_path):
    model, size = language_model("weights", SMALL)
    (tmp_path / "weights").write_bytes(bytes(size))
    path = tmp_path / "model.onnx"
    path.write_bytes(model.SerializeToString())
    assert graphdot.check(path, shapes=False) == []
    assert graphdot.load(path).main.node("present.1.key").scope == ("model", "layers.1", "self_attn")

    stated = [*model.graph.output, *model.graph.value_info]
    model.graph.output.extend(onnx.ValueInfoProto(name=value.name) for value in model.graph.value_info)
    model.graph.ClearField("value_info")
    path.write_bytes(model.SerializeToString())
    feeds = {value.name: np.ones(*_type(value)) for value in model.graph.input}
    results = onnxruntime.InferenceSession(path).run(None, feeds)
    assert [(result.shape, result.dtype) for result in results] == list(map(_type, stated))
