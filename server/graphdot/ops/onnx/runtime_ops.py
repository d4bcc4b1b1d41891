"""What each of ONNX Runtime's own ops is."""

from dataclasses import replace

from graphdot.ir.op_info import OpInfo
from graphdot.ops import formulas, kinds
from graphdot.ops.formulas import per_output
from graphdot.ops.kinds import Row, layer
from graphdot.ops.onnx import standard_ops as standard
from graphdot.ops.onnx.standard_ops import QLINEAR_SETTINGS

# The scale and the zero point of the one input, and those of the output.
_UNARY_SETTINGS = (1, 2, 3, 4)

IN_DEFAULT_DOMAIN: list[Row] = [
    ("SimplifiedLayerNormalization", kinds.RMS_NORMALIZATION),
    ("MemcpyFromHost MemcpyToHost", kinds.MOVE),
]

_MICROSOFT: list[Row] = [
    ("FusedConv NhwcConv NhwcFusedConv", standard.CONVOLUTION),
    ("QLinearConv", standard.QLINEAR_CONVOLUTION),
    ("ConvTransposeWithDynamicPads", standard.TRANSPOSED_CONVOLUTION),
    ("FusedGemm FusedMatMul TransposeMatMul", standard.GEMM),
    ("MatMulNBits DynamicQuantizeMatMul", layer(formulas.matrix_product(), (2, 3))),
    ("MatMulIntegerToFloat", layer(formulas.matrix_product(), (2, 3, 4, 5))),
    (
        """QGemm MatMulBnb4 MatMulInteger16 DynamicQuantizeLSTM Attention QAttention MultiHeadAttention
        GroupQueryAttention MoE QMoE""",
        layer(None),
    ),
    ("Gelu FastGelu BiasGelu QuickGelu", kinds.ACTIVATION),
    ("QLinearSigmoid QLinearLeakyRelu", replace(kinds.ACTIVATION, settings=_UNARY_SETTINGS)),
    ("QLinearSoftmax", replace(kinds.SOFTMAX, settings=_UNARY_SETTINGS)),
    ("SkipLayerNormalization", OpInfo("normalization", cost=per_output(8))),
    ("SkipSimplifiedLayerNormalization", OpInfo("normalization", cost=per_output(5))),
    ("EmbedLayerNormalization QEmbedLayerNormalization GroupNorm SkipGroupNorm", OpInfo("normalization")),
    ("NhwcMaxPool MaxpoolWithMask", standard.POOLING),
    ("QLinearAveragePool", replace(standard.POOLING, settings=_UNARY_SETTINGS)),
    ("QLinearGlobalAveragePool QLinearReduceMean", replace(standard.MEAN, settings=_UNARY_SETTINGS)),
    ("BiasAdd", kinds.ARITHMETIC),
    ("QLinearAdd QLinearMul", replace(kinds.ARITHMETIC, settings=QLINEAR_SETTINGS)),
    ("QLinearWhere", replace(kinds.ARITHMETIC, settings=(2, 3, 5, 6, 7, 8))),
    ("QuantizeLinear DequantizeLinear", kinds.QUANTIZATION),
    ("ExpandDims", kinds.RESHAPE),
    ("QLinearConcat", kinds.CONCATENATION),
    ("GatherND", kinds.SELECTION),
    ("GatherBlockQuantized", replace(kinds.SELECTION, settings=(2, 3))),
    ("Range", kinds.RANGE),
    ("Pad", kinds.PADDING),
    ("Trilu", kinds.MOVE),
    ("Unique CropAndResize", kinds.SEARCH),
    ("BeamSearch GreedySearch Sampling WhisperBeamSearch", OpInfo("control")),
]

# The channels of these ops' tensors lie in blocks.
_NCHWC: list[Row] = [
    ("Conv", standard.CONVOLUTION),
    ("MaxPool AveragePool", standard.POOLING),
    ("GlobalAveragePool", standard.MEAN),
    ("GlobalMaxPool", standard.MAXIMUM),
    ("Upsample", standard.RESIZE),
    ("ReorderInput ReorderOutput", kinds.PLACEMENT),
]

BY_DOMAIN = {"com.microsoft": _MICROSOFT, "com.microsoft.nchwc": _NCHWC}
