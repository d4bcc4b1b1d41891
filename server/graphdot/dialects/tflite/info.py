"""What each TensorFlow Lite op is."""

import math
from collections.abc import Iterable
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import LSTM_FLOPS, RNN_FLOPS, one_each, per_input, per_output
from graphdot.dialects.kinds import OpRow, layer, op_table
from graphdot.ir.cost_rule import Application, CostRule, free
from graphdot.ir.count import Count
from graphdot.ir.op_info import OpInfo

_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("axis", "filter_height", "filter_width", "block_size", "mode", "name", "rank"), ()),
    **dict.fromkeys(("stride_d", "stride_h", "stride_w", "alpha", "beta"), (1,)),
    **dict.fromkeys(
        ("dilation_d_factor", "dilation_h_factor", "dilation_w_factor", "depth_multiplier"), (0, 1)
    ),
    **dict.fromkeys(("adj_x", "adj_y"), (0,)),
    "fused_activation_function": ("NONE",),
    "padding": ("VALID",),
}
# The inputs of an LSTM that are multiplied at each step: the gates' weights, and the projection.
_LSTM_PRODUCTS = (*range(1, 9), 16)
_LSTM_BIASES = (12, 13, 14, 15, 17)
# How much further on a bidirectional LSTM has each input of its backward layer.
_BACKWARD = 17


def _fused(rule: CostRule) -> CostRule:
    """With the activation that the op applies to its result."""

    def fused(op: Application) -> Count:
        has_activation = op.attribute("fused_activation_function", "NONE") != "NONE"
        return rule(op) + (math.prod(op.output()) if has_activation else 0)

    return fused


def _layer(rule: CostRule | None, biases: Iterable[int] = (), state: tuple[int, ...] = ()) -> OpInfo:
    """A quantized bias has wide integers and is a parameter all the same. The state is none."""
    return layer(rule, settings=state, quantized=dict.fromkeys(biases, one_each))


def _fully_connected(op: Application) -> Count:
    return 2 * math.prod(op.output()) * op.input(1)[-1]


def _lstm(op: Application) -> Count:
    if op.attribute("kernel_type", "FULL") == "BASIC":
        # It takes its last output, one matrix and one bias for all gates, and its last state.
        return formulas.recurrent_flops(op.input()[0], math.prod(op.input(2)), op.input(4)[-1], LSTM_FLOPS)
    weights = sum(math.prod(op.input(slot)) for slot in _LSTM_PRODUCTS if op.has(slot))
    return formulas.recurrent_flops(math.prod(op.input()[:-1]), weights, op.input(4)[0], LSTM_FLOPS)


def _bidirectional_lstm(op: Application) -> Count:
    """The backward layer's inputs follow the forward one's, and both may have auxiliary weights."""
    slots = (*_LSTM_PRODUCTS, *(slot + _BACKWARD for slot in _LSTM_PRODUCTS), *range(40, 48))
    weights = sum(math.prod(op.input(slot)) for slot in slots if op.has(slot))
    units = op.input(4)[0] + op.input(4 + _BACKWARD)[0]
    return formulas.recurrent_flops(math.prod(op.input()[:-1]), weights, units, LSTM_FLOPS)


def _bidirectional_rnn(op: Application) -> Count:
    weights = sum(math.prod(op.input(slot)) for slot in (1, 2, 5, 6, 10, 11) if op.has(slot))
    return formulas.recurrent_flops(
        math.prod(op.input()[:-1]), weights, op.input(1)[0] + op.input(5)[0], RNN_FLOPS
    )


def _rnn(op: Application) -> Count:
    weights = math.prod(op.input(1)) + math.prod(op.input(2))
    return formulas.recurrent_flops(math.prod(op.input()[:-1]), weights, op.input(1)[0], RNN_FLOPS)


def _svdf(op: Application) -> Count:
    return 2 * op.input()[0] * (math.prod(op.input(1)) + math.prod(op.input(2)))


def _dot_general(op: Application) -> Count:
    depth: Count = math.prod(op.input()[axis] for axis in op.attribute("lhs_contracting_dimensions"))
    return 2 * math.prod(op.output()) * depth


_POOLING = OpInfo("pooling", cost=_fused(formulas.pooling("filter_height", "filter_width")))
_QUANTIZATION = replace(kinds.QUANTIZATION, settings=())
_LOOP = replace(kinds.LOOP, conditions={"cond_subgraph_index": 1}, carries_all_inputs=True, sizing="values")

_ROWS: list[OpRow] = [
    # Layers
    ("CONV_2D", _layer(_fused(formulas.convolution(slice(1, None))), biases=[2])),
    ("DEPTHWISE_CONV_2D", _layer(_fused(formulas.convolution(slice(1, 3))), biases=[2])),
    ("CONV_3D", _layer(_fused(formulas.convolution(slice(None, -1))), biases=[2])),
    (
        "TRANSPOSE_CONV CONV_3D_TRANSPOSE",
        _layer(_fused(formulas.transposed_convolution(slice(None, -1), data_slot=2)), biases=[3]),
    ),
    ("FULLY_CONNECTED", _layer(_fused(_fully_connected), biases=[2])),
    ("BATCH_MATMUL", layer(formulas.matrix_product("adj_x"))),
    ("STABLEHLO_DOT_GENERAL", layer(_dot_general)),
    ("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", _layer(_lstm, _LSTM_BIASES, state=(18, 19))),
    ("RNN UNIDIRECTIONAL_SEQUENCE_RNN", _layer(_rnn, biases=[3], state=(4,))),
    ("SVDF", _layer(_fused(_svdf), biases=[3], state=(4,))),
    ("BIDIRECTIONAL_SEQUENCE_LSTM", _layer(_bidirectional_lstm, state=(35, 36, 37, 38))),
    ("BIDIRECTIONAL_SEQUENCE_RNN", _layer(_bidirectional_rnn, state=(4, 8))),
    ("STABLEHLO_CONVOLUTION", layer(None)),
    # Activations and normalization
    (
        """RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 LEAKY_RELU PRELU ELU GELU HARD_SWISH LOGISTIC TANH
        STABLEHLO_LOGISTIC STABLEHLO_TANH STABLEHLO_CLAMP""",
        kinds.ACTIVATION,
    ),
    ("SOFTMAX LOG_SOFTMAX", kinds.SOFTMAX),
    ("L2_NORMALIZATION", OpInfo("normalization", cost=per_output(3))),
    ("LOCAL_RESPONSE_NORMALIZATION", OpInfo("normalization")),
    # Pooling and reductions
    ("AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", _POOLING),
    ("SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ALL REDUCE_ANY", kinds.REDUCTION),
    ("MEAN", OpInfo("pooling", cost=per_input(1))),
    ("ARG_MAX ARG_MIN", OpInfo("pooling", cost=formulas.reduction())),
    ("REDUCE_WINDOW STABLEHLO_REDUCE STABLEHLO_REDUCE_WINDOW", OpInfo("pooling")),
    (
        "SEGMENT_SUM UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM",
        replace(kinds.REDUCTION, sizing="values"),
    ),
    ("TOPK_V2", kinds.TOP_K),
    # Arithmetic
    ("ADD SUB MUL DIV", replace(kinds.ARITHMETIC, cost=_fused(per_output(1)))),
    (
        """FLOOR_DIV FLOOR_MOD POW NEG ABS SIGN SQRT SQUARE EXP LOG SIN COS ATAN2 FLOOR CEIL
        ROUND MAXIMUM MINIMUM EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL LOGICAL_AND LOGICAL_OR
        LOGICAL_NOT BITWISE_XOR RIGHT_SHIFT SELECT SELECT_V2 COMPLEX_ABS STABLEHLO_ADD STABLEHLO_SUBTRACT
        STABLEHLO_MULTIPLY STABLEHLO_DIVIDE STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_ABS STABLEHLO_AND
        STABLEHLO_OR STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_NEGATE
        STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_SELECT STABLEHLO_COMPARE STABLEHLO_SHIFT_LEFT
        STABLEHLO_CBRT""",
        kinds.ARITHMETIC,
    ),
    ("RSQRT SQUARED_DIFFERENCE STABLEHLO_RSQRT", replace(kinds.ARITHMETIC, cost=per_output(2))),
    ("ADD_N", replace(kinds.ARITHMETIC, cost=formulas.variadic())),
    ("WHERE", replace(kinds.ARITHMETIC, is_elementwise=False, sizing="values")),
    ("CUMSUM", OpInfo("arithmetic", cost=per_input(1))),
    ("QUANTIZE DEQUANTIZE FAKE_QUANT", _QUANTIZATION),
    # Shapes
    ("SHAPE RANK", kinds.SHAPE_READER),
    ("RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE STABLEHLO_RESHAPE STABLEHLO_TRANSPOSE", kinds.RESHAPE),
    ("CONCATENATION SPLIT SPLIT_V TILE STABLEHLO_CONCATENATE", kinds.CONCATENATION),
    (
        "GATHER GATHER_ND SLICE STRIDED_SLICE STABLEHLO_GATHER STABLEHLO_SLICE STABLEHLO_DYNAMIC_SLICE",
        kinds.SELECTION,
    ),
    ("EMBEDDING_LOOKUP", layer(free)),
    (
        """PACK UNPACK BROADCAST_TO BROADCAST_ARGS CAST BITCAST ZEROS_LIKE DENSIFY REAL IMAG
        STABLEHLO_CONVERT STABLEHLO_BROADCAST_IN_DIM""",
        kinds.REARRANGEMENT,
    ),
    ("RANGE", kinds.RANGE),
    ("PAD PADV2 MIRROR_PAD STABLEHLO_PAD", kinds.PADDING),
    (
        """DEPTH_TO_SPACE SPACE_TO_DEPTH ONE_HOT RESIZE_NEAREST_NEIGHBOR REVERSE_V2 REVERSE_SEQUENCE
        SCATTER_ND SPARSE_TO_DENSE MATRIX_DIAG MATRIX_SET_DIAG DYNAMIC_UPDATE_SLICE DILATE
        STABLEHLO_DYNAMIC_UPDATE_SLICE""",
        kinds.PLACEMENT,
    ),
    ("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", replace(kinds.PLACEMENT, sizing="values")),
    ("RESIZE_BILINEAR", OpInfo("shape", cost=formulas.interpolation(2))),
    ("UNIQUE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", kinds.SEARCH),
    # Data
    ("FILL RANDOM_UNIFORM RANDOM_STANDARD_NORMAL STABLEHLO_IOTA", kinds.GENERATOR),
    ("VAR_HANDLE", OpInfo("data", cost=free, is_variable=True)),
    ("READ_VARIABLE", replace(kinds.PASS_THROUGH, reads_variable=True)),
    ("ASSIGN_VARIABLE", OpInfo("data", cost=free, assigns=True)),
    ("HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE", OpInfo("data", cost=free, is_table=True)),
    # Control
    ("CALL STABLEHLO_COMPOSITE", kinds.CALL),
    ("CALL_ONCE", OpInfo("control", cost=free)),
    ("IF STABLEHLO_CASE", replace(kinds.BRANCH, sizing="values")),
    ("WHILE STABLEHLO_WHILE", _LOOP),
]
_TABLE = op_table(_ROWS, _TELLING)
_UNKNOWN = OpInfo(telling=_TELLING)


def op_info(op: str) -> OpInfo:
    return _TABLE.get(op, _UNKNOWN)
