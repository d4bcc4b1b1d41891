"""Applies the rule of a node's kernel, and takes the dtypes of the outputs from the op's signature."""

from __future__ import annotations

import onnx

from graphdot.dialects.onnx.inference import dims, protos
from graphdot.dialects.onnx.inference.kernels import (
    attention,
    classical,
    products,
    recurrent,
    shaping,
    tensors,
    windows,
)
from graphdot.dialects.onnx.inference.kernels.operands import KernelRule, Operands, Unsure
from graphdot.dialects.onnx.values import attribute_kind
from graphdot.inference.facts import Fact, FactShape, FactTuple, at
from graphdot.ir.signature import OpSignature

# By the op's name, after its domain and a dot if it has one.
RULES: dict[str, KernelRule] = {
    **attention.RULES,
    **classical.RULES,
    **products.RULES,
    **recurrent.RULES,
    **shaping.RULES,
    **tensors.RULES,
    **windows.RULES,
}
# A rule raises these on a node that is malformed, which the structural checks report.
_MALFORMED = (ArithmeticError, LookupError, TypeError, ValueError)

# What a type variable stands for when no input has it: a dtype, or another variable.
_UNBOUND = {
    "DecoderMaskedMultiHeadAttention": {"QK": "T"},
    "GatedDeltaNet": {"TS": "float32"},
    "GridSample": {"T2": "T1"},
    "GroupQueryAttention": {"T_CACHE": "T"},
    "LinearAttention": {"S": "T"},
    "MultiHeadAttention": {"QK": "T"},
    "QuantizeLinear": {"T2": "uint8"},
}


def has_rule(node: onnx.NodeProto) -> bool:
    return _name(node) in RULES


def shapes(node: onnx.NodeProto, inputs: FactTuple) -> list[FactShape | None]:
    """One for each output: None where there is no rule, or the rule is not sure."""
    rule = RULES.get(_name(node))
    try:
        given = rule(Operands(node, inputs)) if rule else ()
        known = [None if shape is None else tuple(map(dims.from_library, shape)) for shape in given]
    except (Unsure, *_MALFORMED):
        known = []
    return [known[port] if port < len(known) else None for port in range(len(node.output))]


def infer(signature: OpSignature, node: onnx.NodeProto, inputs: FactTuple) -> FactTuple:
    """For an op that ONNX does not define."""
    if not all(_is_of_its_kind(attribute, signature) for attribute in node.attribute):
        return ()
    return tuple(map(Fact, _dtypes(signature, Operands(node, inputs)), shapes(node, inputs)))


def _is_of_its_kind(attribute: onnx.AttributeProto, signature: OpSignature) -> bool:
    """A rule that multiplied a size by a string or a list would fill the memory."""
    spec = signature.attributes.get(attribute.name)
    return spec is None or (bool(attribute.type) and attribute_kind(attribute.type) == spec.kind)


def _name(node: onnx.NodeProto) -> str:
    return f"{node.domain}.{node.op_type}" if node.domain else node.op_type


def _dtypes(signature: OpSignature, node: Operands) -> list[str | None]:
    bound: dict[str, str | None] = {}
    for slot, (formal, fact) in enumerate(zip(signature.inputs, node.inputs)):
        if node.has(slot) and not formal.variadic:
            bound[formal.type_variable] = bound.get(formal.type_variable) or fact.dtype
    for variable, choices in signature.constraints.items():
        if len(choices) == 1:
            bound[variable] = choices[0]
    for variable, meaning in _UNBOUND.get(signature.name, {}).items():
        bound.setdefault(variable, bound.get(meaning) if meaning in signature.constraints else meaning)
    bound |= _chosen_dtypes(signature.name, node)
    return [formal.dtype or bound.get(formal.type_variable) for formal in signature.outputs]


def _chosen_dtypes(op: str, node: Operands) -> dict[str, str | None]:
    """The type variables that attributes, or several inputs, decide."""
    match op:
        case "LayerNormalization" | "SimplifiedLayerNormalization":
            return {"U": _numbered(node.attribute("stash_type", onnx.TensorProto.FLOAT))}
        case "GatherPacked":
            return {"T2": _numbered(node.attribute("output_dtype", onnx.TensorProto.BFLOAT16))}
        case "MurmurHash3":
            return {"T2": "uint32" if node.attribute("positive", 1) else "int32"}
        case "QGemm":
            return {"TY": at(node.inputs, 8).dtype if node.has(8) else "float32"}
        case "MatMulInteger16":
            factors = [fact.dtype for fact in node.inputs]
            return {"T3": "int32" if "int16" in factors else None}
    return {}


def _numbered(number: object) -> str | None:
    return protos.dtype_name(number) if isinstance(number, int) else None
