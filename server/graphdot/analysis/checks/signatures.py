"""Holds a node against its op's signature: the number of inputs, and the attributes."""

from collections.abc import Iterator
from itertools import islice

from graphdot.ir.attributes import Attribute
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.problems import Finding
from graphdot.ir.signature import UNBOUNDED, AttributeSpec, OpSignature
from graphdot.text.spelling import closest
from graphdot.text.wording import counted, first_few, quoted

_LISTED_CHOICES = 12


def check_node(graph: Graph, node: Node, signature: OpSignature) -> list[Finding]:
    findings = list(_check_attributes(node, signature))
    # A bad attribute may be the very one that says how many inputs there are.
    return (
        findings or list(_check_counts(graph, node, signature)) or list(islice(_check_bodies(graph, node), 1))
    )


def _check_counts(graph: Graph, node: Node, signature: OpSignature) -> Iterator[Finding]:
    data = [slot for slot, ref in enumerate(node.refs) if not ref.control]
    if data and data[-1] != len(data) - 1:
        slot = next(slot for index, slot in enumerate(data) if slot != index)
        yield Finding(node, "input-count", "a data input cannot follow a control input (^)", "input", slot)
    fewest, most = node.input_range(graph) or (0, len(data))
    if not fewest <= len(data) <= most:
        wanted = counted(fewest, "input") if fewest == most else f"{fewest} to {most} inputs"
        wanted = f"at least {counted(fewest, 'input')}" if most == UNBOUNDED else wanted
        formals = (
            f" ({', '.join(parameter.name for parameter in signature.inputs)})" if signature.inputs else ""
        )
        message = f"{node.op} takes {wanted}{formals}, but has {len(data)}"
        yield Finding(
            node, "input-count", message, *(("input", data[most]) if len(data) > most else ("op", 0))
        )
    elif signature.input_range:
        for slot, (parameter, written) in enumerate(zip(signature.inputs, node.inputs, strict=False)):
            if not (written or parameter.optional or parameter.variadic):
                message = f"the input '{parameter.name}' of {node.op} is not optional"
                yield Finding(node, "input-count", message, "input", slot)
        outputs = len(signature.outputs)
        if len(node.defines) > outputs and not any(parameter.variadic for parameter in signature.outputs):
            message = f"{node.op} has {counted(outputs, 'output')}, but {len(node.defines)} are named"
            yield Finding(node, "bad-port", message, "output", outputs)
        required = [p.name for p in signature.outputs if not (p.optional or p.variadic)]
        if len(node.defines) < len(required) and not node.callees(graph):
            message = f"{node.op} needs a name for its output '{required[len(node.defines)]}'"
            yield Finding(node, "bad-port", message, "op")
    else:
        # Where inputs are counted exactly, none can be left out.
        for slot in (slot for slot, ref in enumerate(node.refs) if not ref.symbol):
            yield Finding(
                node, "unknown-input", f"{quoted(node.label)} has an input without a name", "input", slot
            )


def _check_bodies(graph: Graph, node: Node) -> Iterator[Finding]:
    counts = node.body_counts(graph) if node.bodies else {}
    for name, body in graph.subgraphs_of(node) if counts else ():
        if name not in counts:
            continue
        inputs, outputs = counts[name]
        # An input with an initializer may be given or not.
        if not len(body.inputs) <= inputs <= sum(member.role == "input" for member in body.declared):
            message = (
                f"{node.op} gives its {name} {counted(inputs, 'input')}, but that has {len(body.inputs)}"
            )
            yield Finding(node, "input-count", message, "attribute", name)
        if len(body.outputs) != outputs:
            wanted = counted(outputs, "output")
            message = f"{node.op} needs {wanted} of its {name}, but that has {len(body.outputs)}"
            yield Finding(node, "bad-port", message, "attribute", name)


def _check_attributes(node: Node, signature: OpSignature) -> Iterator[Finding]:
    attributes, specs = node.attributes, signature.attributes
    missing = [name for name, spec in specs.items() if spec.required and name not in attributes]
    for name, attribute in attributes.items():
        if name in specs:
            if complaint := _complaint(attribute, specs[name]):
                yield Finding(node, "bad-attr", f"'{name}' of {node.op} {complaint}", "attribute-value", name)
        elif not name.startswith("_") and (missing or signature.closed):
            near = closest(name, specs)
            # If the best match is given too, the second best is another attribute, as transA is to transB.
            near = closest(name, missing) if near in attributes else near
            if near in missing or signature.closed:
                code = "missing-attr" if near in missing else "bad-attr"
                missing = [other for other in missing if other != near]
                yield Finding(
                    node, code, f"{node.op} has no attribute {quoted(name)}", "attribute", name, near
                )
    if missing:
        listed = ", ".join(f"'{name}' ({specs[name].kind})" for name in missing)
        yield Finding(
            node, "missing-attr", f"{node.op} needs the attribute{'s' * (len(missing) > 1)} {listed}", "op"
        )


def _complaint(attribute: Attribute, spec: AttributeSpec) -> str:
    is_list = spec.kind.startswith("list")
    if attribute.kind == "reference" or spec.kind == "any" or (is_list and attribute.kind == "none"):
        return ""
    if attribute.kind != spec.kind and not (is_list and attribute.kind == "list"):
        return f"must be of kind {spec.kind}, but " + (
            "has no value" if attribute.kind == "none" else f"is {attribute.kind}"
        )
    values = attribute.items
    if (
        spec.allowed
        and (bad := next((value for value in values if value not in spec.allowed), None)) is not None
    ):
        return f"cannot be {quoted(bad)}; choose from {first_few(spec.allowed, _LISTED_CHOICES)}"
    if spec.minimum is not None and is_list and len(values) < spec.minimum:
        return f"needs at least {counted(spec.minimum, 'value')}, but has {len(values)}"
    if spec.minimum is not None and not is_list and attribute.value < spec.minimum:
        return f"must be at least {spec.minimum}, but is {attribute.value}"
    return ""
