"""What each op of an ML program, each layer and each kind of model is."""

import math
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import per_input, per_output
from graphdot.dialects.kinds import OpRow, layer, op_table
from graphdot.ir.cost_rule import Application, CostRule
from graphdot.ir.count import Count
from graphdot.ir.op_info import UNKNOWN_OP, OpInfo

_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("axis", "axes", "perm", "kernel_sizes", "equation", "dtype", "block_size", "k"), ()),
    **dict.fromkeys(("strides", "dilations", "groups"), (1,)),
    **dict.fromkeys(("transpose_x", "interleave"), (0,)),
    "pad": (0,),
    "pad_type": ("valid", "custom"),
    "direction": ("forward",),
    "class_name": (),
}
_LAYER_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("axis", "axes", "type", "className", "outputVectorSize", "blockSize"), ()),
    **dict.fromkeys(("stride", "dilationFactor", "nGroups"), (0, 1)),
    **dict.fromkeys(("paddingAmounts", "isDeconvolution", "globalPooling", "transposeA"), (0,)),
    "padding": ("valid",),
}


def op_info(family: str, op: str) -> OpInfo:
    return _TABLES[family].get(op, UNKNOWN_OP)


def _by_matrix(op: Application) -> Count:
    """Its weight is outputs × inputs."""
    return 2 * math.prod(op.output()) * op.input(1)[1]


def _recurrent(weights: int, pointwise: int) -> OpInfo:
    """`weights` is the input weight_ih, which weight_hh follows."""

    def rule(op: Application) -> Count:
        directions = 2 if op.attribute("direction", "forward") == "bidirectional" else 1
        products = math.prod(op.input(weights)) + math.prod(op.input(weights + 1))
        steps = directions * math.prod(op.input()[:-1])
        return formulas.recurrent_flops(steps, products, op.input(weights + 1)[-1], pointwise)

    return layer(rule, settings=tuple(range(1, weights)))


def _recurrent_layer(gates: int, pointwise: int, directions: int = 1) -> OpInfo:
    def rule(op: Application) -> Count:
        features, units = op.attribute("inputVectorSize"), op.attribute("outputVectorSize")
        steps = directions * math.prod(op.input()[:-3])
        return formulas.recurrent_flops(steps, gates * units * (features + units), units, pointwise)

    return layer(rule)


def _convolution(op: Application) -> Count:
    if not op.attribute("isDeconvolution", False):
        return formulas.convolution(slice(1, None))(op)
    filters = op.input(1)
    # A filter in three dimensions has the output's channels first.
    return 2 * math.prod(op.input()) * filters[0 if len(filters) == 5 else 1] * math.prod(filters[2:])


def _batched_product(op: Application) -> Count:
    return 2 * math.prod(op.output()) * op.input()[-2 if op.attribute("transposeA", False) else -1]


def _pooling_layer(op: Application) -> Count:
    if op.attribute("globalPooling", False):
        return math.prod(op.input())
    return int(math.prod(op.attribute("kernelSize", (3, 3)))) * math.prod(op.output())


def _upsampling(op: Application) -> Count:
    return 0 if op.attribute("mode", "NN") == "NN" else _bilinear(op)


def _resizing(op: Application) -> Count:
    return 0 if op.attribute("interpolation_mode", "LINEAR") == "NEAREST_NEIGHBOR" else _bilinear(op)


def _combination(op: Application) -> Count:
    """With one input, the other operand is a number."""
    return max(len(op.inputs) - 1, 1) * math.prod(op.output())


def _normalization(op: Application) -> Count:
    each = kinds.LAYER_NORMALIZATION_FLOPS if op.attribute("computeMeanVar", False) else 2
    return each * math.prod(op.output())


def _pooling(rule: CostRule) -> OpInfo:
    return OpInfo("pooling", cost=rule)


_bilinear = formulas.interpolation(2)
_SCAN = replace(kinds.ARITHMETIC, is_elementwise=False)
_MEAN = replace(kinds.REDUCTION, cost=per_input(1))
_NORM = replace(kinds.REDUCTION, cost=formulas.reduction(2))
_RANDOM = OpInfo("data", sizing="values")
_LIKE = replace(kinds.GENERATOR, reads_shape=True, sizing="inputs")
_LOOP = replace(kinds.LOOP, conditions={"cond": 1})

_PROGRAM: list[OpRow] = [
    ("conv", layer(formulas.convolution(slice(1, None)))),
    ("conv_transpose", layer(formulas.transposed_convolution(slice(1, None)))),
    ("conv_quantized", layer(None)),
    ("linear", layer(_by_matrix)),
    ("matmul", layer(formulas.matrix_product("transpose_x"))),
    ("einsum", layer(formulas.einsum)),
    ("scaled_dot_product_attention", layer(formulas.attention, settings=(3,))),
    ("lstm", _recurrent(3, formulas.LSTM_FLOPS)),
    ("gru", _recurrent(2, formulas.GRU_FLOPS)),
    ("rnn", _recurrent(2, formulas.RNN_FLOPS)),
    (
        """relu relu6 leaky_relu prelu elu gelu sigmoid sigmoid_hard silu tanh scaled_tanh softplus softsign
        softplus_parametric clamped_relu thresholded_relu linear_activation clip threshold""",
        kinds.ACTIVATION,
    ),
    ("softmax", kinds.SOFTMAX),
    ("batch_norm", kinds.BATCH_NORMALIZATION),
    ("layer_norm instance_norm", kinds.LAYER_NORMALIZATION),
    ("l2_norm", OpInfo("normalization", cost=per_output(3))),
    ("local_response_norm", OpInfo("normalization")),
    ("max_pool avg_pool l2_pool", _pooling(formulas.pooling("kernel_sizes"))),
    ("reduce_sum reduce_prod reduce_max reduce_min reduce_argmax reduce_argmin", kinds.REDUCTION),
    ("reduce_mean reduce_log_sum", _MEAN),
    ("reduce_l1_norm reduce_l2_norm reduce_sum_square reduce_log_sum_exp", _NORM),
    ("topk", kinds.TOP_K),
    ("crop_resize argsort", OpInfo("pooling")),
    (
        """add sub mul real_div floor_div pow mod maximum minimum equal not_equal greater greater_equal less
        less_equal logical_and logical_or logical_xor logical_not select abs acos asin atan atanh ceil cos
        cosh erf exp exp2 floor inverse log round rsqrt sign sin sinh sqrt square tan""",
        kinds.ARITHMETIC,
    ),
    ("cumsum", _SCAN),
    ("quantize dequantize", replace(kinds.QUANTIZATION, spreads_integers=True)),
    (
        """constexpr_affine_dequantize constexpr_blockwise_shift_scale constexpr_cast constexpr_lut_to_dense
        constexpr_lut_to_sparse constexpr_sparse_blockwise_shift_scale constexpr_sparse_to_dense""",
        kinds.LITERAL,
    ),
    ("cast", replace(kinds.REARRANGEMENT, is_elementwise=True)),
    ("identity", kinds.PASS_THROUGH),
    ("read_state write_state classify", kinds.MOVE),
    (
        "make_list list_length list_read list_write list_gather list_scatter",
        replace(kinds.MOVE, sizing="values"),
    ),
    ("shape", kinds.SHAPE_READER),
    ("reshape reshape_like squeeze expand_dims flatten2d transpose", kinds.RESHAPE),
    ("gather gather_along_axis gather_nd slice_by_index slice_by_size", kinds.SELECTION),
    ("concat stack split tile", kinds.CONCATENATION),
    ("range_1d", kinds.RANGE),
    ("fill", kinds.GENERATOR),
    ("fill_like", _LIKE),
    ("random_bernoulli random_categorical random_normal random_uniform", _RANDOM),
    ("reverse scatter scatter_along_axis scatter_nd slice_update band_part", kinds.REARRANGEMENT),
    ("reverse_sequence depth_to_space space_to_depth pixel_shuffle pixel_unshuffle one_hot", kinds.PLACEMENT),
    ("pad crop batch_to_space space_to_batch sliding_windows", kinds.PADDING),
    ("resize_nearest_neighbor upsample_nearest_neighbor", kinds.PADDING),
    ("resize_bilinear upsample_bilinear", replace(kinds.PADDING, cost=_bilinear)),
    ("resize", replace(kinds.PADDING, cost=_resizing)),
    ("affine resample", OpInfo("shape", sizing="resized")),
    ("non_maximum_suppression non_zero", kinds.SEARCH),
    ("cond", kinds.BRANCH),
    ("while_loop", replace(_LOOP, carries_all_inputs=True)),
]
_LAYERS: list[OpRow] = [
    ("convolution convolution3d", layer(_convolution)),
    ("innerProduct", layer(_by_matrix)),
    ("batchedMatmul", layer(_batched_product)),
    ("dot", layer(per_input(2))),
    ("embedding embeddingND", layer(per_output(0))),
    ("uniDirectionalLSTM", _recurrent_layer(4, formulas.LSTM_FLOPS)),
    ("biDirectionalLSTM", _recurrent_layer(4, formulas.LSTM_FLOPS, directions=2)),
    ("gru", _recurrent_layer(3, formulas.GRU_FLOPS)),
    ("simpleRecurrent", _recurrent_layer(1, formulas.RNN_FLOPS)),
    ("activation clip clampedReLU gelu tanh", kinds.ACTIVATION),
    ("softmax softmaxND", kinds.SOFTMAX),
    ("batchnorm", OpInfo("normalization", cost=_normalization)),
    ("layerNormalization mvn", kinds.LAYER_NORMALIZATION),
    ("l2normalize", OpInfo("normalization", cost=per_output(3))),
    ("lrn", OpInfo("normalization")),
    ("pooling", _pooling(_pooling_layer)),
    ("pooling3d", _pooling(formulas.pooling("kernelDepth", "kernelHeight", "kernelWidth"))),
    ("globalPooling3d", _pooling(per_input(1))),
    ("reduceSum reduceProd reduceMax reduceMin argMax argMin", kinds.REDUCTION),
    ("reduce reduceMean reduceLogSum", _MEAN),
    ("reduceL1 reduceL2 reduceSumSquare reduceLogSumExp", _NORM),
    ("topK", kinds.TOP_K),
    ("cropResize argSort", OpInfo("pooling")),
    ("add multiply max min average", replace(kinds.ARITHMETIC, cost=_combination)),
    ("scale bias", replace(kinds.ARITHMETIC, cost=_combination, is_foldable=False)),
    (
        """unary ceil floor sign round exp2 sin cos tan asin acos atan sinh cosh asinh acosh atanh erf equal
        notEqual lessThan lessEqual greaterThan greaterEqual logicalOr logicalXor logicalNot logicalAnd
        modBroadcastable minBroadcastable maxBroadcastable addBroadcastable powBroadcastable
        divideBroadcastable floorDivBroadcastable multiplyBroadcastable subtractBroadcastable
        whereBroadcastable""",
        kinds.ARITHMETIC,
    ),
    ("cumSum", _SCAN),
    ("loadConstant loadConstantND", kinds.LITERAL),
    ("copy", kinds.PASS_THROUGH),
    ("getShape", kinds.SHAPE_READER),
    (
        """reshape flatten permute transpose squeeze expandDims flattenTo2D reshapeLike reshapeStatic
        reshapeDynamic rankPreservingReshape""",
        kinds.RESHAPE,
    ),
    ("gather gatherND gatherAlongAxis slice sliceStatic sliceDynamic sliceBySize", kinds.SELECTION),
    (
        """concat concatND split splitND stack tile sequenceRepeat broadcastToLike broadcastToStatic
        broadcastToDynamic""",
        kinds.CONCATENATION,
    ),
    ("rangeStatic rangeDynamic", replace(kinds.RANGE, needs_no_input=True)),
    ("fillStatic fillDynamic", replace(kinds.GENERATOR, needs_no_input=True)),
    ("fillLike", _LIKE),
    (
        """randomNormalLike randomNormalStatic randomNormalDynamic randomUniformLike randomUniformStatic
        randomUniformDynamic randomBernoulliLike randomBernoulliStatic randomBernoulliDynamic
        categoricalDistribution""",
        _RANDOM,
    ),
    (
        "reverse scatter scatterND scatterAlongAxis matrixBandPart lowerTriangular upperTriangular",
        kinds.REARRANGEMENT,
    ),
    ("reverseSeq reorganizeData oneHot", kinds.PLACEMENT),
    ("padding constantPad crop slidingWindows", kinds.PADDING),
    ("upsample", replace(kinds.PADDING, cost=_upsampling)),
    ("resizeBilinear", replace(kinds.PADDING, cost=_bilinear)),
    ("NonMaximumSuppression whereNonZero", kinds.SEARCH),
    ("branch", kinds.BRANCH),
    ("loop", _LOOP),
    ("loopBreak loopContinue", replace(kinds.MOVE, category="control")),
]
_MODELS: list[OpRow] = [
    (
        """mlProgram neuralNetwork neuralNetworkClassifier neuralNetworkRegressor pipeline pipelineClassifier
        pipelineRegressor""",
        kinds.CALL,
    ),
    (
        """glmRegressor glmClassifier supportVectorRegressor supportVectorClassifier treeEnsembleRegressor
        treeEnsembleClassifier bayesianProbitRegressor kNearestNeighborsClassifier itemSimilarityRecommender
        textClassifier wordTagger wordEmbedding gazetteer visionFeaturePrint audioFeaturePrint""",
        layer(None),
    ),
    ("scaler normalizer", OpInfo("normalization")),
    (
        "oneHotEncoder featureVectorizer dictVectorizer arrayFeatureExtractor categoricalMapping",
        kinds.PADDING,
    ),
    ("identity", kinds.MOVE),
    ("nonMaximumSuppression", kinds.SEARCH),
]
_TABLES = {
    "program": op_table(_PROGRAM, _TELLING),
    "layer": op_table(_LAYERS, _LAYER_TELLING),
    "model": op_table(_MODELS, {"nodes": ()}),
}
# The shape of a convolution's weight shows its window, but a pooling has none.
_TABLES["layer"]["pooling"] = replace(
    _TABLES["layer"]["pooling"], telling=_LAYER_TELLING | {"kernelSize": (0,)}
)
