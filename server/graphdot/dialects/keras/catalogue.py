"""Keras's own layers and operations: the arguments of each and what it does, from ops.txt."""

import functools
from collections.abc import Collection, Mapping
from importlib.resources import files
from typing import Literal, get_args

from graphdot.ir.signature import OpSignature, Parameter

# A layer and an operation may have one name, as `Add` has, and so may a user's class.
Family = Literal["layer", "operation", "custom"]
FAMILIES: tuple[Family, ...] = get_args(Family)

TENSORFLOW_WRAPPERS = frozenset({"TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer"})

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
# The TensorFlow functions and ops that are not spelt like their operation, without case and underscores.
_SAME = {
    name: operation
    for operation, names in {
        "Absolute": "abs",
        "Add": "addv2 biasadd",
        "Clip": "clipbyvalue",
        "Concatenate": "concat concatv2",
        "Copy": "identity dropout",
        "Divide": "div realdiv truediv",
        "Equal": "eq",
        "FloorDivide": "floordiv",
        "Flip": "reverse reversev2",
        "GetItem": "stridedslice",
        "Matmul": "batchmatmul batchmatmulv2",
        "Mod": "floormod",
        "Multiply": "mul",
        "Negative": "neg",
        "Normalize": "l2normalize",
        "NotEqual": "ne",
        "Pad": "padv2 mirrorpad",
        "Power": "pow",
        "Resize": "resizebilinear resizenearestneighbor resizebicubic",
        "Silu": "swish",
        "Stack": "pack",
        "Std": "reducestd",
        "Subtract": "sub",
        "Take": "gather gatherv2",
        "Unstack": "unpack",
        "Var": "reducevariance",
        "Where": "selectv2",
    }.items()
    for name in names.split()
}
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


def computation(family: Family, op: str, function: str) -> tuple[Family, str]:
    """For a wrapper of a TensorFlow `function`, the operation that does the same."""
    if family != "layer" or op not in TENSORFLOW_WRAPPERS:
        return family, op
    name = function.rpartition(".")[2].replace("_", "").lower()
    return "operation", _SAME.get(name) or _operations().get(name.removeprefix("reduce"), "")


@functools.cache
def _operations() -> Mapping[str, str]:
    return {op.lower(): op for op in names("operation")}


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
