"""Infers one node from the facts of its inputs, and remembers the result: layers repeat.

ONNX's own shape function decides the errors, as it does when a runtime loads the model. The symbolic library
fills in the dimensions that it leaves open, and the rules in `kernels` have the last word on sizes.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import onnx
from onnx import AttributeProto, defs, helper, numpy_helper, shape_inference

from graphdot.caching import Memo
from graphdot.dialects.onnx.inference import dims, protos, rules, symbolic, values
from graphdot.dialects.onnx.inference.kernels import infer as kernels
from graphdot.dialects.onnx.signatures import find_signature
from graphdot.inference.facts import NOTHING, Fact, FactTuple, Outcome, ShapeFault, at, inherit_staleness
from graphdot.inference.program import Item
from graphdot.ir.signature import OpSignature
from graphdot.workers.steps import STEPS

_REMEMBERED = 100_000
_RECENT_MESSAGES = 1024
# ONNX Runtime's optimiser puts ops of later opsets, and its own, into models of any opset.
_LATEST = defs.onnx_opset_version()
_FAILURES = (shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError, ValueError)
# The length of this input is the output's rank. Shape functions would build a shape of any length.
_SHAPE_INPUTS = {"ConstantOfShape": 0, "Expand": 1, "Reshape": 1}
_MAX_RANK = 1024
_SHAPE_ERROR = re.compile(r"\[ShapeInferenceError\]\s*(?!.*\[ShapeInferenceError\])(.*)", re.DOTALL)
# Some faults of attributes are raised as faults of types.
_ATTRIBUTE_ERROR = re.compile(r"\[TypeInferenceError\]\s*((?:Invalid a|A)ttribute .*)", re.DOTALL)
# These speak of what the shape function was not told, not of the model.
_NO_VERDICT = re.compile(
    "expected to have (?!rank)|is null|external|Cannot parse|ParseData|Data size mismatch"
)
# Runtimes take a vector of one element for a scalar, and the other way round.
_ABOUT_SCALARS = re.compile("scalar|1-?D|one-dimensional", re.IGNORECASE)

Versions = tuple[tuple[str, int], ...]


class OnnxOp:
    """A node without its names. Nodes that are otherwise equal share one, so it is compared by identity."""

    def __init__(self, node: onnx.NodeProto) -> None:
        self.node = node
        self.key = (node.domain, node.op_type, node.overload)
        # Whether it takes values from the attributes of the function around it.
        self.generic = any(attribute.ref_attr_name for attribute in node.attribute)

    def bound(self, given: Mapping[str, AttributeProto]) -> OnnxOp:
        node = onnx.NodeProto()
        node.CopyFrom(self.node)
        del node.attribute[:]
        for attribute in self.node.attribute:
            source = given.get(attribute.ref_attr_name) if attribute.ref_attr_name else attribute
            if source is not None:
                node.attribute.append(source)
                node.attribute[-1].name = attribute.name
        return _shared(node)


class Weight(NamedTuple):
    """An initializer that is small enough to have been read with the model."""

    fact: Fact
    message: bytes


class Result(NamedTuple):
    outputs: FactTuple
    fault: ShapeFault | None
    # Whether an output has a dimension that must be given a name of its own at each node.
    has_gaps: bool


_ops: Memo[OnnxOp] = Memo(_REMEMBERED)
_results: Memo[Result] = Memo(_REMEMBERED)


def prepare(item: Item, message: bytes) -> OnnxOp | Weight | None:
    if item.role == "initializer" and message:
        return Weight(protos.constant(onnx.TensorProto.FromString(message)), message)
    if item.role != "node":
        return None
    inputs = tuple([f"i{slot}" if ref[0] else "" for slot, ref in enumerate(item.refs)])
    outputs = tuple([f"o{port}" if name else "" for port, name in enumerate(item.defines)])
    return _read_op(item.domain, item.op, inputs, outputs, message)


def infer_node(op: OnnxOp, inputs: FactTuple, versions: Versions) -> Result:
    key = (op, inputs, versions)
    result = _results.get(key)
    if result is None:
        identity = (op.node.SerializeToString(), inputs, versions)
        attempted = STEPS.attempt(identity, lambda: _outcome(op.node, inputs, dict(versions)))
        outputs, fault = attempted or Outcome((), ShapeFault("crashed"))
        outputs = tuple(_plausible(at(outputs, port)) for port in range(len(op.node.output)))
        result = Result(inherit_staleness(outputs, inputs), fault, any(map(dims.has_gaps, outputs)))
        _results.put(key, result)
    return result


def is_known(domain: str, op_type: str) -> bool:
    return defs.has(op_type, domain) or symbolic.knows(domain, op_type)


@functools.lru_cache(4096)
def schema_of(domain: str, op_type: str, version: int) -> defs.OpSchema | None:
    try:
        return defs.get_schema(op_type, version, domain)
    except (defs.SchemaError, TypeError):
        return None


@functools.lru_cache(_RECENT_MESSAGES)
def _read_op(
    domain: str, op_type: str, inputs: tuple[str, ...], outputs: tuple[str, ...], message: bytes
) -> OnnxOp:
    read = onnx.NodeProto.FromString(message)
    node = onnx.NodeProto(op_type=op_type, domain=domain, input=inputs, output=outputs)
    if read.overload and isinstance(read.overload, str):
        node.overload = read.overload
    node.attribute.extend(a for a in read.attribute if not a.HasField("g") and not a.graphs)
    return _shared(node)


def _shared(node: onnx.NodeProto) -> OnnxOp:
    key = node.SerializeToString()
    return _ops.get(key) or _ops.put(key, OnnxOp(node))


def _outcome(node: onnx.NodeProto, inputs: FactTuple, versions: dict[str, int]) -> Outcome:
    if node.op_type == "Constant" and not node.domain:
        return Outcome((values.constant_node(node),))
    schema = schema_of(node.domain, node.op_type, versions.get(node.domain, 0))
    if schema is not None:
        return _standard(schema, node, inputs, versions)
    signature = find_signature(node.domain, node.op_type, versions.get(node.domain))
    if signature and not schema_of(node.domain, node.op_type, signature.since_version):
        return Outcome(_of_the_runtime(signature, node, inputs))
    # Which version of the op is meant is a guess, so its shapes are of use but its errors are not.
    versions = {**versions, node.domain: versions.get(node.domain, _LATEST) if node.domain else _LATEST}
    schema = schema_of(node.domain, node.op_type, _LATEST)
    if schema is None:
        return Outcome(symbolic.infer(node, versions, inputs))
    return Outcome(_standard(schema, node, inputs, versions).outputs)


def _of_the_runtime(signature: OpSignature, node: onnx.NodeProto, inputs: FactTuple) -> FactTuple:
    """An op that ONNX Runtime adds. The library has rules for some that run only on a GPU."""
    outputs = kernels.infer(signature, node, inputs)
    if kernels.has_rule(node):
        return outputs
    others = symbolic.infer(node, {node.domain: 1}, inputs)
    return tuple(dims.refined(fact, at(others, port)) for port, fact in enumerate(outputs))


def _standard(
    schema: defs.OpSchema, given: onnx.NodeProto, inputs: FactTuple, versions: dict[str, int]
) -> Outcome:
    node = onnx.NodeProto(op_type=given.op_type, domain=given.domain, input=given.input, output=given.output)
    node.attribute.extend(attribute for attribute in given.attribute if attribute.name in schema.attributes)
    if not _fits(schema, node) or (at(inputs, _SHAPE_INPUTS.get(node.op_type, -1)).size or 0) > _MAX_RANK:
        return Outcome(())
    inputs, fault = rules.with_types(schema, node, rules.as_specified(node, inputs))
    if fault:
        return Outcome((), fault)
    try:
        own = _native(schema, node, inputs, versions)
    except _FAILURES as error:
        if fault := _diagnose(schema, node, inputs, versions, error):
            return Outcome(_dtypes_only(schema, node, inputs), fault)
        own = ()
    if not schema.has_type_and_shape_inference_function:
        known = _borrowed(schema, node, inputs, versions) or _dtypes_only(schema, node, inputs)
        own = tuple(dims.refined(at(own, port), at(known, port)) for port in range(len(node.output)))
    if not node.domain and (fault := rules.shape_fault(node, inputs, own)):
        return Outcome(tuple(Fact(fact.dtype) for fact in own), fault)
    outputs = _completed(node, inputs, versions, own)
    return Outcome(outputs if node.domain else values.with_values(node, versions[""], inputs, outputs))


def _completed(
    node: onnx.NodeProto, inputs: FactTuple, versions: dict[str, int], own: FactTuple
) -> FactTuple:
    """What ONNX's shape function gave, with the library's additions and the kernel's sizes."""
    shapes = kernels.shapes(node, inputs)
    outputs = tuple(at(own, port) for port in range(len(shapes)))
    is_open = any(fact.shape is None or None in fact.shape or protos.is_followed(fact) for fact in outputs)
    if not own or (is_open and None in shapes):
        other = symbolic.infer(node, versions, inputs)
        outputs = tuple(_combined(fact, at(other, port)) for port, fact in enumerate(outputs))
    return tuple(fact if shape is None else Fact(fact.dtype, shape) for fact, shape in zip(outputs, shapes))


def _fits(schema: defs.OpSchema, node: onnx.NodeProto) -> bool:
    """A node that does not is reported by the structural checks."""
    kinds = {attribute.name: attribute.type for attribute in node.attribute}
    single = defs.OpSchema.FormalParameterOption.Single
    return (
        schema.min_input <= len(node.input) <= schema.max_input
        and schema.min_output <= len(node.output) <= schema.max_output
        and all(name or formal.option != single for name, formal in zip(node.input, schema.inputs))
        and all(
            kinds[name] == spec.type.value if name in kinds else not spec.required  # type: ignore[attr-defined]
            for name, spec in schema.attributes.items()
        )
    )


def _native(
    schema: defs.OpSchema, node: onnx.NodeProto, inputs: FactTuple, versions: dict[str, int]
) -> FactTuple:
    given = {name: fact for name, fact in zip(node.input, inputs) if name}
    types: dict[str, Any] = {name: protos.to_type(fact) for name, fact in given.items()}
    if any(proto is None for proto in types.values()):
        return ()
    data = {name: numpy_helper.from_array(protos.to_array(f)) for name, f in given.items() if f.is_constant}
    imports = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
    inferred = shape_inference.infer_node_outputs(schema, node, types, data, opset_imports=imports)
    return tuple(protos.from_type(inferred[name]) if name in inferred else NOTHING for name in node.output)


def _borrowed(
    schema: defs.OpSchema, node: onnx.NodeProto, inputs: FactTuple, versions: dict[str, int]
) -> FactTuple:
    """Some old and some deprecated versions of an op have no shape function, so the nearest one's serves."""
    other = _nearest_with_shapes(schema.domain, schema.name, schema.since_version)
    try:
        return _native(other, node, inputs, versions) if other and _fits(other, node) else ()
    except _FAILURES:
        return ()


@functools.cache
def _nearest_with_shapes(domain: str, op_type: str, version: int) -> defs.OpSchema | None:
    later = range(version + 1, _LATEST + 1)
    earlier = range(version - 1, 0, -1)
    schemas = filter(None, (schema_of(domain, op_type, other) for other in (*later, *earlier)))
    return next((s for s in schemas if s.has_type_and_shape_inference_function), None)


def _diagnose(
    schema: defs.OpSchema, node: onnx.NodeProto, inputs: FactTuple, versions: dict[str, int], error: Exception
) -> ShapeFault | None:
    found = _SHAPE_ERROR.search(str(error)) or _ATTRIBUTE_ERROR.search(str(error))
    unranked = any(name and fact.shape is None and not fact.inner for name, fact in zip(node.input, inputs))
    if not found or unranked or _NO_VERDICT.search(found[1]):
        return None
    reason = dims.readable(found[1])
    if _ABOUT_SCALARS.search(reason) and any(fact.size == 1 for fact in inputs):
        return None
    # Runtimes skip an empty part, whatever its rank.
    if node.op_type == "Concat" and any(fact.size == 0 for fact in inputs):
        return None
    blamed = re.match(r"(?:Invalid )?[Aa]ttribute '?(\w+)", reason)
    if blamed and rules.attribute(node, blamed[1]) is not None:
        return ShapeFault("attribute", blamed[1], reason)
    # An op that fails in the same way on inputs of any shape has a fault in its attributes.
    try:
        _native(schema, node, tuple(Fact(fact.dtype, inner=fact.inner) for fact in inputs), versions)
    except _FAILURES as again:
        if node.attribute and str(again) == str(error):
            return ShapeFault("attribute", "", reason)
    return ShapeFault("shapes", 0, reason)


def _dtypes_only(schema: defs.OpSchema, node: onnx.NodeProto, inputs: FactTuple) -> FactTuple:
    bound = {formal.type_str: fact.dtype for formal, fact in zip(schema.inputs, inputs) if not fact.inner}
    return tuple(Fact(bound.get(formal.type_str)) for formal in schema.outputs[: len(node.output)])


def _combined(own: Fact, other: Fact) -> Fact:
    if own.inner or (
        own.shape is not None and other.shape is not None and len(own.shape) != len(other.shape)
    ):
        return own
    fact = dims.refined(own, other)
    return fact._replace(value=other.value) if (fact.dtype, fact.shape) == other[:2] else fact


def _plausible(fact: Fact) -> Fact:
    if fact.shape and any(isinstance(dim, int) and not 0 <= dim < 2**63 for dim in fact.shape):
        return Fact(fact.dtype, (None,) * len(fact.shape))
    if fact.value and any(isinstance(item, int) and not -(2**63) <= item < 2**63 for item in fact.value):
        return fact._replace(value=None)
    return fact
