"""Makes the models in this folder, and answers.json, with coremltools 9.0 and scikit-learn 1.5.

The answers are coremltools' own: the shapes that its builder infers, and the weights that it restores.
"""

import json
import shutil
import tempfile
from pathlib import Path

import coremltools as ct
import numpy as np
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import get_new_symbol, types
from coremltools.models import datatypes
from coremltools.models.neural_network import NeuralNetworkBuilder, quantization_utils
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HERE = Path(__file__).parent
RANDOM = np.random.default_rng(0)
ANSWERS = {}
LINEAR = ct.models._QUANTIZATION_MODE_LINEAR_QUANTIZATION
TABLE = ct.models._QUANTIZATION_MODE_LOOKUP_TABLE_LINEAR


def floats(*shape, dtype=np.float32):
    return RANDOM.normal(size=shape).astype(dtype)


def codes(dtype, *shape):
    info = types.type_mapping.builtin_to_range(types.string_to_builtin(dtype))
    numbers = RANDOM.integers(info.low, info.high + 1, shape)
    return numbers.astype(types.nptype_from_builtin(types.string_to_builtin(dtype)))


def program(function, *shapes, target=None, dtype=types.fp32):
    specs = [mb.TensorSpec(shape, dtype) for shape in shapes]
    return mb.program(input_specs=specs, opset_version=target)(function)


def save(name, source, target=None, **options):
    """Without the passes, which would rename and fuse the ops."""
    kind = "mlprogram" if name.endswith(".mlpackage") else "neuralnetwork"
    options |= {"compute_precision": ct.precision.FLOAT32} if kind == "mlprogram" else {}
    model = ct.convert(
        source,
        convert_to=kind,
        minimum_deployment_target=target,
        pass_pipeline=ct.PassPipeline.EMPTY,
        **options,
    )
    model.save(str(HERE / name))
    return model


def shapes_in(source):
    operations = source.functions["main"].operations
    return {var.name: list(var.shape) for op in operations if op.op_type != "const" for var in op.outputs}


def zoo(x):
    """Ops that both formats have, on an image of 4 channels and any size."""
    made = []

    def op(kind, **arguments):
        found = getattr(mb, kind)(name=f"{kind}_n{len(made)}", **arguments)
        made.extend(found if isinstance(found, list | tuple) else [found])
        return found

    op("conv", x=x, weight=floats(6, 2, 3, 2), groups=2, strides=[2, 1], pad_type="custom", pad=[1, 0, 2, 1])
    op("conv", x=x, weight=floats(2, 4, 2, 2), dilations=[2, 3], bias=floats(2))
    op("conv", x=x, weight=floats(2, 4, 3, 3), strides=[3, 2], pad_type="same")
    op("conv_transpose", x=x, weight=floats(4, 3, 2, 3), strides=[2, 2], groups=2)
    op("conv_transpose", x=x, weight=floats(4, 1, 3, 3), strides=[2, 3], pad_type="same")
    op("max_pool", x=x, kernel_sizes=[3, 3], strides=[2, 2], pad_type="custom", pad=[1] * 4, ceil_mode=True)
    op("avg_pool", x=x, kernel_sizes=[2, 3], strides=[2, 2], pad_type="valid")
    op("batch_norm", x=op("leaky_relu", x=x, alpha=0.1), mean=floats(4), variance=floats(4) ** 2)
    op("pad", x=op("prelu", x=x, alpha=floats(4)), pad=[1, 2, 0, 3], mode="reflect")
    op("pad", x=x, pad=[0, 0, 1, 0, 0, 0, 2, 2])
    op("crop", x=x, crop_height=[1, 2], crop_width=[0, 1])
    op("upsample_nearest_neighbor", x=x, scale_factor_height=2, scale_factor_width=3)
    op("upsample_bilinear", x=x, scale_factor_height=1.5, scale_factor_width=2.5)
    op("resize_bilinear", x=x, target_size_height=5, target_size_width=7)
    op("space_to_depth", x=op("pixel_shuffle", x=x, upscale_factor=2), block_size=2)
    op("slice_by_index", x=x, begin=[0, 1, 2, 0], end=[0, 0, -1, 5], stride=[1, 1, 2, 1],
       end_mask=[True, False, False, False], squeeze_mask=[False, True, False, False])  # fmt: skip
    op("slice_by_size", x=x, begin=[0, 1, 2, 0], size=[-1, 2, -1, 3])
    op("split", x=x, split_sizes=[1, 3], axis=1)
    op("concat", values=[x, op("tile", x=x, reps=[1, 2, 1, 1])], axis=1)
    op("topk", x=op("cumsum", x=x, axis=1), k=3, axis=-1)
    op("reduce_argmax", x=x, axis=2)
    op("gather", x=x, indices=[2, 0, 1], axis=1)
    op("sliding_windows", x=x, axis=3, size=3, stride=2)
    op("flatten2d", x=x, axis=2)
    mean = op("reduce_mean", x=x, axes=[2, 3], keep_dims=True)
    flat = op(
        "squeeze", x=op("reduce_max", x=op("mul", x=x, y=mean), axes=[2, 3], keep_dims=True), axes=[2, 3]
    )
    op("stack", values=[flat, op("softmax", x=flat)], axis=1)
    op("expand_dims", x=op("linear", x=flat, weight=floats(5, 4), bias=floats(5)), axes=[0, -1])
    sizes = op("shape", x=x)
    area = op(
        "mul", x=op("gather", x=sizes, indices=[2]), y=op("slice_by_index", x=sizes, begin=[3], end=[4])
    )
    rows = op("reshape", x=x, shape=op("concat", values=[[-1], [4], area], axis=0))
    tokens = op("layer_norm", x=op("transpose", x=rows, perm=[0, 2, 1]), axes=[-1])
    op("matmul", x=op("matmul", x=tokens, y=tokens, transpose_y=True), y=op("gelu", x=tokens))
    op("matmul", x=tokens, y=floats(4, 3))
    op("conv", x=rows, weight=floats(3, 4, 5), strides=[2])
    return made


def flexible():
    sizes = [(1, 4, 8, 10), (2, 4, 13, 9)]
    answers = [shapes_in(program(zoo, shape)) for shape in sizes]
    ANSWERS["zoo"] = [{"input": shape, "shapes": found} for shape, found in zip(sizes, answers, strict=True)]
    for name in ("zoo.mlpackage", "zoo.mlmodel"):
        ranges = [ct.RangeDim(1, 4), 4, ct.RangeDim(8, 64), ct.RangeDim(8, 64)]
        shape = (get_new_symbol(), 4, get_new_symbol(), get_new_symbol())
        save(name, program(zoo, shape), inputs=[ct.TensorType("x", ct.Shape(ranges, default=sizes[0]))])


def control(x):
    weight = floats(3, 3)
    _, y = mb.while_loop(
        _cond=lambda i, y: mb.less(x=i, y=np.float32([4])),
        _body=lambda i, y: (mb.add(x=i, y=1.0), mb.linear(x=y, weight=weight, name="step")),
        loop_vars=(np.float32([0]), x),
    )
    is_large = mb.greater(x=mb.reduce_sum(x=y), y=0.0)
    z = mb.cond(pred=is_large, _true_fn=lambda: mb.relu(x=y), _false_fn=lambda: mb.tanh(x=x))
    return mb.concat(values=[z, y], axis=0, name="joined")


def compressed_before_ios18():
    packed = ct.optimize._utils.pack_elements_into_bits
    mask = codes("uint1", 48)
    return [
        mb.constexpr_affine_dequantize(
            quantized_data=codes("int8", 6, 8), zero_point=codes("int8", 8), scale=floats(8), axis=1
        ),
        mb.constexpr_lut_to_dense(
            indices=packed(codes("uint6", 48), 6), lut=floats(64), shape=np.uint32([6, 8])
        ),
        mb.constexpr_sparse_to_dense(
            nonzero_data=floats(mask.sum()), mask=packed(mask, 1), shape=np.uint32([6, 8])
        ),
        mb.constexpr_cast(source_val=floats(6, 8, dtype=np.float16), output_dtype="fp32"),
    ]


def compressed_since_ios18():
    mask, half = codes("uint1", 6, 8), codes("uint1", 3, 8)
    palette = mb.constexpr_blockwise_shift_scale(data=codes("int8", 1, 1, 4, 1), scale=floats(1, 1, 1, 1))
    pruned = [
        mb.constexpr_sparse_blockwise_shift_scale(
            data_mask=mask, nonzero_data=codes("int4", mask.sum()), scale=floats(6, 2)
        ),
        mb.constexpr_lut_to_sparse(
            indices_mask=half,
            indices_nonzero_data=codes("uint2", half.sum()),
            lut=floats(1, 1, 4, 2),
            vector_axis=0,
        ),
    ]
    return [
        mb.constexpr_blockwise_shift_scale(
            data=codes("int4", 6, 8), scale=floats(6, 2), offset=codes("int4", 6, 2)
        ),
        mb.constexpr_blockwise_shift_scale(
            data=codes("uint8", 6, 8), scale=floats(1, 8), offset=floats(1, 8)
        ),
        mb.constexpr_lut_to_dense(indices=codes("uint3", 6, 8), lut=floats(3, 1, 8, 1)),
        mb.constexpr_lut_to_dense(indices=codes("uint1", 6, 4), lut=floats(2, 1, 2, 2), vector_axis=1),
        mb.constexpr_lut_to_dense(indices=codes("uint2", 6, 8), lut=palette),
        mb.constexpr_sparse_to_dense(nonzero_data=floats(mask.sum()), mask=mask),
        *(mb.constexpr_sparse_to_dense(nonzero_data=values, mask=kept) for kept, values in pruned),
    ]


def restored(var):
    op = var.op
    if not any(part.op.op_type.startswith("constexpr_") for part in op.inputs.values()):
        found = var.val if op.op_type == "const" else op.materialized_val_inference()
        return found[op.outputs.index(var)] if len(op.outputs) > 1 else found
    parts = {name: restored(part) for name, part in op.inputs.items()}
    return op.decompress(**{name: parts.get(name) for name in op.input_spec.input_types})


def compressed(name, make, target):
    def layers(x):
        weights = make()
        ANSWERS[name] = {w.name: restored(w).tolist() for w in weights}
        return [mb.linear(x=x, weight=weight) for weight in weights]

    save(name, program(layers, (1, 8), target=target), target)


def functions():
    """One function fills a cache, and the default one only reads it."""
    target, weight = ct.target.iOS18, floats(8, 8, dtype=np.float16)

    def prompt(x, cache):
        keys = mb.linear(x=x, weight=weight, name="keys")
        kept = mb.slice_update(x=mb.read_state(input=cache), update=keys, begin=[0, 0, 0], end=[1, 4, 8])
        return mb.coreml_update_state(state=cache, value=kept, name="filled")

    def extend(x, cache):
        keys = mb.read_state(input=cache)
        return mb.scaled_dot_product_attention(
            query=mb.linear(x=x, weight=weight), key=keys, value=keys, name="y"
        )

    merged = ct.utils.MultiFunctionDescriptor()
    with tempfile.TemporaryDirectory() as folder:
        for function, tokens in ((prompt, 4), (extend, 1)):
            specs = [mb.TensorSpec((1, tokens, 8), types.fp16), mb.StateTensorSpec((1, 16, 8), types.fp16)]
            path = f"{folder}/{function.__name__}.mlpackage"
            source = mb.program(input_specs=specs, opset_version=target)(function)
            ct.convert(source, minimum_deployment_target=target).save(path)
            merged.add_function(path, "main", function.__name__)
        merged.default_function_name = "extend"
        ct.utils.save_multifunction(merged, str(HERE / "functions.mlpackage"))


def resnet8(x):
    """MLPerf Tiny's image classifier, with its batch norms folded."""

    def conv(x, channels, size, stride=1):
        weight = floats(channels, x.shape[1], size, size)
        return mb.conv(x=x, weight=weight, bias=floats(channels), strides=[stride] * 2, pad_type="same")

    x = mb.relu(x=conv(x, 16, 3))
    for channels, stride in ((16, 1), (32, 2), (64, 2)):
        y = conv(mb.relu(x=conv(x, channels, 3, stride)), channels, 3)
        x = mb.relu(x=mb.add(x=conv(x, channels, 1, stride) if stride > 1 else x, y=y))
    x = mb.reshape(x=mb.avg_pool(x=x, kernel_sizes=[8, 8], pad_type="valid"), shape=[1, 64])
    return mb.softmax(x=mb.linear(x=x, weight=floats(10, 64), bias=floats(10)))


def resnets():
    """To keep them small, one loses its weights and the other has one bit for each."""
    save("resnet8.mlpackage", program(resnet8, (1, 3, 32, 32)))
    shutil.rmtree(HERE / "resnet8.mlpackage/Data/com.apple.CoreML/weights")
    spec = save("resnet8.mlmodel", program(resnet8, (1, 3, 32, 32))).get_spec()
    ct.utils.save_spec(
        quantization_utils._quantize_spec_weights(spec, 1, LINEAR), str(HERE / "resnet8.mlmodel")
    )


def classifier():
    """Layers of rank 5, on an image of two sizes."""
    builder = NeuralNetworkBuilder(
        [("image", datatypes.Array(3, 8, 8))], [("scores", datatypes.Array(3))], mode="classifier"
    )
    window = {"stride_height": 2, "stride_width": 2, "border_mode": "valid", "groups": 1, "has_bias": True}
    builder.add_convolution("conv", 3, 12, 3, 3, W=floats(3, 3, 3, 12), b=floats(12), input_name="image",
                            output_name="a", **window)  # fmt: skip
    builder.add_convolution("deconv", 12, 5, 2, 2, W=floats(2, 2, 12, 5), b=floats(5), is_deconv=True,
                            input_name="a", output_name="b", **window)  # fmt: skip
    builder.add_pooling("pool", 1, 1, 1, 1, "AVERAGE", "VALID", "b", "c", is_global=True)
    builder.add_simple_rnn("rnn", floats(7, 7), floats(7, 5), floats(7), 7, 5, "TANH", ["c"], ["d", "h"])
    builder.add_inner_product("dense", floats(3, 7), floats(3), 7, 3, True, "d", "e")
    builder.add_softmax("softmax", "e", "scores")
    builder.set_pre_processing_parameters(["image"], image_scale=0.5)
    builder.set_class_labels(["cat", "dog", "owl"], "label")
    flexible_shapes = ct.models.neural_network.flexible_shape_utils
    sizes = [flexible_shapes.NeuralNetworkImageSize(height, width) for height, width in ((8, 8), (8, 12))]
    flexible_shapes.add_enumerated_image_sizes(builder.spec, "image", sizes)
    ct.utils.save_spec(builder.spec, str(HERE / "classifier.mlmodel"))
    for name, bits, mode in (("linear", 5, LINEAR), ("table", 3, TABLE)):
        spec = quantization_utils._quantize_spec_weights(
            ct.utils.load_spec(str(HERE / "classifier.mlmodel")), bits, mode
        )
        ct.utils.save_spec(spec, str(HERE / f"{name}.mlmodel"))
        quantization_utils._dequantize_nn_spec(spec.neuralNetworkClassifier)
        layers = spec.neuralNetworkClassifier.layers
        ANSWERS[f"{name}.mlmodel"] = {
            f"{layer.name}_weights": list(getattr(layer, layer.WhichOneof("layer")).weights.floatValue)
            for layer in layers
            if layer.name in ("conv", "deconv", "dense")
        }


def pipelines():
    data, labels = floats(20, 3), [0, 1] * 10
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(2, max_depth=2, random_state=0))
    ct.converters.sklearn.convert(forest.fit(data, labels), ["a", "b", "c"], "label").save(
        str(HERE / "forest.mlmodel")
    )
    first = program(lambda x: mb.linear(x=x, weight=floats(6, 4), name="hidden"), (2, 4))
    second = program(lambda hidden: mb.linear(x=hidden, weight=floats(3, 6), name="y"), (2, 6))
    stages = [ct.convert(each, compute_precision=ct.precision.FLOAT32) for each in (first, second)]
    ct.utils.make_pipeline(*stages).save(str(HERE / "pipeline.mlpackage"))


if __name__ == "__main__":
    for package in HERE.glob("*.mlpackage"):
        shutil.rmtree(package)
    flexible()
    for name in ("control.mlpackage", "control.mlmodel"):
        save(name, program(control, (2, 3)))
    compressed("ios16.mlpackage", compressed_before_ios18, ct.target.iOS16)
    compressed("ios18.mlpackage", compressed_since_ios18, ct.target.iOS18)
    functions()
    resnets()
    classifier()
    pipelines()
    lines = [f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in ANSWERS.items()]
    (HERE / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
