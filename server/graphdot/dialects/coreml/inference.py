"""Shapes of a Core ML model. Rules find those of a network, and check and follow those of a program."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from graphdot.cancel import CancelToken
from graphdot.dialects.coreml import layer_rules, program_rules, tensors
from graphdot.dialects.coreml.calls import MOST_VALUES, Call, Known
from graphdot.dialects.coreml.members import Feature, Operation
from graphdot.dialects.coreml.value_rules import values_of
from graphdot.errors import InvalidGraph, UnreadableFile
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.explain import Found, explain
from graphdot.inference.facts import contradicts
from graphdot.inference.size_rules import Mismatch, Sizes, Unknown, common, product
from graphdot.ir.analysis import Run
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.problems import Problem, problem_at
from graphdot.ir.types import Shape, ValueType, format_shape
from graphdot.text.wording import first_few, quoted

# What a rule raises on attributes or values that are not what its op takes.
_NO_RESULT = (Unknown, LookupError, ValueError, TypeError, ArithmeticError, AttributeError)
# Each level of loops may double the passes.
_MOST_TRIED_DEPTH = 4
_RULES = {"program": program_rules.RULES, "layer": layer_rules.RULES}


class CoreMlEngine(ShapeEngine):
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        found, calls = _Findings(cancel), dict[Member, Sequence[Run]]()
        for graph in (model.main, *model.main.functions):
            given = [Known(_sizes(shapes.get(member))) for member in graph.inputs]
            calls |= _Pass(found, graph, given).calls
        for member, shape in shapes.items():
            assert isinstance(member, Feature)
            if member.allowed and not any(each.admits(shape) for each in member.allowed):
                choices = first_few([each.describe() for each in member.allowed], 8)
                message = f"{quoted(member.name)} cannot be {format_shape(shape)}: it takes {choices}"
                found.problems.append(problem_at(model.main, member, "shape-mismatch", message))
        batch = BatchSurvey(model, found.types).batch(calls_vary=False)
        return Inference(found.types, found.problems, calls=calls, batch=batch)


class _Findings:
    """Each body has one owner, so its last pass holds."""

    def __init__(self, cancel: CancelToken) -> None:
        self.cancel = cancel
        self.types: dict[Member, tuple[ValueType, ...]] = {}
        self.problems: list[Problem] = []


class _Pass:
    def __init__(
        self, found: _Findings, graph: Graph, given: Sequence[Known], outer: "_Pass | None" = None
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
            self._record(member, [member.type], [argument], is_stale=False)
        nodes = list(graph.nodes)
        with suppress(InvalidGraph):
            nodes = graph.topological_order()
        for node in nodes:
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
            types = [ValueType(shape=known.shape) for known in inputs]
            fault = Found(self.graph, node, "shapes", 0, str(mismatch), types, sure=self._is_sure)
            self._found.problems += explain([fault])
        except _NO_RESULT:
            pass
        is_stale = any(self._value(name).is_changed for name in node.uses)
        outputs = [*outputs, *[Known()] * len(node.defines)][: len(node.defines)]
        outputs = [_as_stated(node, *pair) for pair in zip(outputs, node.output_types, strict=True)]
        for port, (known, stated) in enumerate(zip(outputs, node.output_types, strict=True)):
            if not is_stale and _is_wrong(node, known.shape, stated):
                name, shape = quoted(node.defines[port]), format_shape(stated.shape)
                message = f"{name} is declared as {shape}, but it is {format_shape(known.shape)}"
                self._found.problems.append(
                    problem_at(self.graph, node, "stale-shape", message, "output", port)
                )
        self._record(node, node.output_types, outputs, is_stale=is_stale)

    def _record(
        self, member: Member, stated: Sequence[ValueType], outputs: Sequence[Known], *, is_stale: bool
    ) -> None:
        types = []
        for name, of_type, known in zip(member.defines, stated, outputs, strict=True):
            if of_type.element:
                self._known[name] = Known(_sizes(of_type.element.shape) if of_type.dtype == "state" else None)
                types.append(of_type)
                continue
            shape = known.shape
            is_changed = is_stale or known.is_changed or contradicts(shape, of_type.shape)
            if not is_changed:
                shape = _sizes(ValueType(shape=shape).refined(of_type).shape)
            self._known[name] = Known(shape, known.values, is_changed)
            types.append(of_type._replace(shape=shape))
        self._found.types[member] = tuple(types)

    def _run_bodies(self, node: Operation, inputs: Sequence[Known]) -> list[Known]:
        graphs = dict(self.graph.subgraphs_of(node))
        if node.info.control == "loop":
            # The first input of a layer may be the number of turns.
            carried = [known for known, formal in zip(inputs, node.formals, strict=True) if formal]
            passes, shapes = self._loop(graphs, carried)
            turns, answers = _turns(node, inputs, graphs["body"]), [passes[-1].results]
            answers[0][: len(shapes)] = map(Known, shapes)
        else:
            passes = [_Pass(self._found, g, _arguments(node, g, inputs), self) for g in graphs.values()]
            turns, answers = None, [done.results for done in passes]
        self.calls[node] = [Run(done.graph, {}, done.calls, turns) for done in passes]
        return [
            Known(common([known.shape for known in column if known]))
            for column in zip(*answers, strict=False)
        ]

    def _loop(
        self, graphs: Mapping[str, Graph], carried: Sequence[Known]
    ) -> tuple[list["_Pass"], list[Sizes | None]]:
        """The passes, with the body's last, and the shapes that hold in every turn."""
        problems, body = len(self._found.problems), graphs["body"]
        shapes = [known.shape if self._depth < _MOST_TRIED_DEPTH else None for known in carried]
        while True:
            given = [known._replace(shape=s, values=None) for known, s in zip(carried, shapes, strict=True)]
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
    return known._replace(shape=shape) if set(extra) <= {1} else Known()


def _turns(node: Operation, inputs: Sequence[Known], body: Graph) -> int | None:
    """Only a layer that counts its turns says how many there are."""
    call = Call(inputs, node.formals, node.options, 0)
    if node.family != "layer" or call.option("conditionVar", "") or _can_break(body):
        return None
    with suppress(*_NO_RESULT):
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
    # A damaged file may give a rule any number for a size.
    if not all(size is None or (type(size) is int and size >= 0) for shape in shapes for size in shape):
        raise Unknown
    if node.is_rank5:
        return [Known(shape[2:] if shape[:2] == (1, 1) and len(shape) == 5 else shape) for shape in shapes]
    count, dtype = product(shapes[0]), node.output_types[0].dtype or ""
    if len(shapes) == 1 and count is not None and count <= MOST_VALUES:
        with suppress(*_NO_RESULT):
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
    shape, wanted = known.shape, _sizes(stated.shape)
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


def _sizes(shape: Shape | None) -> Sizes | None:
    return None if shape is None else tuple(size if isinstance(size, int) else None for size in shape)


def _constant(model: Model, tensor: Tensor) -> Known:
    count = tensor.type.size
    if count is None or count > MOST_VALUES:
        return Known(_sizes(tensor.type.shape))
    values = tensor.values
    # Ten whole numbers are enough for a file of weights, and may be a padding.
    if values is None and tensor.type.dtype == "int32":
        with suppress(UnreadableFile):
            values = tensors.data_of(model, tensor).first(count)
    return Known(_sizes(tensor.type.shape), values if values and len(values) == count else None)
