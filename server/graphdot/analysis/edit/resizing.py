"""Changes the shapes of inputs, mends the Reshapes that held the old ones, and names what is in the way.

The model is tried with numbers in place of open sizes, where any op that cannot take them shows itself.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from graphdot.analysis.edit.context import Context, editor_of
from graphdot.analysis.edit.names import fed_members, find_input
from graphdot.analysis.edit.reshapes import COPY, REST, Mender, Reshape
from graphdot.analysis.edit.restating import Place, following, type_at, without_statements, write_statements
from graphdot.analysis.edit.structure import drop_unread_constants
from graphdot.analysis.edit.trials import Sizes, Trial, trial_sizes
from graphdot.analysis.edit.verifying import described
from graphdot.analysis.extract.cut import constant_members
from graphdot.caching import kept_on
from graphdot.dialects.editor import Editor
from graphdot.errors import Refused
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Node
from graphdot.ir.types import Shape, format_shape
from graphdot.text.wording import counted, quoted


class _Held(NamedTuple):
    """A node whose sizes are constant."""

    label: str
    input: Place
    # None if its shapes are not known, or if it is no Reshape.
    reshape: Reshape | None
    # As far as they are known.
    sizes: tuple[object, ...]
    is_reshape: bool


def set_shapes(context: Context, named: Mapping[str, Shape]) -> None:
    """Together, since inputs may have to agree."""
    before, main = context.model, context.model.main
    changed = {find_input(before, name): shape for name, shape in named.items()}
    shapes = {member.name: shape for member, shape in changed.items()}
    reached = following(main, changed)
    fed = (m for m in fed_members(main) if m in changed or m in main.inputs or isinstance(m, Node))
    trial = trial_sizes({m.name: next((t.shape for t in m.stated_types(main)), None) for m in fed}, shapes)
    with context.changing() as editor:
        _set_inputs(editor, shapes)
    bare = without_statements(before, reached)
    old = context.infer(bare)
    if not old.inferred:
        why = old.notes[0] if old.notes else "it is not available"
        raise Refused(f"a shape cannot be changed without shape inference: {why.rstrip('.')}")
    tried = context.infer(_with(bare, trial.old, {}))
    mended = _mend(context, bare, _held_sizes(old, tried, reached), trial, tried)
    if mended:
        with context.changing() as editor:
            replaced = _set_sizes(editor, mended)
        drop_unread_constants(context, replaced)
    new = context.infer(without_statements(context.model, reached))
    write_statements(context, old, new, reached, opens_unknown=True)


def _mend(
    context: Context, bare: Model, held: Mapping[Place, _Held], trial: Trial, before: Analysis
) -> dict[Place, Sizes]:
    """A Reshape's input is known only once those before it are mended, so this takes several rounds."""
    mended: dict[Place, Sizes] = {}
    guessed: set[Place] = set()
    can_copy = editor_of(bare).can_copy_sizes
    for _ in range(2 * len(held) + 1):
        after = context.infer(_with(bare, trial.new, mended))
        mender, earlier = Mender(trial.changes, can_copy=can_copy), dict(mended)
        unsure: dict[Place, str] = {}
        solved: dict[Reshape, Sizes] = {}
        for place, node in held.items():
            given = _numbers(type_at(after, *node.input).shape)
            if (
                node.reshape
                and node.reshape in solved
                and place not in guessed
                and given in (None, node.reshape.input)
            ):
                # Layers repeat, so this saves most rounds. The next one checks it.
                guessed.add(place)
                mended[place] = solved[node.reshape]
            elif node.reshape and given is not None:
                mended.pop(place, None)
                sizes = mender.sizes(node.reshape, given)
                if sizes is None:
                    unsure[place] = (
                        f"and which of them follows its input {format_shape(given)} is not certain"
                    )
                elif sizes != node.reshape.sizes:
                    mended[place] = solved[node.reshape] = sizes
        if mended == earlier:
            break
    context.obstacles += _obstacles(held, unsure, before, after)
    context.notes += _unmoved_outputs(before, after, trial) if not context.obstacles else []
    if mended:
        context.notes.append(f"The sizes of {counted(len(mended), 'Reshape')} follow the new shape.")
    return mended


def _obstacles(
    held: Mapping[Place, _Held], unsure: dict[Place, str], before: Analysis, after: Analysis
) -> list[str]:
    known = {(p.graph and p.graph.id, p.member and p.member.label) for p in before.problems}
    errors = [p for p in after.problems if p.severity == "error"]
    errors = [p for p in errors if (p.graph and p.graph.id, p.member and p.member.label) not in known]
    for place, node in held.items():
        was, now = (type_at(analysis, *node.input).shape for analysis in (before, after))
        if not node.is_reshape:
            if was and now and was[0] != now[0]:
                unsure[place] = "of which the first is the old batch"
        elif (
            not errors
            and (node.reshape is None or _numbers(now) is None)
            and node.sizes[:1] not in ((REST,), (COPY,))
        ):
            unsure[place] = "and the shape of its input is not known"
    named = {held[place].label for place in unsure}
    return [
        *(
            f"{quoted(held[place].label)} holds the sizes {list(held[place].sizes)}, {why}"
            for place, why in unsure.items()
        ),
        *(described(problem) for problem in errors if not (problem.member and problem.member.label in named)),
    ]


def _unmoved_outputs(before: Analysis, after: Analysis, trial: Trial) -> Iterator[str]:
    """An op such as a Slice may keep just the first of a batch, and no shape is then at fault."""
    batches = {old[0] for name, old in trial.old.items() if old and old[:1] != trial.new[name][:1]}
    for end in before.model.main.outputs:
        was, now = (type_at(analysis, "", end.inputs[0]).shape for analysis in (before, after))
        if was and was == now and was[0] in batches:
            yield f"The output {quoted(end.name)} stays {format_shape(was)}, whatever the batch."


def _held_sizes(symbolic: Analysis, tried: Analysis, reached: Collection[Place]) -> dict[Place, _Held]:
    held = {}
    editor = editor_of(tried.model)
    for graph in tried.model.graphs:
        for node in (graph.wiring.members[at] for at in graph.wiring.order):
            if not isinstance(node, Node) or (graph.id, next(iter(node.defines), "")) not in reached:
                continue
            slot = 1 if editor.is_reshape(node) else editor.fixed_sizes(node)
            if slot is None:
                continue
            source, target = graph.resolve(node.ref(0)), graph.resolve(node.ref(slot))
            if not (source and target and _is_constant(target)):
                continue
            given = _numbers(tried.type_of(source).shape)
            output = _numbers(tried.type_of(Value(graph, node, 0)).shape)
            literal = target.producer.constant
            sizes = _numbers(literal.values if literal else None) or output
            reshape = None
            if (
                editor.is_reshape(node)
                and sizes
                and output
                and given is not None
                and len(sizes) == len(output)
            ):
                dims = type_at(symbolic, graph.id, node.output_name(0)).shape or (None,) * len(output)
                was_open = tuple(
                    size <= 0 and not isinstance(dim, int) for size, dim in zip(sizes, dims, strict=False)
                )
                reshape = Reshape(sizes, given, output, was_open, editor.copies_sizes(node))
            place = source.graph.id, source.name
            if sizes != ():
                held[graph.id, node.defines[0]] = _Held(
                    node.label, place, reshape, sizes or (), editor.is_reshape(node)
                )
    return held


def _is_constant(value: Value) -> bool:
    return value.graph.wiring.position[value.producer] in kept_on(value.graph, _constants)


def _constants(graph: Graph) -> set[int]:
    return constant_members(graph, lambda info: info.is_foldable and not info.reads_shape)


def _numbers(items: Collection[object] | None) -> Sizes | None:
    numbers = tuple(item for item in items or () if isinstance(item, int))
    return numbers if items is not None and len(numbers) == len(items) else None


def _with(model: Model, inputs: Mapping[str, Shape], mended: Mapping[Place, Sizes]) -> Model:
    editor = editor_of(model)
    _set_inputs(editor, inputs)
    _set_sizes(editor, mended)
    return editor.result()


def _set_inputs(editor: Editor, shapes: Mapping[str, Shape]) -> None:
    for member in fed_members(editor.model.main):
        if member.name in shapes:
            editor.set_input_shape(member, shapes[member.name])


def _set_sizes(editor: Editor, mended: Mapping[Place, Sizes]) -> list[Place]:
    """Gives the constants that the Reshapes read before."""
    replaced = []
    for graph in editor.model.graphs:
        for node in graph.nodes:
            if sizes := mended.get((graph.id, next(iter(node.defines), ""))):
                old = graph.resolve(node.ref(1))
                replaced += [(old.graph.id, old.symbol)] if old else []
                editor.set_sizes(graph, node, sizes)
    return replaced
