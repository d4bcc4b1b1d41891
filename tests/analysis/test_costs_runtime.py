"""A model keeps its figures when ONNX Runtime's own tools optimize or quantize it."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper
from onnxruntime import quantization

import graphdot
from tests.support.downloads import minilm
from tests.support.files import case
from tests.support.models import floats, onnx_model, run_onnx

node = helper.make_node
Level = onnxruntime.GraphOptimizationLevel


def weights_of(**shapes):
    return {name: floats(*shape, seed=seed) for seed, (name, shape) in enumerate(shapes.items())}


def convnet():
    nodes = [
        node("Conv", ["x", "w1", "b1"], ["c1"], pads=[1] * 4),
        node("Relu", ["c1"], ["r1"]),
        node("Conv", ["r1", "w2", "b2"], ["c2"], pads=[1] * 4),
        node("Add", ["c2", "r1"], ["s"]),
        node("MaxPool", ["s"], ["p"], kernel_shape=[2, 2], strides=[2, 2]),
        node("Resize", ["p", "", "scales"], ["u"], mode="linear"),
        node("GlobalAveragePool", ["u"], ["g"]),
        node("Flatten", ["g"], ["f"]),
        node("Gemm", ["f", "w3", "b3"], ["d"]),
        node("Sigmoid", ["d"], ["e"]),
        node("MatMul", ["e", "w4"], ["m"]),
        node("Softmax", ["m"], ["y"]),
    ]
    weights = weights_of(
        w1=(16, 16, 3, 3), b1=(16,), w2=(16, 16, 3, 3), b2=(16,), w3=(16, 48), b3=(48,), w4=(48, 10)
    )
    return onnx_model(
        nodes, {"x": [1, 16, 8, 8]}, {"y": [1, 10]}, weights | {"scales": np.float32([1, 1, 2, 2])}
    )


def layer_flops(source):
    model = graphdot.load(source)
    costs = graphdot.costs(model)
    return sum(costs.node(n).flops for n in model.main.nodes if n.info.category == "layer")


def assert_same_parameters(original, copy, ops):
    before, after = graphdot.costs(original), graphdot.costs(copy)
    assert ops <= after.ops.keys()
    assert (after.total.parameters, after.total.is_partial) == (before.total.parameters, False)
    return before.total, after.total


def optimized(source, level, path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, str(path)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(source.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return path


@pytest.mark.parametrize("level", [Level.ORT_ENABLE_EXTENDED, Level.ORT_ENABLE_ALL])
def test_the_optimizer(level, tmp_path):
    copy = optimized(convnet(), level, tmp_path / "m.onnx")
    before, after = assert_same_parameters(convnet(), copy, {"FusedGemm"})
    assert after.flops == before.flops


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self._left = iter([{"x": floats(1, 16, 8, 8)}])

    def get_next(self):
        return next(self._left, None)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("form", "ops"),
    [
        ("QOperator", {"QLinearConv", "QGemm", "QLinearMatMul", "QLinearAdd", "QLinearSoftmax"}),
        ("QDQ", {"DequantizeLinear"}),
        ("dynamic", {"ConvInteger", "MatMulInteger"}),
    ],
)
def test_the_quantizer(form, ops, per_channel, tmp_path):
    onnx.save(convnet(), source := tmp_path / "m.onnx")
    copy = tmp_path / "q.onnx"
    if form == "dynamic":
        quantization.quantize_dynamic(source, copy, per_channel=per_channel)
    else:
        quantization.quantize_static(
            source, copy, Samples(), quantization.QuantFormat[form], per_channel=per_channel
        )
    before, after = assert_same_parameters(source, copy, ops)
    assert layer_flops(copy) == layer_flops(source)
    assert after.weight_bytes < before.weight_bytes / 3


def test_a_quantized_lstm(tmp_path):
    lstm = node("LSTM", ["x", "w", "r", "b"], ["y"], "lstm", hidden_size=8)
    weights = weights_of(w=(1, 32, 4), r=(1, 32, 8), b=(1, 64))
    onnx.save(
        onnx_model([lstm], {"x": [5, 2, 4]}, {"y": [5, 1, 2, 8]}, weights), source := tmp_path / "m.onnx"
    )
    quantization.quantize_dynamic(source, copy := tmp_path / "q.onnx")
    before, after = assert_same_parameters(source, copy, {"DynamicQuantizeLSTM"})
    assert after.flops == before.flops


@pytest.mark.parametrize(
    ("bits", "form", "ops"),
    [
        (2, "QOperator", {"MatMulNBits"}),
        (4, "QOperator", {"MatMulNBits", "GatherBlockQuantized"}),
        (8, "QOperator", {"MatMulNBits"}),
        (4, "QDQ", {"DequantizeLinear"}),
    ],
)
def test_packed_weights(bits, form, ops, tmp_path):
    from onnxruntime.quantization import matmul_nbits_quantizer as nbits

    nodes = [node("Gather", ["table", "ids"], ["e"], "embed"), node("MatMul", ["e", "w"], ["y"], "dense")]
    # The second block of each column is padded.
    source = onnx_model(
        nodes, {"ids": [1, 3]}, {"y": [1, 3, 24]}, weights_of(table=(10, 48), w=(48, 24)), opset=21
    )
    source.graph.input[0].type.tensor_type.elem_type = TensorProto.INT64
    quantized = ("MatMul", "Gather") if "GatherBlockQuantized" in ops else ("MatMul",)
    config = nbits.DefaultWeightOnlyQuantConfig(
        32, quant_format=quantization.QuantFormat[form], op_types_to_quantize=quantized, bits=bits
    )
    onnx.save(source, tmp_path / "m.onnx")
    quantizer = nbits.MatMulNBitsQuantizer(str(tmp_path / "m.onnx"), bits=bits, algo_config=config)
    quantizer.process()
    assert_same_parameters(source, quantizer.model.model, ops)
    assert layer_flops(quantizer.model.model) == layer_flops(source)


def test_a_four_bit_product():
    model = graphdot.load(case("nbits.onnx"))
    product = next(member for member in model.main.nodes if member.op == "MatMulNBits")
    cost = graphdot.costs(model, dims={"batch": 1, "seq": 3}).node(product)
    assert (cost.parameters, cost.weight_bytes, cost.flops) == (2048, 1024, 3 * 4096)


def runtime_model(op, inputs, weights=None, domain="com.microsoft", outputs=("y",), **attributes):
    """One op, which is also run, so that its inputs are known to be such as the runtime takes."""
    shapes = {name: shape for name, shape in inputs.items() if name and shape}
    single = node(op, list(inputs), outputs, domain=domain, **attributes)
    model = onnx_model([single], shapes, dict.fromkeys(outputs), weights, opset=23)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    run_onnx(model, {name: floats(*shape) for name, shape in shapes.items()})
    return model


def spelt_out_attention(queries, keys):
    """Two items, each with 4 heads of size 8."""
    nodes = [node("MatMul", "qk", "s"), node("Softmax", "s", "p"), node("MatMul", "pv", "y")]
    shapes = {"q": [2, 4, queries, 8], "k": [2, 4, 8, keys], "v": [2, 4, keys, 8]}
    return graphdot.costs(onnx_model(nodes, shapes, {"y": None})).total.flops


CACHES = ("y", "new_keys", "new_values")
LENGTHS = {"lengths": np.int32([5, 5]), "total": np.int32(6)}
GROUPS = {"num_heads": 4, "kv_num_heads": 2, "outputs": CACHES, "weights": LENGTHS}
GROUP_PAST = {"pk": [2, 2, 5, 8], "pv": [2, 2, 5, 8], "lengths": None, "total": None}


@pytest.mark.parametrize(
    ("op", "inputs", "options", "lengths"),
    [
        ("Attention", {"q": [2, 4, 3, 8], "k": [2, 2, 5, 8], "v": [2, 2, 5, 8]}, {"domain": ""}, (3, 5)),
        (
            "Attention",
            {
                "q": [2, 3, 32],
                "k": [2, 3, 16],
                "v": [2, 3, 16],
                "": None,
                "pk": [2, 2, 4, 8],
                "pv": [2, 2, 4, 8],
            },
            {"domain": "", "q_num_heads": 4, "kv_num_heads": 2, "outputs": CACHES},
            (3, 7),
        ),
        ("MultiHeadAttention", {"q": [2, 3, 32], "k": [2, 5, 32], "v": [2, 5, 32]}, {"num_heads": 4}, (3, 5)),
        (
            "MultiHeadAttention",
            {"q": [2, 3, 32], "k": [2, 4, 5, 8], "v": [2, 4, 5, 8]},
            {"num_heads": 4},
            (3, 5),
        ),
        (
            "GroupQueryAttention",
            {"q": [2, 1, 32], "k": [2, 1, 16], "v": [2, 1, 16], **GROUP_PAST},
            GROUPS,
            (1, 6),
        ),
    ],
)
def test_fused_attention_costs_what_it_would_spelt_out(op, inputs, options, lengths):
    total = graphdot.costs(runtime_model(op, inputs, **options)).total
    assert (total.flops, total.parameters) == (spelt_out_attention(*lengths), 0)


def test_attention_with_its_projections_and_its_quantized_form(tmp_path):
    inputs, weights = {"x": [2, 3, 20], "w": None, "b": None}, weights_of(w=(20, 96), b=(96,))
    model = runtime_model("Attention", inputs, weights, name="attention", num_heads=4)
    assert graphdot.costs(model).total.flops == 2 * 6 * 20 * 96 + spelt_out_attention(3, 3)
    onnx.save(model, source := tmp_path / "m.onnx")
    quantization.quantize_dynamic(source, copy := tmp_path / "q.onnx", per_channel=True)
    assert_same_parameters(source, copy, {"QAttention"})
    assert layer_flops(copy) == layer_flops(source)


def test_the_case_of_grouped_queries():
    assert graphdot.costs(case("gqa.onnx")).ops["GroupQueryAttention"].flops == 4 * 3 * 3 * (4 * 16 + 5)


def test_rotary_tables_are_no_parameters():
    weights = {"at": np.int64([0]), **weights_of(cos=(16, 4), sin=(16, 4))}
    model = runtime_model("RotaryEmbedding", {"x": [1, 2, 3, 8], **dict.fromkeys(weights)}, weights)
    total = graphdot.costs(model).total
    assert (total.parameters, total.flops) == (0, 3 * 48)


@pytest.mark.parametrize("bits", [None, 4, 8])
def test_a_token_meets_only_its_experts(bits):
    experts, hidden, inner = 4, 32, 64
    shapes = {"up": (experts, 2 * inner, hidden), "down": (experts, hidden, inner)}
    weights, names = {}, ["x", "router"]
    for name, shape in shapes.items():
        if bits:
            weights[name] = np.ones((*shape[:2], shape[2] * bits // 8), np.uint8)
            weights[f"{name}_scales"] = floats(*shape[:2])
        else:
            weights[name] = floats(*shape)
        weights[f"{name}_bias"] = floats(*shape[:2])
    inputs = dict(zip(names, ([3, hidden], [3, experts]), strict=True)) | dict.fromkeys(weights)
    options = {"k": 2, "activation_type": "swiglu", "swiglu_fusion": 1, "expert_weight_bits": bits}
    total = graphdot.costs(runtime_model("QMoE" if bits else "MoE", inputs, weights, **options)).total
    assert total.parameters == experts * (3 * hidden * inner + 2 * inner + hidden)
    assert total.flops == 3 * 2 * (2 * 3 * hidden * inner)


@pytest.mark.parametrize(("mode", "per_output"), [("nearest", 0), ("linear", 8), ("cubic", 32)])
def test_resizing_costs_the_same_in_both_dialects(mode, per_output):
    import tensorflow as tf

    resize = node("Resize", ["x", "", "scales"], ["y"], mode=mode)
    model = onnx_model([resize], {"x": [1, 3, 4, 4]}, {"y": None}, {"scales": np.float32([1, 1, 2, 2])})
    method = mode if mode == "nearest" else f"bi{mode}"
    function = tf.function(lambda x: tf.image.resize(x, [8, 8], method), autograph=False)
    for source in (model, function.get_concrete_function(tf.TensorSpec([1, 4, 4, 3]))):
        total = graphdot.costs(source).total
        assert (total.flops, total.parameters, total.is_partial) == (per_output * 3 * 64, 0, False)


def test_the_transformer_fusions_on_minilm():
    from onnxruntime.transformers.optimizer import optimize_model

    path = minilm()
    fused = optimize_model(str(path), "bert", num_heads=12, hidden_size=384, opt_level=0).model
    before, after = (graphdot.costs(m, dims={"sequence_length": 128}) for m in (path, fused))
    assert {"Attention", "SkipLayerNormalization", "BiasGelu"} <= after.ops.keys()
    assert (after.total.parameters, after.total.is_partial) == (before.total.parameters, False)
    # A fused op adds its bias for nothing, and a GELU that is spelt out takes five ops.
    assert after.total.flops == pytest.approx(before.total.flops, rel=0.005)
