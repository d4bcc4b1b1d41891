"""What each op is. Products and convolutions cost what `torch.utils.flop_counter` says: a bias is free."""

import functools
import math
from dataclasses import replace

from graphdot.dialects import formulas, kinds
from graphdot.dialects.formulas import one_each, per_input, per_output
from graphdot.dialects.kinds import OpRow, layer, op_table
from graphdot.dialects.torch_export.signatures import NAMESPACES, PYTHON_MODULES, packet_name, tag_of
from graphdot.ir.cost_rule import Application, CostRule, free
from graphdot.ir.count import Count
from graphdot.ir.op_info import OpInfo

_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(
        ("dim", "dims", "dim0", "dim1", "index", "kernel_size", "equation", "k", "mode"), (None,)
    ),
    **dict.fromkeys(("other", "exponent", "value", "min", "max", "min_val", "max_val", "pad"), (None,)),
    **dict.fromkeys(("num_groups", "scale_factors", "negative_slope", "enabled"), (None,)),
    **dict.fromkeys(("stride", "dilation", "groups", "step", "alpha", "num_layers"), (1, None)),
    **dict.fromkeys(("padding", "start", "diagonal", "is_causal", "transposed", "bidirectional"), (0, None)),
    "end": (2**63 - 1, None),
    "approximate": ("none",),
}
_CONVOLUTION = formulas.convolution(slice(1, None))
_TRANSPOSED = formulas.transposed_convolution(slice(1, None))


def _product(left: int) -> CostRule:
    return lambda op: 2 * math.prod(op.output()) * op.input(left)[-1]


def _either_convolution(op: Application) -> Count:
    return (_TRANSPOSED if op.attribute("transposed") else _CONVOLUTION)(op)


def _tensordot(op: Application) -> Count:
    depth: Count = math.prod(op.input()[axis] for axis in op.attribute("dims_self"))
    return 2 * math.prod(op.output()) * depth


def _einsum(op: Application) -> Count:
    """Torch multiplies more than two tensors in pairs, from the left or along the `path`."""
    given, arrow, result = op.attribute("equation").replace(" ", "").partition("->")
    terms = given.split(",")
    if len(terms) < 3 or "..." in given:
        return formulas.einsum(op)
    sizes: dict[str, Count] = {}
    for slot, term in enumerate(terms):
        sizes |= {label: size for label, size in zip(term, op.input(slot), strict=True) if size != 1}
    wanted = set(result) if arrow else {label for label in sizes if given.count(label) == 1}
    operands = [sizes.keys() & set(term) for term in terms]
    path = iter(op.attribute("path", ()) or ())
    flops: Count = 0
    while len(operands) > 1:
        first, second = sorted((next(path, 0), next(path, 1)))
        right, left = operands.pop(second), operands.pop(first)
        kept = (left | right) & wanted.union(*operands)
        summed = (left & right) - kept
        flops += (2 if summed else 1) * math.prod(sizes[label] for label in kept | summed)
        operands.insert(len(operands) if op.attribute("path", ()) else 0, kept)
    return flops


def _recurrent(pointwise: int) -> CostRule:
    def rule(op: Application) -> Count:
        # The states have three dimensions, and the biases one.
        matrices = [op.input(slot) for slot in range(1, len(op.inputs)) if len(op.input(slot)) == 2]
        state = op.output(-1)
        steps, weights = math.prod(op.input()[:-1]), sum(map(math.prod, matrices))
        return formulas.recurrent_flops(steps, weights, state[0] * state[-1], pointwise)

    return rule


def _pooling(rank: int) -> OpInfo:
    def rule(op: Application) -> Count:
        window = op.attributes["kernel_size"].items
        return int(math.prod(window * rank if len(window) == 1 else window)) * math.prod(op.output())

    return OpInfo("pooling", cost=rule)


_GENERATOR = replace(kinds.GENERATOR, needs_no_input=True)
_RANDOM = OpInfo("data", cost=free)
_QUANTIZATION = replace(kinds.QUANTIZATION, quantized={0: one_each})

_ROWS: list[OpRow] = [
    # Layers
    ("linear matmul mm bmm mv dot vdot inner linalg_matmul _int_mm _scaled_mm", layer(_product(0))),
    ("addmm baddbmm addmv _addmm_activation", layer(_product(1))),
    ("addbmm", layer(lambda op: op.input(1)[0] * _product(1)(op))),
    ("bilinear", layer(lambda op: 2 * math.prod(op.output()) * (op.input()[-1] + 1) * op.input(1)[-1])),
    ("einsum", layer(_einsum)),
    ("tensordot", layer(_tensordot)),
    ("conv1d conv2d conv3d", layer(_CONVOLUTION)),
    ("conv_transpose1d conv_transpose2d conv_transpose3d", layer(_TRANSPOSED)),
    ("convolution _convolution", layer(_either_convolution)),
    (
        """scaled_dot_product_attention _scaled_dot_product_flash_attention _scaled_dot_product_attention_math
        _scaled_dot_product_flash_attention_for_cpu _scaled_dot_product_efficient_attention
        _scaled_dot_product_cudnn_attention""",
        layer(formulas.attention),
    ),
    ("lstm", layer(_recurrent(formulas.LSTM_FLOPS))),
    ("gru", layer(_recurrent(formulas.GRU_FLOPS))),
    ("rnn_tanh rnn_relu", layer(_recurrent(formulas.RNN_FLOPS))),
    ("embedding", layer(free)),
    (
        """embedding_bag _embedding_bag lstm_cell gru_cell _native_multi_head_attention _grouped_mm
        _transformer_encoder_layer_fwd flex_attention""",
        layer(None),
    ),
    # Activations and normalization
    (
        """relu relu6 leaky_relu prelu _prelu_kernel rrelu elu selu celu gelu silu mish sigmoid log_sigmoid
        tanh hardtanh hardswish hardsigmoid hardshrink softshrink softplus threshold glu""",
        kinds.ACTIVATION,
    ),
    ("softmax _softmax _safe_softmax log_softmax _log_softmax", kinds.SOFTMAX),
    (
        """batch_norm native_batch_norm cudnn_batch_norm _native_batch_norm_legit _batch_norm_no_update
        _native_batch_norm_legit_no_training _native_batch_norm_legit_functional""",
        kinds.BATCH_NORMALIZATION,
    ),
    ("layer_norm native_layer_norm group_norm native_group_norm instance_norm", kinds.LAYER_NORMALIZATION),
    ("rms_norm _fused_rms_norm _weight_norm", kinds.RMS_NORMALIZATION),
    # Pooling and reductions
    *((f"avg_pool{n}d max_pool{n}d max_pool{n}d_with_indices", _pooling(n)) for n in (1, 2, 3)),
    *(
        (
            f"adaptive_avg_pool{n}d _adaptive_avg_pool{n}d adaptive_max_pool{n}d",
            OpInfo("pooling", cost=per_input(1)),
        )
        for n in (1, 2, 3)
    ),
    ("mean", OpInfo("pooling", cost=per_input(1))),
    ("var std var_mean std_mean logsumexp", OpInfo("pooling", cost=per_input(3))),
    ("norm linalg_norm linalg_vector_norm", OpInfo("pooling", cost=per_input(2))),
    ("topk sort argsort", kinds.TOP_K),
    # Arithmetic. Torch tags most of it as pointwise.
    (
        """__and__ __or__ __xor__ __iand__ __ior__ floor_divide masked_fill where rsub multiply divide
        subtract greater less clip outer diff isin polar""",
        kinds.ARITHMETIC,
    ),
    ("rsqrt", replace(kinds.ARITHMETIC, cost=per_output(2))),
    ("cumsum cumprod", OpInfo("arithmetic", cost=per_input(1), is_foldable=True)),
    ("quantize_per_tensor quantize_per_channel quantize_per_token", kinds.QUANTIZATION),
    ("dequantize_per_tensor dequantize_per_channel dequantize_per_channel_group", _QUANTIZATION),
    # Shapes. Torch tags the views.
    ("sym_size sym_numel sym_stride sym_storage_offset", kinds.SHAPE_READER),
    ("view _unsafe_view reshape flatten unflatten squeeze unsqueeze", kinds.RESHAPE),
    (
        """cat concat concatenate stack hstack vstack split split_with_sizes chunk tensor_split repeat tile
        repeat_interleave""",
        kinds.CONCATENATION,
    ),
    ("slice select narrow index _unsafe_index index_select gather take_along_dim", kinds.SELECTION),
    ("to _to_copy convert_element_type tril triu flip roll meshgrid copy fill item", kinds.REARRANGEMENT),
    ("_local_scalar_dense", kinds.REARRANGEMENT),
    ("type_as view_as reshape_as expand_as", replace(kinds.REARRANGEMENT, reads_dtype=True)),
    ("pad constant_pad_nd", kinds.PADDING),
    *((f"reflection_pad{n}d replication_pad{n}d", kinds.PADDING) for n in (1, 2, 3)),
    (
        """index_put index_copy index_fill scatter slice_scatter select_scatter masked_scatter one_hot
        im2col zero pixel_shuffle pixel_unshuffle channel_shuffle
        upsample_nearest1d upsample_nearest2d upsample_nearest3d""",
        kinds.PLACEMENT,
    ),
    (
        "upsample_linear1d upsample_bilinear2d upsample_trilinear3d",
        OpInfo("shape", cost=formulas.interpolation(2)),
    ),
    ("upsample_bicubic2d", OpInfo("shape", cost=formulas.interpolation(4))),
    ("nonzero masked_select unique_dim _unique2 unique_consecutive", kinds.SEARCH),
    ("contiguous clone alias detach detach_ lift_fresh lift_fresh_copy", kinds.PASS_THROUGH),
    ("dropout feature_dropout alpha_dropout native_dropout", kinds.MOVE),
    # Data
    ("zeros ones full empty empty_strided eye arange linspace scalar_tensor", _GENERATOR),
    (
        "zeros_like ones_like full_like empty_like new_zeros new_ones new_full new_empty",
        OpInfo("data", cost=free, reads_shape=True),
    ),
    ("rand randn randint rand_like randn_like", _RANDOM),
    (
        """_assert_scalar _assert_async _assert_tensor_metadata sym_constrain_range
        sym_constrain_range_for_size""",
        OpInfo("control", cost=free, reads_shape=True, asserts=True),
    ),
    # Control
    ("cond", replace(kinds.BRANCH, sizing="values")),
    ("while_loop", replace(kinds.LOOP, conditions={"cond_fn": 1}, sizing="values")),
    ("map_impl scan associative_scan", kinds.LOOP),
    ("wrap_with_set_grad_enabled wrap_with_autocast invoke_subgraph", kinds.CALL),
]
_TABLE = op_table(_ROWS, _TELLING)
_BY_TAG = op_table(
    [
        ("pointwise", kinds.ARITHMETIC),
        ("reduction", kinds.REDUCTION),
        ("view", kinds.REARRANGEMENT),
        ("python", OpInfo("arithmetic", cost=free, is_foldable=True)),
    ],
    _TELLING,
)
_UNKNOWN = OpInfo(telling=_TELLING)


@functools.lru_cache(maxsize=4096)
def op_info(op: str) -> OpInfo:
    namespace, _, name = packet_name(op).partition(".")
    if namespace in PYTHON_MODULES:
        return _BY_TAG["python"]
    if namespace not in (*NAMESPACES, "higher_order"):
        return _UNKNOWN
    if name not in _TABLE and name.endswith("_") and not name.endswith("__"):
        # What changes a buffer is a step of the model, and not the making of a constant.
        found = op_info(op.replace(name, name[:-1], 1))
        return found if found is _UNKNOWN else replace(found, is_foldable=False)
    if name not in _TABLE and name.endswith("_copy"):
        return op_info(op.replace(name, name.removesuffix("_copy"), 1))
    return _TABLE.get(name) or _BY_TAG.get(tag_of(op), _UNKNOWN)
