"""Shapes of a Core ML model. Rules find those of a network, and check and follow those of a program."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from graphdot.cancel import CancelToken
from graphdot.dialects.coreml import layer_rules, program_rules, tensors
from graphdot.dialects.coreml.calls import Call
from graphdot.dialects.coreml.members import Feature, Operation
from graphdot.dialects.coreml.value_rules import values_of
from graphdot.errors import UnreadableFile
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.counters import Arithmetic
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.facts import contradicts
from graphdot.inference.findings import (
    MOST_TRIED_DEPTH,
    Findings,
    Known,
    in_flow_order,
    mismatch_problems,
    stale_shape,
)
from graphdot.inference.size_rules import (
    MOST_VALUES,
    NO_RESULT,
    Mismatch,
    Sizes,
    Unknown,
    are_sizes,
    common,
    product,
    sizes_of,
)
from graphdot.inference.turns import Turn, count_turns
from graphdot.ir.analysis import Run
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.problems import problem_at
from graphdot.ir.types import Shape, ValueType, format_shape
from graphdot.text.wording import first_few, quoted

_RULES = {"program": program_rules.RULES, "layer": layer_rules.RULES}
_ARITHMETIC = Arithmetic(
    identity="identity",
    conjunction="logical_and",
    sums={"add": 1, "sub": -1},
    comparisons={"less": (1, 1), "less_equal": (1, 0), "greater": (-1, 1), "greater_equal": (-1, 0)},
)


class CoreMlEngine(ShapeEngine):
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        found, calls = Findings(cancel), dict[Member, Sequence[Run]]()
        for graph in (model.main, *model.main.functions):
            given = [Known(sizes_of(shapes.get(member))) for member in graph.inputs]
            calls |= _Pass(found, graph, given).calls
        for member, shape in shapes.items():
            assert isinstance(member, Feature)
            if member.allowed and not any(each.admits(shape) for each in member.allowed):
                choices = first_few([each.describe() for each in member.allowed], 8)
                message = f"{quoted(member.name)} cannot be {format_shape(shape)}: it takes {choices}"
                found.problems.append(problem_at(model.main, member, "shape-mismatch", message))
        batch = BatchSurvey(model, found.types).batch(calls_vary=False)
        return Inference(found.types, found.problems, calls=calls, batch=batch, voided=found.voided)


class _Pass:
    def __init__(
        self, found: Findings, graph: Graph, given: Sequence[Known], outer: "_Pass | None" = None
    ) -> None:
        self.graph = graph
        self.calls: dict[Member, Sequence[Run]] = {}
        self._found = found
        self._outer = outer
        self._depth: int = outer._depth + 1 if outer else 0
        is_branch = graph.owner is not None and graph.owner.info.control == "branch"
        self._is_sure: bool = not is_branch and (outer is None or outer._is_sure)
        self._known = {m.name: _constant(graph.model, m.constant) for m in graph.initializers if m.constant}
        for member, argument in zip(graph.inputs, given, strict=True):
            self._known |= found.record(member, [member.type], [argument], is_void=False)
        for node in in_flow_order(graph):
            found.cancel.check()
            assert isinstance(node, Operation)
            self._infer(node)

    @property
    def results(self) -> list[Known | None]:
        """None for a blob that this side of a branch does not make."""
        return [
            Known() if end.converts else self._value(end.inputs[0]) if end.inputs[0] else None
            for end in self.graph.outputs
        ]

    @property
    def turn(self) -> Turn:
        return Turn(self.graph, lambda name: self._value(name).values, _ARITHMETIC)

    def _value(self, name: str) -> Known:
        return self._known.get(name) or (self._outer._value(name) if self._outer else Known())

    def _infer(self, node: Operation) -> None:
        inputs = list(map(self._value, node.inputs))
        outputs: Sequence[Known] = ()
        try:
            if node.inner:
                outputs = self._run_bodies(node, inputs)
            else:
                outputs = (
                    [_constant(self.graph.model, node.tensor)] if node.tensor else _computed(node, inputs)
                )
        except Mismatch as mismatch:
            shapes = [known.shape for known in inputs]
            self._found.problems += mismatch_problems(self.graph, node, mismatch, shapes, sure=self._is_sure)
        except NO_RESULT:
            pass
        is_void = any(self._value(name).is_changed for name in node.uses)
        outputs = _padded(outputs, len(node.defines))
        outputs = [_as_stated(node, *pair) for pair in zip(outputs, node.output_types, strict=True)]
        for port, (known, stated) in enumerate(zip(outputs, node.output_types, strict=True)):
            if not is_void and _is_wrong(node, known.shape, stated):
                self._found.problems.append(stale_shape(self.graph, node, port, stated.shape, known.shape))
        self._known |= self._found.record(node, node.output_types, outputs, is_void=is_void)

    def _run_bodies(self, node: Operation, inputs: Sequence[Known]) -> list[Known]:
        graphs = dict(self.graph.subgraphs_of(node))
        if node.info.control == "loop":
            # The first input of a layer may be the number of turns.
            carried = [known for known, formal in zip(inputs, node.formals, strict=True) if formal]
            passes, shapes = self._loop(node, graphs, carried)
            turns = (
                _layer_turns(node, inputs, graphs["body"]) if node.op == "loop" else _turns(passes, carried)
            )
            # A condition is also asked after the last turn.
            times = [None if turns is None else turns + (done is not passes[-1]) for done in passes]
            answers = [passes[-1].results]
            answers[0][: len(shapes)] = map(Known, shapes)
        else:
            passes = [_Pass(self._found, g, _arguments(node, g, inputs), self) for g in graphs.values()]
            if node.op == "cond" and inputs[0].values and None not in inputs[0].values:
                taken = graphs["then" if inputs[0].values[0] else "else"]
                passes = [done for done in passes if done.graph is taken]
            times, answers = [None] * len(passes), [done.results for done in passes]
        self.calls[node] = [Run(done.graph, {}, done.calls, n) for done, n in zip(passes, times, strict=True)]
        return [
            Known(common([known.shape for known in column if known]))
            for column in zip(*answers, strict=False)
        ]

    def _loop(
        self, node: Operation, graphs: Mapping[str, Graph], carried: Sequence[Known]
    ) -> tuple[list["_Pass"], list[Sizes | None]]:
        """The passes, with the body's last, and the shapes that hold in every turn."""
        problems, body = len(self._found.problems), graphs["body"]
        shapes = [known.shape if self._depth < MOST_TRIED_DEPTH else None for known in carried]
        is_void = any(self._value(name).is_changed for name in node.uses)
        steady = {place for place in range(len(carried)) if _is_handed_on(body, place)}
        values = [known.values if place in steady else None for place, known in enumerate(carried)]
        while True:
            given = [Known(*pair, is_changed=is_void) for pair in zip(shapes, values, strict=True)]
            done = _Pass(self._found, body, _padded(given, len(body.inputs)), self)
            pairs = zip(shapes, _padded(done.results, len(shapes)), strict=True)
            widened = [common([shape, result.shape]) for shape, result in pairs]
            if widened == shapes:
                break
            shapes = widened
            del self._found.problems[problems:]
        others = [graph for graph in graphs.values() if graph is not body]
        return [*(_Pass(self._found, g, _padded(given, len(g.inputs)), self) for g in others), done], shapes


def _padded(given: Sequence[Known | None], count: int) -> list[Known]:
    return [known or Known() for known in (*given, *[None] * count)][:count]


def _arguments(node: Operation, graph: Graph, inputs: Sequence[Known]) -> list[Known]:
    """A model in a pipeline is given its inputs. It may describe one with more or fewer first sizes of 1."""
    given = _padded(inputs if node.family == "model" else (), len(graph.inputs))
    return [_in_rank(known, member.shape) for member, known in zip(graph.inputs, given, strict=True)]


def _in_rank(known: Known, like: Shape | None) -> Known:
    if known.shape is None or like is None:
        return known
    sizes = (1,) * len(like) + known.shape
    extra, shape = sizes[: len(known.shape)], sizes[len(known.shape) :]
    return known._replace(shape=shape) if set(extra) <= {1} else Known(is_changed=known.is_changed)


def _is_handed_on(body: Graph, place: int) -> bool:
    return Turn(body, lambda name: None, _ARITHMETIC).handed_on(place) == place


def _turns(passes: Sequence[_Pass], initial: Sequence[Known]) -> int | None:
    if len(passes) != 2:
        return None
    condition, body = passes
    return count_turns(condition.turn, body.turn, [known.values for known in initial])


def _layer_turns(node: Operation, inputs: Sequence[Known], body: Graph) -> int | None:
    """Only a layer that counts its turns says how many there are."""
    call = Call(inputs, node.formals, node.options, 0)
    if call.option("conditionVar", "") or _can_break(body):
        return None
    with suppress(*NO_RESULT):
        return max(int(call.numbers(0 if call.has(0) else "maxLoopIterations")[0]), 0)
    return None


def _can_break(graph: Graph) -> bool:
    inner = (each for node, owned in graph.subgraphs.items() if node.op != "loop" for _, each in owned)
    return any(node.op == "loopBreak" for node in graph.nodes) or any(map(_can_break, inner))


def _computed(node: Operation, inputs: Sequence[Known]) -> Sequence[Known]:
    rule = _RULES.get(node.family, {}).get(node.op)
    rule = rule or (program_rules.elementwise if node.info.is_elementwise else None)
    if rule is None:
        return ()
    if node.is_rank5:
        inputs = [
            k if formal else Known(_in_rank5(k.shape)) for k, formal in zip(inputs, node.formals, strict=True)
        ]
    call = Call(inputs, node.formals, node.options, len(node.defines))
    shapes = rule(call)
    if not are_sizes(shapes):
        raise Unknown
    if node.is_rank5:
        return [Known(shape[2:] if shape[:2] == (1, 1) and len(shape) == 5 else shape) for shape in shapes]
    count, dtype = product(shapes[0]), node.output_types[0].dtype or ""
    if len(shapes) == 1 and count is not None and count <= MOST_VALUES:
        with suppress(*NO_RESULT):
            cast = int if "int" in dtype else bool if dtype == "bool" else float
            values = tuple(
                value if value is None else cast(value) for value in values_of(node.op, call, count)
            )
            return [Known(shapes[0], values if len(values) == count else None)]
    return [Known(shape) for shape in shapes]


def _in_rank5(shape: Sizes | None) -> Sizes | None:
    """A vector is channels. The sequence and the batch are 1 where they are left out."""
    if shape is None or len(shape) not in (1, 3, 4, 5):
        return None
    return (1, 1, *shape, 1, 1) if len(shape) == 1 else (1, 1, *shape)[-5:]


def _as_stated(node: Operation, known: Known, stated: ValueType) -> Known:
    """A network gives its result in the shape that the description has for it, such as C for C×1×1."""
    shape, wanted = known.shape, sizes_of(stated.shape)
    if node.family == "program" or shape is None or wanted is None or len(shape) == len(wanted):
        return known
    if node.is_rank5 and len(wanted) == 1 and shape[1:] == (1, 1):
        return known._replace(shape=shape[:1])
    return (
        known._replace(shape=wanted) if stated.size is not None and product(shape) == stated.size else known
    )


def _is_wrong(node: Operation, shape: Sizes | None, stated: ValueType) -> bool:
    if node.family == "program":
        return contradicts(shape, stated.shape)
    return shape is not None and None not in (product(shape), stated.size) and product(shape) != stated.size


def _constant(model: Model, tensor: Tensor) -> Known:
    count = tensor.type.size
    if count is None or count > MOST_VALUES:
        return Known(sizes_of(tensor.type.shape))
    values = tensor.values
    # Ten whole numbers are enough for a file of weights, and may be a padding.
    if values is None and tensor.type.dtype == "int32":
        with suppress(UnreadableFile):
            values = tensors.data_of(model, tensor).first(count)
    return Known(sizes_of(tensor.type.shape), values if values and len(values) == count else None)
