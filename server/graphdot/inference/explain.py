"""Turns a worker's faults into problems, in the user's names and notation."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, MarkRole, Member, Node
from graphdot.ir.problems import Problem, Severity, problem_at
from graphdot.ir.types import ValueType, format_shape
from graphdot.text.wording import counted, cut, printable, quoted

_INPUTS_SHOWN = 6
_CHOICES_SHOWN = 10
_LONGEST_REASON = 240

# What the frameworks' commonest complaints come to. The first pattern that is found applies.
_REASONS = [
    (re.compile(pattern, re.IGNORECASE), wording)
    for pattern, wording in (
        (r"Dimension.* must be equal, but are (\d+) and (\d+)", r"sizes \1 and \2 must be equal"),
        (r"Shapes must be equal rank, but are (\d+) and (\d+)", r"ranks \1 and \2 must be equal"),
        (r"Shape must be ((?:at \w+ )?rank \d+) but is rank (\d+)", r"it needs \1 where it gets rank \2"),
        (r"Dimension must be (\d+) but is (\d+)", r"it needs size \1 where it gets \2"),
        (r"a tensor with (\d+) elements to shape .*\((\d+) elements", r"\1 elements cannot become \2"),
        (r"must be evenly divisible by (\d+) but is (\d+)", r"\2 cannot be divided by \1"),
        (r"Negative dimension size caused by subtracting (\d+) from (\d+)", r"\1 does not fit in \2"),
        (r"Depth of input \((\d+)\) is not a multiple of input depth of filter \((\d+)\)",
         r"the input has \1 channels, and the filter takes \2"),
        (r"for matrix multiplication|incompatible contraction dim", "the inner dimensions differ"),
        (r"^Incompatible dimensions$", "they cannot be broadcast together"),
        (r"(?:source|inferred)=(\d+) (?:target|declared)=(\d+)", r"sizes \2 and \1 must be equal"),
        (r"Dimension mismatch in unification between (\d+) and (\d+)", r"sizes \2 and \1 must be equal"),
        (r"^Attribute \w+ has incorrect size", "the number of values does not fit the input's spatial axes"),
    )
]  # fmt: skip
_BRACKETED_SHAPE = re.compile(r"(?<=\s)\[((?:\d+|\?)(?:,(?:\d+|\?))+)\]")


class Found(NamedTuple):
    """A fault as a worker gave it. `types` are the node's inputs, or the values that are annotated."""

    graph: Graph
    member: Member
    kind: str
    key: Any
    detail: Any
    types: Sequence[ValueType]
    # False in a branch that may never run with these shapes.
    sure: bool


class _Said(NamedTuple):
    code: str
    message: str
    role: MarkRole = "name"
    key: int | str = 0


def explain(faults: Iterable[Found]) -> list[Problem]:
    """A tensor that is wrong in the same way for several of its consumers is reported at the first."""
    problems = []
    reported: set[Any] = set()
    for fault in faults:
        causes = _causes(fault)
        if reported.isdisjoint(causes):
            said = _on_node(fault, fault.member) if isinstance(fault.member, Node) else _on_declaration(fault)
            message = said.message if fault.sure else f"if this branch runs, {said.message}"
            place = (said.role, said.key)
            severity: Severity | None = None if fault.sure and fault.kind != "crashed" else "warning"
            problems.append(
                problem_at(fault.graph, fault.member, said.code, message, *place, severity=severity)
            )
        reported.update(causes)
    return problems


def _causes(fault: Found) -> list[Any]:
    if not isinstance(fault.member, Node):
        return []
    inputs = [(fault.graph, ref) for ref in fault.member.refs if not ref.control]
    if fault.kind in ("dtype", "dtype-choice"):
        return [inputs[fault.key]]
    if fault.kind == "dtype-pair":
        return [
            (inputs[slot], tuple(sorted(fault.types[n].dtype or "" for n in (fault.key, fault.detail))))
            for slot in (fault.key, fault.detail)
        ]
    if fault.kind == "shapes":
        return [(tensor, fault.member.op, *fault.types) for tensor in inputs if tensor[1].symbol]
    return []


def _on_node(fault: Found, node: Node) -> _Said:
    slots = [slot for slot, ref in enumerate(node.refs) if not ref.control]
    op = printable(node.op)

    def name(index: int) -> str:
        return quoted(node.inputs[slots[index]])

    def refusal(wanted: str) -> str:
        formal = node.input_names(fault.graph)[slots[fault.key]]
        place = f"as its input {quoted(formal)}" if formal else "here"
        return f"{name(fault.key)} is {fault.types[fault.key].dtype}, but {op} takes {wanted} {place}"

    match fault.kind:
        case "dtype":
            wanted, attribute = fault.detail
            source = "attribute" if attribute in node.attributes else "default for"
            message = refusal(wanted) + (f", by its {source} {quoted(attribute)}" if attribute else "")
        case "dtype-choice":
            message = refusal(_either(fault.detail))
        case "dtype-pair":
            first, second = (f"{name(n)} is {fault.types[n].dtype}" for n in (fault.detail, fault.key))
            message = f"{op} needs inputs of one type, but {first} and {second}"
        case "not-variable":
            message = refusal("a variable")
        case "constant-dtype":
            stated, held = fault.detail
            return _Said(
                "type-mismatch", f"'dtype' is {stated}, but the value is {held}", "attribute-value", "dtype"
            )
        case "branch-dtypes":
            then, otherwise = fault.detail
            message = f"then_branch gives {then} here, but else_branch gives {otherwise}"
            return _Said("type-mismatch", message, "output", fault.key)
        case "body-dtype" | "body-shape":
            formal, declared, handed = fault.detail
            message = (
                f"{op} hands its {fault.key} {_described(handed)} for {quoted(formal)}, "
                f"which is declared as {_described(declared)}"
            )
            code = "type-mismatch" if fault.kind == "body-dtype" else "shape-mismatch"
            return _Said(code, message, "attribute", fault.key)
        case "crashed":
            return _Said(
                "shape-mismatch", f"the shape function of {op} crashed or hung on these inputs and attributes"
            )
        case "arguments":
            given, taken = fault.detail
            message = f"{op} passes {counted(given, 'argument')} to {quoted(fault.key)}, which takes {taken}"
            return _Said("input-count", message, "function", fault.key)
        case "stale":
            port, stated = fault.detail
            output = quoted(node.output_name(port) if port else node.name)
            actual = format_shape(fault.types[port].shape)
            message = f"{fault.key} gives {output} the shape {format_shape(stated)}, but it is {actual}"
            return _Said("stale-shape", message, "attribute-value", fault.key)
        case "attribute":
            blamed = fault.key or _blamed_attribute(node, fault.detail)
            value = node.attributes.get(blamed)
            what = f"{blamed} = {value.describe(60)}" if value else "these attributes"
            return _Said(
                "bad-attr", f"{op} cannot take {what}: {_reason(fault.detail, op)}", "attribute-value", blamed
            )
        case _:
            shown = [
                f"{name(n)} ({format_shape(t.shape) or 'any shape'})"
                for n, t in enumerate(fault.types)
                if node.inputs[slots[n]]
            ]
            if len(shown) > _INPUTS_SHOWN:
                shown = _unlike(shown, fault.types)
            return _Said(
                "shape-mismatch", f"{op} cannot take {_listed(shown, 'and')}: {_reason(fault.detail, op)}"
            )
    return _Said("type-mismatch", message, "input", slots[fault.key])


def _on_declaration(fault: Found) -> _Said:
    member, actual = fault.member, fault.types[0]
    assert isinstance(member, Declared)
    role: MarkRole = "input" if member.role == "output" else "name"
    if fault.kind == "stated-dtype":
        return _Said(
            "type-mismatch",
            f"{quoted(member.name)} is declared as {member.dtype}, but it is {actual.dtype}",
            role,
        )
    stated = format_shape(member.shape)
    found = format_shape(actual.shape)
    return _Said("stale-shape", f"{quoted(member.name)} is declared as {stated}, but it is {found}", role)


def _described(plain: Any) -> str:
    """A type as a worker writes it."""
    dtype, shape, element = plain
    return f"{dtype} of {_described(element)}" if element else ValueType(dtype, shape).describe()


def _blamed_attribute(node: Node, reason: str) -> str:
    """The attribute that a complaint names first. The data format is often named only as context."""
    text = reason.lower().replace("_", " ").replace("kernel size", "ksize")
    named = []
    for name in node.attributes:
        stem = name.lower().replace("_", " ").removesuffix("s")
        if len(stem) > 1 and name[0] != "_" and (found := re.search(rf"\b{re.escape(stem)}", text)):
            named.append((name == "data_format", found.start(), name))
    return min(named)[2] if named else ""


def _reason(raw: str, op: str) -> str:
    text = " ".join(raw.split())
    for pattern, wording in _REASONS:
        if found := pattern.search(text):
            return found.expand(wording)
    text = _BRACKETED_SHAPE.sub(lambda shape: shape[1].replace(",", "×"), text).rstrip(". ")
    text = text.removeprefix(f"{op} ").removesuffix(f" in node {op}")
    text = text[0].lower() + text[1:] if re.match(r"[A-Z][a-z']*\s", text) else text
    return printable(cut(text, _LONGEST_REASON))


def _unlike(shown: list[str], types: Sequence[ValueType]) -> list[str]:
    """Of many inputs, the first of each shape: the odd one is among them."""
    first = {of_type.shape: text for of_type, text in reversed(list(zip(types, shown, strict=False)))}
    kept = [text for text in shown if text in first.values()][:_INPUTS_SHOWN]
    return [*kept, f"{len(shown) - len(kept)} more"] if len(kept) < len(shown) else kept


def _either(choices: Sequence[str]) -> str:
    common = sorted(choices, key=lambda dtype: not re.fullmatch(r"(float|int)(16|32|64)|bool|string", dtype))
    return _listed([*common[:_CHOICES_SHOWN], *["others"] * (len(common) > _CHOICES_SHOWN)], "or")


def _listed(items: Sequence[str], conjunction: str) -> str:
    return (
        f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items) or "this"
    )
