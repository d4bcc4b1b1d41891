"""A ResNet50 in which a known node makes NaNs."""

from pathlib import Path

PLANTED = "planted"
_BATCH = 32


def resnet50_with_nan() -> bytes:
    """ONNX's own weightless ResNet50, with seeded weights and a logarithm after a late convolution."""
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load(Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx")
    graph, random = model.graph, np.random.default_rng(0)
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    image = next(value.name for value in graph.input if value.name not in arrays)
    last_convolution = [node for node in graph.node if node.op_type == "Conv"][-1].output[0]
    nodes = []
    for node in graph.node:
        if node.op_type == "ConstantOfShape":
            shape = arrays.pop(node.input[0])
            kernel = random.normal(0, shape[1:].prod() ** -0.5, shape)
            # Vectors include variances, which have to be positive.
            arrays[node.output[0]] = (kernel if len(shape) > 1 else np.ones(shape)).astype(np.float32)
            continue
        nodes.append(node)
        if node.op_type == "Reshape":
            arrays[node.input[1]] = np.array([_BATCH, -1], np.int64)
        if node.output[0] == last_convolution:
            node.output[0] = "signed"
            nodes.append(helper.make_node("Log", ["signed"], [last_convolution], PLANTED))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [_BATCH, *sizes])]
        for name, sizes in ((image, [3, 224, 224]), (graph.output[0].name, [1000]))
    ]
    read = {name for node in nodes for name in node.input}
    weights = [numpy_helper.from_array(array, name) for name, array in arrays.items() if name in read]
    made = helper.make_graph(nodes, "resnet50", ends[0], ends[1], weights)
    return bytes(helper.make_model(made, ir_version=8, opset_imports=model.opset_import).SerializeToString())
