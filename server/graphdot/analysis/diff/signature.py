"""How the inputs and outputs of two models differ, and whether a caller of the old one would break."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from graphdot.analysis.diff.interface import End, Signature, first_type, signatures
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Node
from graphdot.ir.types import Dim, ValueType
from graphdot.text.wording import first_few

Role = Literal["input", "output"]
Pair = tuple[End, End]


class SignatureChange(NamedTuple):
    text: str
    breaks: bool
    # The input or output that it is about, in each model that has it.
    old: End | None = None
    new: End | None = None


def signature_changes(old: Model, new: Model) -> list[SignatureChange]:
    """It goes by what the files state, and reads no weights."""
    before, after = signatures(old), signatures(new)
    changes = list[SignatureChange]()
    for name in {**before, **after}:
        title = f"signature {name or 'of the main graph'}"
        if name not in after:
            changes.append(SignatureChange(f"{title} is removed", True))
        elif name not in before:
            changes.append(SignatureChange(f"{title} is added", False))
        else:
            prefix = f"{name}: " if name else ""
            found = _changes(before[name], after[name], new.main)
            changes += [change._replace(text=prefix + change.text) for change in found]
    return changes


def _changes(old: Signature, new: Signature, graph: Graph) -> Iterator[SignatureChange]:
    """`graph` is the new main graph."""
    inputs = _paired(old.inputs, new.inputs)
    outputs = _paired(old.outputs, new.outputs, still_there=_inner_results(old.outputs, graph))
    sizes = _given_sizes(inputs)
    sides: tuple[tuple[Role, Sequence[End], Sequence[End], list[Pair]], ...] = (
        ("input", old.inputs, new.inputs, inputs),
        ("output", old.outputs, new.outputs, outputs),
    )
    for role, before, after, pairs in sides:
        kept = {was.name for was, _ in pairs}, {now.name for _, now in pairs}
        yield from (_removal(role, end, graph) for end in before if end.name not in kept[0])
        yield from (_addition(role, end) for end in after if end.name not in kept[1])
        for was, now in pairs:
            yield from _end_changes(role, was, now, sizes)
        if old.ordered and new.ordered:
            yield from _reordering(role, before, after, pairs)


def _paired(before: Sequence[End], after: Sequence[End], still_there: Sequence[End] = ()) -> list[Pair]:
    """By name. Of the rest, those of equal types are taken to be renamed, and so is a last one each."""
    by_name = {end.name: end for end in (*still_there, *after)}
    pairs = [(end, by_name[end.name]) for end in before if end.name in by_name]
    known = {end.name for end in before}
    waiting: dict[ValueType, list[End]] = {}
    for end in reversed(after):
        if end.name not in known:
            waiting.setdefault(end.type, []).append(end)
    gone = []
    for end in before:
        if end.name not in by_name and waiting.get(end.type):
            pairs.append((end, waiting[end.type].pop()))
        elif end.name not in by_name:
            gone.append(end)
    fresh = [end for ends in waiting.values() for end in ends]
    if len(gone) == len(fresh) == 1 and _rank(gone[0]) == _rank(fresh[0]):
        pairs.append((gone[0], fresh[0]))
    return pairs


def _rank(end: End) -> int | None:
    return None if end.type.shape is None else len(end.type.shape)


def _inner_results(outputs: Sequence[End], graph: Graph) -> list[End]:
    """Where outputs are not declared any op can be asked for, so one that gained a reader is still there."""
    found = (graph.definition(end.name) for end in outputs if isinstance(end.member, Node))
    return [End(node.name, first_type(graph, node), graph, node) for node in found if node]


def _removal(role: Role, end: End, graph: Graph) -> SignatureChange:
    declared = graph.declared if role == "input" else ()
    if {member.role for member in declared if member.name == end.name} >= {"input", "initializer"}:
        return SignatureChange(f"input {end.name} gains a default", False, end)
    return SignatureChange(f"{role} {_with_type(end)} is removed", True, end)


def _addition(role: Role, end: End) -> SignatureChange:
    what = f"optional {role}" if end.optional else role
    return SignatureChange(f"{what} {_with_type(end)} is added", what == "input", None, end)


def _with_type(end: End) -> str:
    described = end.type.describe()
    return f"{end.name} ({described})" if described else end.name


def _end_changes(role: Role, was: End, now: End, sizes: Mapping[Dim, Dim]) -> Iterator[SignatureChange]:
    if was.name != now.name:
        # Where a signature names a tensor, the tensor's own name is the converter's business.
        is_hidden = was.name not in _aliases(was) and bool(_aliases(was)) and _aliases(was) == _aliases(now)
        yield SignatureChange(f"{role} {was.name} is renamed to {now.name}", not is_hidden, was, now)
    if was.optional != now.optional:
        text = f"input {now.name} becomes {'optional' if now.optional else 'required'}"
        yield SignatureChange(text, was.optional, was, now)
    before, after = was.type, now.type
    if role == "output" and isinstance(now.member, Node):
        # An op's shapes are optional notes, so only what both files state can differ.
        before, after = before.refined(after), after.refined(before)
    if before.describe() != after.describe():
        text = f"{role} {now.name}: {before.describe() or 'no type'} → {after.describe() or 'no type'}"
        yield SignatureChange(text, _type_breaks(role, before, after, sizes), was, now)
    elif before.quantization != after.quantization:
        scales = (each.quantization.describe() if each.quantization else "none" for each in (before, after))
        yield SignatureChange(f"{role} {now.name}: quantization {' → '.join(scales)}", True, was, now)


def _aliases(end: End) -> tuple[str, ...]:
    return end.member.aliases if isinstance(end.member, Declared) else ()


def _type_breaks(role: Role, was: ValueType, now: ValueType, sizes: Mapping[Dim, Dim]) -> bool:
    if was.dtype and now.dtype and was.dtype != now.dtype:
        return True
    if was.element and now.element and _type_breaks(role, was.element, now.element, sizes):
        return True
    if was.shape is None or now.shape is None:
        return role == "input" and now.shape is not None
    if len(was.shape) != len(now.shape):
        return True
    dims = zip(was.shape, now.shape, strict=True)
    if role == "input":
        return any(isinstance(after, int) and after != before for before, after in dims)
    return any(_output_size_differs(before, after, sizes) for before, after in dims)


def _given_sizes(inputs: Sequence[Pair]) -> dict[Dim, Dim]:
    """For each named size of the new inputs, what the old model's callers give there."""
    sizes: dict[Dim, Dim] = {}
    for was, now in inputs:
        for before, after in zip(was.type.shape or (), now.type.shape or (), strict=False):
            if isinstance(after, str):
                sizes.setdefault(after, before)
    return sizes


def _output_size_differs(was: Dim, now: Dim, sizes: Mapping[Dim, Dim]) -> bool:
    """Only if that is certain: each is a number, or a size that the caller chooses."""
    if was is None or was == now:
        return False
    is_known = isinstance(was, int) or was in sizes.values()
    given = now if isinstance(now, int) else sizes.get(now)
    return is_known and given is not None and given != was


def _reordering(
    role: Role, before: Sequence[End], after: Sequence[End], pairs: Sequence[Pair]
) -> Iterator[SignatureChange]:
    """A removal moves what follows it, and has its own line."""
    kept = {was.name: now.name for was, now in pairs}
    expected = [kept[end.name] for end in before if end.name in kept]
    moved = (end for end, name in zip(after, expected, strict=False) if end.name != name)
    if first := next(moved, None):
        orders = (first_few([end.name for end in ends], 8) for ends in (before, after))
        yield SignatureChange(f"the order of the {role}s: {' → '.join(orders)}", True, None, first)
