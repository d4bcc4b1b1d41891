"""Keras's own layers and operations: the arguments of each and what it does, from ops.txt."""

import functools
import re
from collections.abc import Collection, Mapping
from importlib.resources import files
from typing import Literal, get_args

from graphdot.ir.attributes import Attribute
from graphdot.ir.signature import OpSignature, Parameter

# A layer and an operation may have one name, as `Add` has, and so may a user's class.
Family = Literal["layer", "operation", "custom"]
FAMILIES: tuple[Family, ...] = get_args(Family)

# Each with the option that names what it wraps.
TENSORFLOW_WRAPPERS = {
    **dict.fromkeys(("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer"), "function"),
    **dict.fromkeys(("InstanceMethod", "InstanceProperty"), "attr_name"),
    "ClassMethod": "method_name",
}

# The layers that keras.applications defines, each with an option of its own.
APPLICATION_LAYERS = {
    "LayerScale": "projection_dim",
    "StochasticDepth": "drop_path_rate",
    "CustomScaleLayer": "scale",
}
# Users often give these names to layers of their own. Keras's always has the option.
_TELLING_OPTIONS = {
    "Attention": "use_scale",
    "AdditiveAttention": "use_scale",
    "MultiHeadAttention": "key_dim",
    "Embedding": "input_dim",
    "Normalization": "axis",
    **APPLICATION_LAYERS,
}
# The operations that leave their name out, each with an option that it has.
_NAMELESS = {
    "ExtractPatches": "dilation_rate",
    "ReconstructPatches": "strides",
    "FakeQuantWithMinMaxVars": "num_bits",
}
# The TensorFlow functions and ops that are not spelt like the operation that has their kind and their cost.
_ALIKE = {
    "Absolute": "abs ComplexAbs",
    "Add": "bias_add",
    "Arccos": "acos",
    "Arccosh": "acosh",
    "Arcsin": "asin",
    "Arcsinh": "asinh",
    "Arctan": "atan",
    "Arctan2": "atan2",
    "Arctanh": "atanh",
    "AveragePool": "avg_pool avg_pool1d avg_pool2d avg_pool3d",
    "BatchNorm": "batch_normalization fused_batch_norm",
    "BitwiseInvert": "invert",
    "Clip": "clip_by_value",
    "Concatenate": "concat",
    "Conjugate": "conj",
    "Conv": "conv1d conv2d conv3d convolution atrous_conv2d",
    "ConvTranspose": """conv1d_transpose conv2d_transpose conv3d_transpose atrous_conv2d_transpose
        Conv2DBackpropInput Conv3DBackpropInput""",
    "Copy": "identity dropout ensure_shape",
    "DepthwiseConv": "depthwise_conv2d DepthwiseConv2dNative",
    "Divide": "div realdiv truediv xdivy",
    "DivideNoNan": "DivNoNan",
    "Equal": "eq",
    "Erfinv": "erfcinv ndtri",
    "FakeQuantWithMinMaxVars": """fake_quant_with_min_max_args fake_quant_with_min_max_vars_per_channel
        quantize_and_dequantize""",
    "FloorDivide": "floordiv truncatediv",
    "Flip": "reverse flip_left_right flip_up_down",
    "Gammainc": "igamma igammac polygamma zeta",
    "GetItem": "strided_slice",
    "I0": """bessel_i0 bessel_i0e bessel_i1 bessel_i1e bessel_j0 bessel_j1 bessel_k0 bessel_k0e bessel_k1
        bessel_k1e bessel_y0 bessel_y1 dawsn expint fresnel_cos fresnel_sin spence""",
    "Lgamma": "digamma",
    "Matmul": "BatchMatMul",
    "MaxPool": "max_pool1d max_pool2d max_pool3d max_pool_with_argmax pool",
    "Mod": "floormod truncatemod",
    "Multiply": "mul multiply_no_nan MulNoNan scalar_mul xlogy xlog1py",
    "Negative": "neg",
    "Norm": "reduce_euclidean_norm EuclideanNorm",
    "Normalize": "l2_normalize",
    "NotEqual": "ne",
    "Pad": "MirrorPad",
    "Power": "pow",
    "Reciprocal": "reciprocal_no_nan",
    "Resize": "resize_bilinear resize_nearest_neighbor resize_bicubic",
    "Round": "rint",
    "SeparableConv": "separable_conv2d",
    "Silu": "swish",
    "SpaceToDepth": "space_to_batch_nd batch_to_space_nd",
    "Split": "SplitV",
    "Stack": "Pack",
    "Subtract": "sub squared_difference",
    "Take": "gather gather_nd embedding_lookup",
    "Transpose": "image.transpose matrix_transpose",
    "Unstack": "Unpack",
    "Var": "reduce_variance",
    "Where": "Select",
}
# These have namesakes that do something else, and so go by their module too.
_NAMESAKES = """backend.binarycrossentropy backend.binaryfocalcrossentropy image.transpose linalg.diag
    linalg.diagpart linalg.normalize random.poisson random.split strings.split sets.size ragged.booleanmask
    ragged.cross ragged.range ragged.stack sparse.bincount"""
_VERSION = re.compile(r"v\d$")
_OUTPUTS = (Parameter("outputs", variadic=True),)


def is_built_in(family: Family, op: str, options: Collection[str]) -> bool:
    if family == "operation":
        # A user's layer may lack `trainable` too, but then it lacks a name or has a dtype.
        is_named = _NAMELESS.get(op, "name") in options or "name" in options
        return is_named and (op in _rows()[family] or "dtype" not in options)
    return op in _rows()[family] and (op not in _TELLING_OPTIONS or _TELLING_OPTIONS[op] in options)


def names(family: Family) -> Collection[str]:
    return _rows()[family].keys()


def signature(family: Family, op: str) -> OpSignature | None:
    return _signature(family, op) if op in _rows()[family] else None


def argument_name(family: str, op: str, position: int) -> str:
    formal, _ = _rows().get(family, {}).get(op, (("inputs",), ""))
    return formal[position] if position < len(formal) else f"argument{position}"


def wrapped_function(op: str, options: Mapping[str, Attribute]) -> str:
    """Empty unless it is a wrapper of TensorFlow's."""
    function = options.get(TENSORFLOW_WRAPPERS[op]) if op in TENSORFLOW_WRAPPERS else None
    return str(function.value) if function else ""


def computation(family: Family, op: str, function: str) -> tuple[Family, str]:
    """For a wrapper of a TensorFlow `function`, the operation that does the same."""
    if family != "layer" or op not in TENSORFLOW_WRAPPERS:
        return family, op
    key = function_key(function)
    return "operation", _operations().get(key) or _operations().get(key.removeprefix("reduce"), "")


def function_key(function: str) -> str:
    """The same for a TensorFlow function and its op, in any version: `nn.bias_add`, `BiasAddV1`."""
    *modules, name = _VERSION.sub("", function.replace("_", "").lower()).split(".")
    qualified = ".".join([*modules[-1:], name])
    return qualified if qualified in _NAMESAKES.split() else name


@functools.cache
def _operations() -> Mapping[str, str]:
    alike = {function_key(name): op for op, functions in _ALIKE.items() for name in functions.split()}
    return {op.lower(): op for op in names("operation")} | alike


@functools.cache
def _signature(family: Family, op: str) -> OpSignature:
    formal, meaning = _rows()[family][op]
    needed = len(formal) if family == "operation" else 2 if formal[0] == "query" else 1
    inputs = tuple(Parameter(name, optional=position >= needed) for position, name in enumerate(formal))
    return OpSignature(op, inputs, _OUTPUTS, {}, documentation=meaning)


@functools.cache
def _rows() -> Mapping[str, Mapping[str, tuple[tuple[str, ...], str]]]:
    rows: dict[str, dict[str, tuple[tuple[str, ...], str]]] = {family: {} for family in FAMILIES}
    section = rows["layer"]
    for line in files(__package__).joinpath("ops.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = rows[line.strip("[]")]
        elif not line.startswith("#"):
            ops, formal, meaning = line.split("|")
            for op in ops.split():
                row = tuple(formal.split()) or ("inputs",), meaning.strip()
                section |= {op.replace("#", rank): row for rank in "123"}
    return rows
