"""Each rule for one of ONNX Runtime's kernels, against a run of that kernel."""

import re

import numpy as np
import onnx
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as registry

from graphdot.dialects.onnx.inference.kernels.infer import RULES
from tests.support.runtime import unknown_in_a_run
from tests.support.shapes import Inferred

SIZES = ({"N": 2, "L": 6, "P": 3}, {"N": 3, "L": 11, "P": 5})
CONSTANTS = """float s = {0.5}, uint8 z = {0}, int8 sz = {0}, int64 two = {2}, int64 four = {4},
    int64[1] zero = {0}, int32[1] i1 = {1}, int32[1] i2 = {2}, int32[1] i20 = {20}"""
X, IMAGE, BYTES = "float[N,L,8] x", "float[N,16,L,7] x", "uint8[N,4,L,8] x"
ROTARY = f"{X}, int64[N,L] at, float[32,2] c"
EXPERTS = "float[N,16] x, float[N,2] r"
# The total length, and each sequence's last position, as the LLM builder computes them.
LENGTHS = """a = Shape<start=1,end=2>(x) b = Shape<start=2,end=3>(past) c = Add(a, b) total = Cast<to=6>(c)
    n = Shape<end=1>(x) last = Sub(total, i1) lens = Expand(last, n) """
DECODER = """decoder = d (int32[B,S] input_ids, int32[B,S] position_ids, int32[B,T] attention_mask,
        float[2,B,1,Q,4] past_0) => (float[B,S,4] logits, float[2,B,1,T,4] present_0) {
    table = Constant<value = float[4,4] {0,1,2,3, 0,1,2,3, 0,1,2,3, 0,1,2,3}>()
    logits = Gather(table, input_ids)
    axes = Constant<value_ints=[0,2]>() e = Unsqueeze(logits, axes) kv = Concat<axis=0>(e, e)
    present_0 = Concat<axis=3>(past_0, kv) }, eos_token_id=0, pad_token_id=0, vocab_size=4"""
TREE = """nodes_treeids=[0], nodes_nodeids=[0], nodes_featureids=[0], nodes_modes=["LEAF"],
    nodes_values=[0.0], nodes_truenodeids=[0], nodes_falsenodeids=[0]"""
VECTORS = """classlabels_ints=[0,1,2,3], vectors_per_class=[1,1,1,1], support_vectors=[1.0,2.0,3.0,4.0],
    coefficients=[1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0], rho=[0.0,0.0,0.0,0.0,0.0,0.0],
    kernel_params=[1.0,0.0,1.0]"""
SIX = "[1.0,1.0,1.0,1.0,1.0,1.0]"


def ints(name, *values, dtype="int64"):
    return f"{name} = Constant<value = {dtype}[{len(values)}] {{{', '.join(map(str, values))}}}>() "


# Inputs and nodes. `ms`, `nchwc` and `ml` stand for domains. No rule can know the tensors `open…`.
CASES = [
    # Elements and normalisation
    *((X, f"y = ms.{op}(x)") for op in ("Gelu", "FastGelu", "QuickGelu", "SampleOp", "ScaledSiLU", "Trilu")),
    (f"{X}, float[8] b", "y = ms.BiasGelu(x, b)"),
    ("float[N,1,1] x", "y = ms.Inverse(x)"),
    ("int32[N,L] x", "y = ms.MurmurHash3(x) w = ms.MurmurHash3<positive=0>(x)"),
    (X, "q = ms.QuantizeLinear(x, s) r = ms.QuantizeLinear(x, s, sz) y = ms.DequantizeLinear(r, s, sz)"),
    (f"{X}, uint16 wide", "q = ms.QuantizeLinear(x, s, wide) y = ms.DequantizeLinear(q, s, wide)"),
    (BYTES, "y = ms.QLinearLeakyRelu(x, s, z, s, z) w = ms.QLinearSigmoid(x, s, z, s, z)"),
    (BYTES, "y = ms.QLinearSoftmax<opset=13>(x, s, z, s, z)"),
    ("uint8[N,1,8] a, uint8[L,1] b", "y = ms.QLinearAdd(a, s, z, b, s, z, s, z)"),
    ("uint8[8] a, uint8[N,L,1] b", "y = ms.QLinearMul(a, s, z, b, s, z, s, z)"),
    ("bool[N,1,1] c, uint8[L,1] a, uint8[8] b", "y = ms.QLinearWhere(c, a, s, z, b, s, z, s, z)"),
    (f"{X}, float[L,8] g", "y, r = SimplifiedLayerNormalization<axis=1>(x, g)"),
    (f"{X}, float[8] g", "y, m, r, t = ms.SkipLayerNormalization(x, x, g, g)"),
    (f"{X}, float[L,8] k, float[8] g", 'y, "", "", t = ms.SkipSimplifiedLayerNormalization(x, k, g)'),
    (f"{IMAGE}, float[16] g", "y = GroupNormalization<num_groups=16>(x, g, g)"),
    (X, "y = ms.BranchwiseRMSNorm<num_branches=2>(x)"),
    (f"{X}, float[4] g", "y = ms.GatedRMSNorm(x, g, x)"),
    (f"{X}, float[N,L,1] g", "y = ms.GatedAdd(x, x, g)"),
    (f"{X}, float[8] g", "d, b = ms.LinearAttentionGate(x, g, g, x)"),
    (f"{X}, float[N,L,2,8] k, float[2,8] g", "y, w = ms.EngramGate(k, k, x, g, g, g)"),
    (f"{X}, float[N,L,2] m", "y = ms.HyperConnectionPreMix<num_branches=2>(x, m)"),
    (
        "float[N,2,8] x, float[N,2] m",
        "y = ms.HyperConnectionPreMix(x, m) w = ms.HyperConnectionPostMix(x, y, m)",
    ),
    (X, "y = MemcpyFromHost(x) w = MemcpyToHost(y)"),
    # Rearranging
    ("uint8[N,L] a, uint8[N,3] b", "y = ms.QLinearConcat<axis=-1>(s, z, a, s, z, b, s, z, a, s, z)"),
    (X, ints("a", -1, dtype="int32") + "y = ms.ExpandDims(x, a) w = ms.ExpandDims(x, i1)"),
    (f"{X}, int64[5,2] i", "y = ms.GatherND(x, i)"),
    ("uint8[4,16] w, int64[N,L] i, float[4,2] c", "y = ms.GatherBlockQuantized<block_size=16>(w, i, c)"),
    (
        "uint8[4,32] w, int64[N] i, float[4,2] c",
        "y = ms.GatherBlockQuantized<block_size=16, bits=8>(w, i, c)",
    ),
    (
        "float[4,32] f, int64[N] i, float[4,2] c",
        "unread = Cast<to=22>(f) y = ms.GatherBlockQuantized<block_size=16>(unread, i, c)",
    ),
    ("uint8[4,18] w, int64[N,L] i", "y = ms.GatherPacked<K=32, packed_type=2, output_dtype=1>(w, i)"),
    (X, ints("p", 0, 1, 2, 0, 3, -1) + "y = ms.Pad(x, p)"),
    ("int64 n", "y = ms.Range(two, four) w = ms.Range(two, four, two) open = ms.Range(n, four)"),
    ("float[L] x", "open1, i, open2 = ms.Unique(x)"),
    ("string[N] x", 'open = ms.Tokenizer<mark=0, mincharnum=1, pad_value="", separators=[" "]>(x)'),
    ("int32[N,L] x, float[5,1,2,3] w, float[5] b, float[4,3] c", "y = ms.WordConvEmbedding(x, w, b, c)"),
    ("int64[L] a, int64[P] b", "y, i = ms.BifurcationDetector(a, b, zero)"),
    ("float[N,L] x", "open = ms.DynamicTimeWarping(x)"),
    ("int64[N,L] i, float[N,9] x", "y = ms.NGramRepeatBlock<ngram_size=2>(i, x)"),
    (X, "a, b, c = Split<axis=1, num_outputs=3>(x)"),
    # Products
    ("float[N,8] a, float[L,8] b", "y = ms.CDist(a, b)"),
    ("float[8,N] a, float[L,8] b", 'y = ms.FusedGemm<transA=1, transB=1, activation="Relu">(a, b)'),
    (f"{X}, float[8] v", "y = ms.FusedMatMul<transB=1>(x, x) w = ms.FusedMatMul<transB=1>(x, v)"),
    (X, "y = ms.TransposeMatMul<transA=1>(x, x)"),
    ("float[L,N,2,8] a, float[8,N,2,5] b", "y = ms.FusedMatMul<transBatchA=1, transBatchB=1>(a, b)"),
    ("float[8,N,L] a, float[N,8,5] b", "y = ms.FusedMatMul<transBatchA=1, transA=1>(a, b)"),
    (f"{X}, uint8[8,5] w", "y = ms.DynamicQuantizeMatMul(x, w, s)"),
    (f"{BYTES}, int8[8,5] w", "y = ms.MatMulIntegerToFloat(x, w, s, s)"),
    ("int16[N,8] a, int16[8,L] b", "y = ms.MatMulInteger16(a, b)"),
    ("uint8[N,8] a, uint8[5,8] b", "y = ms.QGemm<transB=1>(a, s, z, b, s, z)"),
    ("uint8[N,8] a, uint8[8,5] b", "y = ms.QGemm(a, s, z, b, s, z, , s, z)"),
    ("float[N,L,32] x, uint8[5,2,8] w, float[10] c", "y = ms.MatMulNBits<K=32, N=5, block_size=16>(x, w, c)"),
    (
        "float[N,32] x, uint8[80] w, float[10] c",
        "y = ms.MatMulBnb4<K=32, N=5, block_size=16, quant_type=1>(x, w, c)",
    ),
    (f"{EXPERTS}, float[2,32,16] u, float[2,16,32] d", "y = ms.MoE<k=1>(x, r, u, , d)"),
    (
        f"{EXPERTS}, uint8[2,32,8] u, float[2,32] us, uint8[2,16,8] d, float[2,16] ds",
        'y = ms.QMoE<k=1, activation_type="swiglu", swiglu_fusion=1>(x, r, u, us, , d, ds)',
    ),
    (f"{X}, float[8] b", "y = ms.MoEGroupRouter<top_k=2>(x, b)"),
    # Windows
    (
        f"{IMAGE}, float[4,16,3,2] w",
        'y = ms.FusedConv<activation="Relu", strides=[2,3], pads=[1,0,0,1]>(x, w)',
    ),
    (f"{IMAGE}, float[4,16,3,2] w", 'y = Conv<auto_pad="SAME_LOWER", strides=[2,3]>(x, w)'),
    (
        f"{BYTES}, uint8[5,4,2,3] w",
        "y = ConvInteger<dilations=[2,2]>(x, w) v = QLinearConv(x, s, z, w, s, z, s, z)",
    ),
    (f"{BYTES}, uint8[5,8,2,3] w", "y = ms.QLinearConv<channels_last=1>(x, s, z, w, s, z, s, z)"),
    (
        f"{IMAGE}, float[16,2,3,3] w",
        ints("p", 1, 0, 0, 1) + "y = ms.ConvTransposeWithDynamicPads<strides=[2,2], group=2>(x, w, p)",
    ),
    (BYTES, "y = ms.NhwcMaxPool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1>(x)"),
    (BYTES, "y = ms.QLinearAveragePool<kernel_shape=[3,2], strides=[2,2]>(x, s, z, s, z)"),
    (BYTES, "y = ms.QLinearAveragePool<kernel_shape=[3,2], channels_last=1>(x, s, z, s, z)"),
    (BYTES, "y = ms.QLinearGlobalAveragePool(x, s, z, s, z)"),
    (BYTES, "y = ms.QLinearGlobalAveragePool<channels_last=1>(x, s, z, s, z)"),
    (f"{IMAGE}, int32[N,16,L,7] m", "y = ms.MaxpoolWithMask<kernel_shape=[2,2]>(x, m)"),
    (IMAGE, "y, i = MaxPool<kernel_shape=[2,2], strides=[3,3], pads=[1,0,1,0], ceil_mode=1>(x)"),
    (IMAGE, 'y = AveragePool<kernel_shape=[3,3], strides=[2,2], auto_pad="SAME_UPPER">(x)'),
    (IMAGE, "y = LpPool<kernel_shape=[2,2], dilations=[2,2]>(x)"),
    (IMAGE, ints("k", 1, 1, 0.7, 1.5, dtype="float") + "y = Resize(x, , k)"),
    (X, "y = ms.UnfoldTensor<size=3, step=2, dim=1>(x) w = ms.UnfoldTensor<size=2>(x)"),
    (
        f"{IMAGE}, float[P,4] r, int32[P] i",
        ints("c", 3, 5, dtype="int32") + "y = ms.CropAndResize(x, r, i, c)",
    ),
    (f"{IMAGE}, float[N,P,3,2] g", "y = ms.GridSample(x, g)"),
    (
        f"{IMAGE}, float[32,16,3,3] w",
        """a = nchwc.ReorderInput(x) b = nchwc.Conv<pads=[1,1,1,1]>(a, w)
        c = nchwc.Upsample<scales=[1,1,2,3]>(b)
        d = nchwc.MaxPool<kernel_shape=[3,3], strides=[2,2]>(c) e = nchwc.AveragePool<kernel_shape=[2,2]>(d)
        f = nchwc.GlobalMaxPool(e) g = nchwc.GlobalAveragePool(e) h = nchwc.ReorderOutput<channels=30>(e)
        i = nchwc.ReorderOutput<channels=30, channels_last=1>(e)""",
    ),
    (
        "float[N,L,7,16] x, float[N,4,L,7] v",
        "y = nchwc.ReorderInput<channels_last=1>(x) open = nchwc.ReorderInput(v)",
    ),
    ("float[N,2,L] x, int64[N,2,L] i", "y = MaxUnpool<kernel_shape=[3], strides=[2], pads=[1,0]>(x, i)"),
    # Signals
    ("float[N,L,1] x, float[4] w", "y = STFT(x, two, , four) v = STFT<onesided=0>(x, four, w)"),
    ("float[N,L,1] x", "y = DFT<onesided=1>(x) w = DFT<inverse=1, onesided=0>(x, four)"),
    (
        "float[N,L,1] x",
        """d = Shape<start=1,end=2>(x) n = Squeeze(d) m = Mul(n, two) y = DFT<onesided=1>(x, m)
        a = HannWindow(n) b = HammingWindow(n) c = BlackmanWindow(m) rate = Mul(four, four)
        e = MelWeightMatrix(two, n, rate, s, s)""",
    ),
    # Attention
    (f"{X}, float[8,24] w, float[24] b", "y = ms.Attention<num_heads=2>(x, w, b)"),
    (f"{X}, float[8,20] w, float[20] b", "y = ms.Attention<num_heads=2, qkv_hidden_sizes=[4,4,12]>(x, w, b)"),
    (
        f"{X}, float[8,12] w, float[12] b, float[2,N,2,P,2] p",
        "y, r = ms.Attention<num_heads=2>(x, w, b, , p)",
    ),
    (
        "uint8[N,L,8] x, uint8[8,12] w, float[12] b, float[2,N,2,P,2] p",
        "y, r = ms.QAttention<num_heads=2>(x, w, b, s, s, , z, z, p)",
    ),
    (f"{X}, float[N,P,8] k, float[N,P,12] v", "y, a, b, qk = ms.MultiHeadAttention<num_heads=2>(x, k, v)"),
    (f"{X}, float[N,2,P,4] p", "y, a, b, qk = ms.MultiHeadAttention<num_heads=2>(x, x, x, , , , p, p)"),
    (f"{X}, float[N,2,P,4] k", "y = ms.MultiHeadAttention<num_heads=2>(x, k, k)"),
    (
        "float[N,1,8] x, float[N,2,L,4] p",
        """y, a, b, qk = ms.DecoderMaskedMultiHeadAttention<num_heads=2, past_present_share_buffer=1,
        output_qk=1>(x, x, x, , , p, p, i2)""",
    ),
    ("float[N,1,8] x, float[N,2,P,4] k", "y = ms.DecoderMaskedMultiHeadAttention<num_heads=2>(x, k, k)"),
    (
        "float[1,L,32] x, float[1,L,16] k, float[1,2,P,8] past",
        LENGTHS
        + """y, pk, pv, qk = ms.GroupQueryAttention<num_heads=4, kv_num_heads=2, qk_output=1>
        (x, k, k, past, past, lens, total)""",
    ),
    (
        "float[N,1,64] x, float[N,2,P,8] past",
        LENGTHS
        + "y, k, v = ms.GroupQueryAttention<num_heads=4, kv_num_heads=2>(x, , , past, past, lens, total)",
    ),
    (
        "float[1,1,64] x, float[1,2,L,8] past",
        """y, k, v, qk = ms.GroupQueryAttention<num_heads=4, kv_num_heads=2, qk_output=1>
        (x, , , past, past, i1, i2)""",
    ),
    ("float[1,2,64] x", "y, k, v = ms.GroupQueryAttention<num_heads=4, kv_num_heads=2>(x, , , , , i1, i2)"),
    (ROTARY, "y = ms.RotaryEmbedding(x, at, c, c)"),
    (
        "float[N,L,12] x, int64[3,N,L] at, float[32,3] c",
        "y = ms.MRotaryEmbedding<mrope_section=[1,1,1], num_heads=2>(x, at, c, c)",
    ),
    ("int32[N,L] i, float[20,8] w, float[8] g", "y, m, e = ms.EmbedLayerNormalization(i, , w, w, , g, g, i)"),
    (
        "int32[N,L] i, uint8[20,8] w, uint8[8] g",
        "y, m = ms.QEmbedLayerNormalization(i, , w, w, , g, g, i, s, s, , s, s, z, z, , z, z)",
    ),
    ("int32[N,L] x", f"y, a, b = ms.BeamSearch<{DECODER}>(x, i20, i1, i2, i1, s)"),
    ("int32[N,L] x", f"y = ms.GreedySearch<{DECODER}>(x, i20)"),
    ("int32[N,L] x", f"y = ms.Sampling<{DECODER}>(x, i20)"),
    # States
    (
        f"{X}, uint8[1,8,12] w, uint8[1,3,12] r, float[1] c, uint8[1] o",
        "y, h, k = ms.DynamicQuantizeLSTM<hidden_size=3>(x, w, r, , , , , , c, o, c, o)",
    ),
    (
        """float[L,N,8] x, float[1,12,10] w, float[1,12,3] r, float[1,3,5] q, float[1,2,5] mw, float[1,5] v,
        float[N,P,2] m""",
        "y, h, c = ms.AttnLSTM<hidden_size=3>(x, w, r, , , , , , q, mw, v, m)",
    ),
    (
        "float[N,4,L] x, float[4,1,3] w",
        "y, a = ms.CausalConvWithState(x, w) v, b = ms.CausalConvWithState(x, w, , a)",
    ),
    (f"{X}, float[8,1,3] w", "y, a = ms.CausalConvWithState<channels_last=1, dilation=2>(x, w)"),
    (
        "float[6,4] x, float[4,1,3] w, float[2,4,2] p",
        ints("ends", 0, 2, 6, dtype="int32") + "y, a = ms.VarlenCausalConvWithState(x, w, ends, , p)",
    ),
    (
        f"{X}, float[N,L,4] k, float[N,L,3] v",
        'y, a = ms.LinearAttention<q_num_heads=2, kv_num_heads=1, update_rule="linear">(x, k, v)',
    ),
    (
        "float[N,L,1,4] q, float[N,L,2,3] v, float[N,L,2] g, float[N,2,3,4] p",
        "y, a = ms.GatedDeltaNet(q, q, v, , g, g, p) w, b = ms.GatedDeltaNet(q, q, v, , g, g)",
    ),
    ("float[N,L,14] q, float[N,L,2] g, float[N,2,3,4] p", "y, a = ms.GatedDeltaNet(q, , , , g, g, p)"),
    (
        "int64[N,L] x, int64[3] m, int64[4] v",
        "y, p = ms.NGramHashMapping<max_ngram_size=3, n_head_per_ngram=2, pad_id=0>(x, m, v)",
    ),
    (
        "int64[6] x, int64[3] m, int64[4] v",
        ints("ends", 0, 2, 6, dtype="int32")
        + "y, p = ms.VarlenNGramHashMapping<max_ngram_size=3, n_head_per_ngram=2, pad_id=0>(x, m, v, ends)",
    ),
    # Classical machine learning
    ("float[N,4] x", "y = ml.Scaler<offset=[0.0], scale=[1.0]>(x) w = ml.Normalizer(y)"),
    ("float[N,4] x", "y = ml.Imputer<imputed_value_floats=[0.0]>(x)"),
    ("int64[N,4] x", 'y = ml.LabelEncoder<keys_int64s=[1], values_strings=["a"]>(x)'),
    (
        f"{X}, float[L] v, int64[2,3] i",
        "y = ml.ArrayFeatureExtractor(x, i) w = ml.ArrayFeatureExtractor(v, i)",
    ),
    ("float[N,4] x", "y = ml.FeatureVectorizer<inputdimensions=[4,2]>(x, x)"),
    ("float[N,1] x", "y = ml.LinearRegressor<coefficients=[1.0,2.0], targets=2>(x)"),
    ("float[N,1] x", "y = ml.SVMRegressor<coefficients=[1.0], rho=[0.0], kernel_params=[1.0,0.0,1.0]>(x)"),
    (
        "float[N,1] x",
        "y, p = ml.LinearClassifier<coefficients=[1.0], intercepts=[0.0], classlabels_ints=[0,1]>(x)",
    ),
    (
        "float[2] x",
        f"""y, p = ml.LinearClassifier<coefficients={SIX}, intercepts=[0.0,0.0,0.0],
        classlabels_ints=[0,1,2]>(x)""",
    ),
    ("float[N,1] x", f"y, p = ml.SVMClassifier<{VECTORS}>(x)"),
    ("float[N,1] x", f"y, p = ml.SVMClassifier<{VECTORS}, prob_a={SIX}, prob_b={SIX}>(x)"),
    (
        "float[N,4] x",
        f"""y = ml.TreeEnsembleRegressor<{TREE}, n_targets=2, target_treeids=[0], target_nodeids=[0],
        target_ids=[0], target_weights=[1.0]>(x)""",
    ),
    (
        "float[N,4] x",
        f"""y, p = ml.TreeEnsembleClassifier<{TREE}, classlabels_int64s=[0,1,2], class_treeids=[0],
        class_nodeids=[0], class_ids=[0], class_weights=[1.0]>(x)""",
    ),
]
# For opset 7.
OLD_CASES = [
    (IMAGE, "a = Affine(x) b = Scale(x) c = ThresholdedRelu(x) d = MeanVarianceNormalization(x)"),
    (IMAGE, "a = ScaledTanh<alpha=1.0, beta=1.0>(x) b = ParametricSoftplus<alpha=1.0, beta=1.0>(x)"),
    ("float[N,1,L,7] x", "y = ImageScaler<bias=[0.0]>(x)"),
    (IMAGE, "y = Crop<border=[1,2,0,1]>(x) w = Crop<border=[1,1,0,0], scale=[2,3]>(x)"),
    (IMAGE, "y = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)"),
    (f"{X}, float[8] g", "y, m, r = LayerNormalization(x, g, g)"),
    (
        X,
        ints("a", 1)
        + ints("b", -2)
        + ints("c", 2)
        + "y = DynamicSlice(x, a, b, c) open = DynamicSlice(x, a, b, a)",
    ),
]
MAP_CASES = [
    "y = ml.DictVectorizer<int64_vocabulary=[1,2,3]>(x)",
    'y = ml.CastMap<map_form="SPARSE", max_map=5>(x) open = ml.CastMap(x)',
]
DOMAINS = {"ms": "com.microsoft", "nchwc": "com.microsoft.nchwc", "ml": "ai.onnx.ml"}


def model(inputs, body, opset=21):
    imports = f'"" : {opset}, "com.microsoft" : 1, "com.microsoft.nchwc" : 1, "ai.onnx.ml" : 3'
    body = re.sub(r"\b(ms|nchwc|ml)\.", lambda short: f"{DOMAINS[short[1]]}.", body)
    return onnx.parser.parse_model(
        f"<ir_version: 10, opset_import: [{imports}]> g ({inputs}) => (float[] qk) <{CONSTANTS}> {{ {body} }}"
    )


def named_open(body):
    return set(re.findall(r"\bopen\d?\b", body))


@pytest.mark.parametrize(
    ("inputs", "body", "opset"),
    [*((*case, 21) for case in CASES), *((*case, 7) for case in OLD_CASES)],
    ids=lambda value: "+".join(re.findall(r"([A-Z]\w+)[<(]", str(value))[-2:]),
)
def test_a_rule_agrees_with_a_run(inferrer, inputs, body, opset):
    assert unknown_in_a_run(inferrer, model(inputs, body, opset), *SIZES) == named_open(body)


@pytest.mark.parametrize("body", MAP_CASES)
def test_a_rule_for_maps_agrees_with_a_run(inferrer, body):
    built = model("map(int64, float) x", body)
    assert unknown_in_a_run(inferrer, built, {}, feeds={"x": {1: np.float32(2)}}) == named_open(body)


@pytest.mark.parametrize(
    ("inputs", "body", "described"),
    [
        (f"{X}, float[8] b", "y = ms.BiasSplitGelu(x, b)", "float32 N×L×4"),
        (f"{IMAGE}, float[5,3,3,7] w", "y = ms.NhwcConv(x, w)", "float32 N×14×(L-2)×5"),
        (BYTES, "y = ms.QLinearReduceMean<axes=[1], keepdims=0>(x, s, z, s, z)", "uint8 N×L×8"),
        (
            f"{X}, uint8[4] w",
            "q, y, v = ms.MatMulNBitsQkv<Nq=6, Nkv=2>(x, , s, w, s, , w, s, , w, s)",
            "float32 N×L×2",
        ),
        (f"{X}, int32[N] n", "y, a, b, c = ms.RemovePadding(x, n)", "float32 y_dim0×8"),
    ],
)
def test_an_op_without_a_cpu_kernel_has_its_documented_shape(inferrer, inputs, body, described):
    assert Inferred(inferrer, model(inputs, body))["y"] == described


@pytest.mark.parametrize("name", [name for name in RULES if name.startswith("com.")])
def test_a_malformed_node_costs_only_its_own_shape(inferrer, name):
    for attributes, inputs in (("", "x"), ("<num_heads=0, axis=9, kernel_shape=1.5>", "s, x, s, x, s")):
        inferred = Inferred(inferrer, model(X, f"y = {name}{attributes}({inputs}) w = Relu(x)"))
        assert (inferred["w"], inferred.problems) == ("float32 N×L×8", [])


def test_an_attribute_of_the_wrong_kind_is_not_computed_with(inferrer):
    body = f'y = ms.NGramHashMapping<max_ngram_size={2**62}, n_head_per_ngram="2">(x, x, x)'
    inferred = Inferred(inferrer, model("int64[N,L] x", body))
    assert (inferred.result.types[inferred.model.main.node("y")][0].shape, inferred.problems) == (None, [])


def test_every_op_that_the_runtime_adds_for_the_cpu_has_a_rule():
    kernels = {(k.domain, k.op_name) for k in registry.get_all_opkernel_def()}
    added = {f"{domain}.{op}".lstrip(".") for domain, op in kernels if not onnx.defs.has(op, domain)}
    assert len(added) > 100
    assert added - RULES.keys() == set()
