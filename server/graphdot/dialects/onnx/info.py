"""What an ONNX op is, by its domain and type."""

from graphdot.dialects.kinds import op_table
from graphdot.dialects.onnx import runtime_ops, standard_ops
from graphdot.ir.op_info import OpInfo

_TELLING: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(("kernel_shape", "axis", "axes", "perm", "equation", "mode", "direction"), ()),
    **dict.fromkeys(("hidden_size", "num_heads", "block_size", "blocksize", "activation", "activations"), ()),
    **dict.fromkeys(("bits", "K", "N"), ()),
    **dict.fromkeys(("strides", "dilations", "group", "alpha", "beta"), (1,)),
    **dict.fromkeys(("pads", "transA", "transB"), (0,)),
    "auto_pad": ("NOTSET",),
}
_STANDARD = op_table([*standard_ops.ROWS, *runtime_ops.IN_DEFAULT_DOMAIN], _TELLING)
_TABLES = {
    "": _STANDARD,
    **{domain: op_table(rows, _TELLING) for domain, rows in runtime_ops.BY_DOMAIN.items()},
}
_FLOAT_OPS = {
    **dict.fromkeys(
        ("MatMulInteger", "MatMulInteger16", "MatMulIntegerToFloat", "MatMulNBits", "MatMulBnb4"), "MatMul"
    ),
    "ConvInteger": "Conv",
    "DynamicQuantizeMatMul": "MatMul",
    "DynamicQuantizeLSTM": "LSTM",
    "GatherBlockQuantized": "Gather",
    "QAttention": "com.microsoft.Attention",
    "QEmbedLayerNormalization": "com.microsoft.EmbedLayerNormalization",
    "QGemm": "Gemm",
}
_UNKNOWN = OpInfo(telling=_TELLING)


def op_info(domain: str, op: str) -> OpInfo:
    """`domain` is canonical. All versions of an op share an entry, whose rules suit each of them."""
    table = _TABLES.get(domain)
    return table.get(op, _UNKNOWN) if table else _UNKNOWN


def distinct_name(domain: str, op: str) -> str:
    """With its domain, if it could otherwise be taken for a standard op that it is not."""
    return f"{domain}.{op}" if op in _STANDARD and op_info(domain, op) is _UNKNOWN else op


def float_op(op: str) -> str:
    """As `Node.float_op`."""
    return op.removeprefix("QLinear") if op.startswith("QLinear") else _FLOAT_OPS.get(op, "")
