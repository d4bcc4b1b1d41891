"""Real runs in ONNX Runtime, to hold inferred shapes against."""

import math
import operator

import numpy as np
import onnx
import onnxruntime

from graphdot.inference.pins import Pins
from graphdot.reading.read import read_message


def session(model, level=0, save_to=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel(level)
    options.optimized_model_filepath = str(save_to)
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def ones(model, sizes):
    """A value for each input that has no default."""
    defaults = {tensor.name for tensor in model.graph.initializer}
    feeds = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        if value.name not in defaults and tensor.elem_type:
            shape = [sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in tensor.shape.dim]
            if tensor.elem_type == onnx.TensorProto.STRING:
                feeds[value.name] = np.full(shape, "a b", object)
            else:
                feeds[value.name] = np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return feeds


def with_every_output(model):
    """A copy that states nothing about its tensors, and gives all but those named `unread…`."""
    whole = onnx.ModelProto.FromString(model.SerializeToString())
    del whole.graph.output[:], whole.graph.value_info[:]
    names = [name for node in whole.graph.node for name in node.output if name and name[:6] != "unread"]
    whole.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return whole


def evaluated(shape, sizes):
    """A formula with a name that has no size stays as it is."""

    def value(dim):
        try:
            return eval(dim, {"floor": math.floor, "Min": min, "Max": max, "Mod": operator.mod}, sizes)
        except NameError:
            return dim

    return shape and tuple(value(dim) if isinstance(dim, str) else dim for dim in shape)


def unknown_in_a_run(inferrer, model, *each_sizes, feeds=None, pinned=False):
    """Asserts that all that is inferred holds in a run, and gives the tensors that are not wholly known.

    With `pinned`, inference is told the one set of sizes. The runtime is not, so its kernels decide.
    """
    whole = with_every_output(model)
    read = read_message(with_every_output(model))
    result = inferrer.infer(read, Pins.parse({}, each_sizes[0] if pinned else {}))
    assert ([problem.message for problem in result.problems], list(result.notes)) == ([], [])
    types = {
        name: t for node in read.main.nodes for name, t in zip(node.defines, result.types[node], strict=True)
    }
    # The runtime cannot tell the dtype of some outputs, so it is told those that the model states.
    stated = {value.name: value.type.tensor_type.elem_type for value in model.graph.output}
    for value in whole.graph.output:
        if stated.get(value.name):
            value.type.tensor_type.elem_type = stated[value.name]
    data_names = {size.name for size in result.data_sizes}
    runner, unknown = session(whole), set()
    for sizes in each_sizes:
        arrays = runner.run(None, ones(whole, sizes) | (feeds or {}))
        # A size that depends on data is what the first tensor with its name has.
        found = dict(sizes)
        for value, array in zip(whole.graph.output, arrays, strict=True):
            for dim, real in zip(types[value.name].shape or (), getattr(array, "shape", ()), strict=False):
                if dim in data_names:
                    found.setdefault(dim, real)
        for value, array in zip(whole.graph.output, arrays, strict=True):
            dtype, shape = types[value.name].dtype, evaluated(types[value.name].shape, found)
            said = (
                f"{value.name} is {array.dtype} {array.shape} for {sizes}, not {types[value.name].describe()}"
            )
            assert dtype in (None, "string" if array.dtype == object else array.dtype.name), said
            if shape is not None:
                assert len(shape) == array.ndim, said
                assert all(ours in (None, real) for ours, real in zip(shape, array.shape, strict=True)), said
            if dtype is None or evaluated(types[value.name].shape, sizes) != array.shape:
                unknown.add(value.name)
    return unknown
