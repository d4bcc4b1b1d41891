"""TensorFlow's own rules: what `import_graph_def` or a run refuses, or silently ignores."""

import re
from collections.abc import Iterator

from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.dialects.reporting import report
from graphdot.dialects.tensorflow import devices
from graphdot.dialects.tensorflow.signatures import find_signature, removal
from graphdot.ir.attributes import item_kind
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node, Segment
from graphdot.ir.problems import Finding, Problem, Severity
from graphdot.ir.types import dtype_bits
from graphdot.protobuf.tensor_sizes import amount_held
from graphdot.text.spelling import bare
from graphdot.text.wording import quoted

# A leading underscore marks the nodes that TensorFlow adds itself, and its dumps are full of them.
_NODE_NAME = re.compile(r"[\w.][\w./>-]*", re.A)
# Other frameworks log their graphs for TensorBoard as GraphDefs, with op types such as `aten::relu`.
_OP_TYPE = re.compile(r"[A-Z_][\w>]*", re.A)
# What the usual recipe for showing a graph in a notebook leaves of a weight.
_STRIPPED = b"<stripped"
_SHORTEST_MISSPELT = 4
# Attributes of one family differ in a last letter or number, as `transpose_b` and `seed2` do.
_SIBLING_SUFFIX = re.compile(r"_[a-z]$|[0-9]+$")


class _TensorflowSummary:
    """All that these checks need of one segment. It is kept across edits."""

    def __init__(self, segment: Segment, graph: Graph) -> None:
        self.findings: list[Finding] = []
        # The nodes whose op some version of TensorFlow has removed.
        self.deprecated = [node for node in segment.nodes if removal(node.op)]
        # Nodes with the same text share one attribute map, so a layer that repeats is checked once.
        sound = set()
        for node in segment.nodes:
            if not _NODE_NAME.fullmatch(node.name):
                self.findings += _check_name(node)
            kind = (node.op, id(node.attributes))
            if kind not in sound:
                findings = [*_check_device(graph, node), *_check_spelling(node), *_check_tensors(graph, node)]
                self.findings += findings
                if not findings:
                    sound.add(kind)


def check_nodes(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    found = []
    for graph in model.graphs:
        for segment, _ in graph.body.segments:
            cancel.check()
            summary = kept_on(segment, _TensorflowSummary, graph)
            removed = (finding for node in summary.deprecated for finding in _check_removal(graph, node))
            found += [(graph, finding) for finding in (*summary.findings, *removed)]
    return report(found)


def check_result_types(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    """An op's attributes decide the dtypes of its outputs, so this needs no inference."""
    found = []
    for function in (function for root in model.roots for function in root.functions):
        cancel.check()
        declared = {member.name: member.dtype for member in function.declared if member.role == "result"}
        for output in function.outputs:
            wanted = declared.get(output.name)
            given = _dtype(function, output.inputs[0])
            if wanted and given and wanted != given:
                message = (
                    f"the result {quoted(output.name)} is {wanted}, but {quoted(output.inputs[0])} is {given}"
                )
                found.append((function, Finding(output, "type-mismatch", message, "input")))
    return report(found)


def _dtype(graph: Graph, written: str) -> str | None:
    value = graph.resolve(graph.model.parse_ref(written))
    if value is None:
        return None
    producer = value.producer
    # After a list of unknown length, an output's position is not known.
    if isinstance(producer, Node) and producer.output_count(graph) is None:
        return None
    # A bare name is an argument's, even where a node has the same.
    if isinstance(producer, Node) and ":" not in written:
        return None
    types = producer.stated_types(graph)
    return types[value.port].dtype if 0 <= value.port < len(types) else None


def _check_name(node: Node) -> Iterator[Finding]:
    if node.name and _OP_TYPE.fullmatch(node.op):
        rule = "use letters, digits and . _ - / >, and start with a letter, a digit or a dot"
        yield Finding(node, "syntax", f"TensorFlow refuses the node name {quoted(node.name)}: {rule}")


def _check_removal(graph: Graph, node: Node) -> Iterator[Finding]:
    producer = graph.version("") or 0
    if (removed := removal(node.op)) and producer >= removed.version:
        message = (
            f"{node.op} was removed in GraphDef version {removed.version}, and this graph's is {producer}"
        )
        yield Finding(node, "removed-op", f"{message}. {removed.advice}", "op", severity=_at_import(graph))


def _check_device(graph: Graph, node: Node) -> Iterator[Finding]:
    if not (device := node.device):
        return
    runtime = devices.runtime_accepts(device)
    python = devices.python_accepts(device)
    if runtime and python:
        return
    if runtime or python:
        refuser = "tf.import_graph_def" if runtime else "TensorFlow, except through Python,"
        message = f"{refuser} refuses the device {quoted(device)}"
    else:
        message = f"{quoted(device)} is not the name of a device"
    meant = devices.likely_meant(device)
    message += "" if meant else "; write it like /job:worker/task:0/device:GPU:0"
    severity = "warning" if runtime or python else _at_import(graph)
    yield Finding(node, "bad-attr", message, "device", suggestion=meant, severity=severity)


def _at_import(graph: Graph) -> Severity:
    """For a fault that importing finds. Whether a function's body is imported depends on how it is called."""
    return "error" if graph.kind == "main" else "warning"


def _check_spelling(node: Node) -> Iterator[Finding]:
    """TensorFlow drops an attribute that the op lacks, and uses the default of the one that was meant."""
    signature, attributes = find_signature(node.op), node.attributes
    if signature is None:
        return
    for name in attributes:
        if name in signature.attributes or name.startswith("_"):
            continue
        optional = [spec.name for spec in signature.attributes.values() if not spec.required]
        alike = [other for other in optional if is_misspelling(name, other)]
        best = [other for other in alike if bare(other) == bare(name)] or alike
        if not best:
            continue
        # To suggest one that is given as well would put its key in the map twice.
        absent = [other for other in best if other not in attributes]
        message = f"{node.op} has no attribute {quoted(name)}, so TensorFlow ignores it"
        if not absent:
            message += f"; '{best[0]}' is given too"
        elif len(absent) > 1:
            message += f"; did you mean {' or '.join(map(quoted, absent))}?"
        meant = absent[0] if len(absent) == 1 else None
        yield Finding(node, "bad-attr", message, "attribute", name, meant, "warning")


def is_misspelling(name: str, known: str) -> bool:
    """Whether they are one slip apart. A newer TensorFlow's attributes may be only a little further off."""
    stem = _SIBLING_SUFFIX.sub("", name)
    if stem != name and stem == _SIBLING_SUFFIX.sub("", known):
        return False
    a = bare(name)
    b = bare(known)
    if a == b or min(len(a), len(b)) < _SHORTEST_MISSPELT:
        return a == b
    while a[:1] == b[:1]:
        a, b = a[1:], b[1:]
    swapped = a[:2] == b[:2][::-1] and a[2:] == b[2:]
    return swapped or a[1:] == b[1:] or a[1:] == b or a == b[1:]


def _check_tensors(graph: Graph, node: Node) -> Iterator[Finding]:
    """Only `tensor_content` must fit: a list of values is cut, or filled up with its last."""
    for name, attribute in node.attributes.items():
        for tensor in attribute.items if item_kind(attribute.kind) == "tensor" else ():
            size, bits = tensor.type.size, dtype_bits(tensor.type.dtype)
            amount = amount_held(graph, node, tensor.stored, "tensor_content")
            if not (size and bits and amount) or tensor.stored.tensor_content.startswith(_STRIPPED):
                continue
            # An element narrower than a byte takes a whole one.
            if misfit := amount.misfit(size * max(bits // 8, 1)):
                message = f"{quoted(node.label)}: a tensor of {tensor.type.describe()} {misfit}"
                yield Finding(node, "bad-tensor", message, "attribute", name)
