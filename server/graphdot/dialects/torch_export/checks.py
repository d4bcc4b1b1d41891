"""The rules by which torch refuses a program, beyond those that all dialects share."""

from collections.abc import Iterator

from graphdot.cancel import CancelToken
from graphdot.dialects.file_order import early_reads
from graphdot.dialects.reporting import report
from graphdot.dialects.torch_export.tensors import Absent
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node
from graphdot.ir.problems import Finding, Problem
from graphdot.text.spelling import closest
from graphdot.text.wording import counted, quoted


def check_calls(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    found = []
    for graph in model.graphs:
        cancel.check()
        findings = [*early_reads(graph), *(f for node in graph.subgraphs for f in _bodies(graph, node))]
        sound = set()
        for node in graph.nodes:
            # Nodes with the same literals share one map of them.
            kind = node.op, id(node.attributes), node.input_names(graph)
            faults = [] if kind in sound else list(_arguments(graph, node))
            findings += faults
            if not faults:
                sound.add(kind)
        found += [(graph, finding) for finding in findings]
    return report(found)


def check_tensors(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    for graph in model.roots:
        for member in graph.initializers:
            contents = member.constant and member.constant.stored
            if isinstance(contents, Absent) and contents.is_fault:
                message = f"the {member.what} {quoted(member.name)} cannot be loaded: {contents.reason}"
                yield Finding(member, "bad-tensor", message).placed(graph)


def _arguments(graph: Graph, node: Node) -> Iterator[Finding]:
    signature = node.signature(graph)
    # The arguments of the ops that run graphs go by position, and differ between versions.
    if signature is None or node.bodies:
        return
    given = dict.fromkeys(name.partition("[")[0] for name in (*node.input_names(graph), *node.attributes))
    formals = [*(parameter.name for parameter in signature.inputs), *signature.attributes]
    for name in (name for name in given if name not in formals):
        near = closest(name, formals) if name in node.attributes else None
        # Another version of torch may know it.
        message = f"{node.op} has no argument {quoted(name)}"
        yield Finding(node, "bad-attr", message, "attribute", name, near, severity="warning")
    for parameter in signature.inputs:
        if not (parameter.optional or parameter.variadic or parameter.name in given):
            yield Finding(node, "input-count", f"{node.op} needs its input '{parameter.name}'", "op")
    for spec in signature.required_attributes:
        if spec.name not in given:
            yield Finding(
                node, "missing-attr", f"{node.op} needs the argument '{spec.name}' ({spec.kind})", "op"
            )


def _bodies(graph: Graph, node: Node) -> Iterator[Finding]:
    if not node.info.control:
        return
    op, outputs = node.short_op, len(node.defines)
    passed = sum(name != "pred" for name in node.input_names(graph))
    for name, body in graph.subgraphs_of(node):
        # A loop may carry plain numbers, which are literals on one side and values on the other.
        if node.info.control != "loop" and len(body.inputs) != passed:
            message = f"{op} gives its {name} {counted(passed, 'input')}, but that has {len(body.inputs)}"
            yield Finding(node, "input-count", message, "attribute", name)
        if node.info.control == "branch" and len(body.outputs) > outputs:
            message = f"{op} has {counted(outputs, 'output')}, but its {name} has {len(body.outputs)}"
            yield Finding(node, "bad-port", message, "attribute", name)
