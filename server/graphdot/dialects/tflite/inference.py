"""Shapes of a TensorFlow Lite model. The file states them all, so rules only check them and follow pins."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from graphdot.cancel import CancelToken
from graphdot.dialects.tflite import loops, shape_rules, value_rules
from graphdot.dialects.tflite.calls import Known, OpCall
from graphdot.dialects.tflite.counts import COUNTING_OPS, DataSizes
from graphdot.dialects.tflite.members import Operator
from graphdot.dialects.tflite.variables import held_types
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.facts import contradicts
from graphdot.inference.findings import mismatch_problems, stale_shape
from graphdot.inference.size_rules import (
    MOST_VALUES,
    NO_RESULT,
    Mismatch,
    Sizes,
    are_sizes,
    common,
    opened,
    product,
    sizes_of,
)
from graphdot.inference.turns import count_turns
from graphdot.ir.analysis import Run
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Member
from graphdot.ir.problems import Problem
from graphdot.ir.types import Shape, ValueType

_MOST_CALL_DEPTH = 32
_MOST_LOOP_PASSES = 4


class TfliteEngine(ShapeEngine):
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        passes = _Passes(cancel, held_types(model), DataSizes(model, dims))
        entries = [
            passes.over(graph, [Known(sizes_of(shapes.get(member))) for member in graph.inputs], depth=0)
            for graph in _entries(model.main)
        ]
        for function in model.main.functions:
            if function not in passes.reached:
                entries.append(passes.over(function, [Known()] * len(function.inputs), depth=0))
        kept: dict[Graph, list[_Pass]] = {}
        for done in passes.done.values():
            if done.is_final or done in entries:
                kept.setdefault(done.graph, []).append(done)
        types: dict[Member, tuple[ValueType, ...]] = {}
        calls: dict[Member, Sequence[Run]] = {}
        problems: list[Problem] = []
        voided: set[Member] = set()
        for graph in model.graphs:
            own = kept.get(graph, [])
            if len(own) == 1:
                types.update(own[0].types)
                calls.update(own[0].calls)
            changed = {member for done in own for member in done.voided}
            if len(own) > 1:
                types.update((member, _in_every_pass(member, own)) for member in changed)
            voided |= changed
            problems += next((done.problems for done in own if done.problems), [])
        batch = BatchSurvey(model, types).batch(calls_vary=len(model.graphs) > 1)
        passes.sizes.put_names(types)
        data_sizes = list(passes.sizes.found.values())
        return Inference(types, problems, calls=calls, batch=batch, data_sizes=data_sizes, voided=voided)

    def pinnable_inputs(self, graph: Graph) -> dict[str, Member]:
        """Of every signature. Where two use one name, it means the earlier's."""
        inputs: dict[str, Member] = {}
        for entry in _entries(graph):
            for name, member in super().pinnable_inputs(entry).items():
                inputs.setdefault(name, member)
        return inputs


def _entries(main: Graph) -> list[Graph]:
    """The subgraphs that a user can invoke."""
    return [main, *(function for function in main.functions if function.body.signature_keys)]


class _Passes:
    """A subgraph is gone over once for each set of arguments."""

    def __init__(self, cancel: CancelToken, held: Mapping[Member, ValueType], sizes: DataSizes) -> None:
        self.cancel = cancel
        self.sizes = sizes
        # The type of the variable behind each handle.
        self.held = held
        self.done: dict[tuple[Graph, tuple[Known, ...], bool], _Pass] = {}
        self.reached: set[Graph] = set()
        self._active: set[Graph] = set()

    def over(self, graph: Graph, given: Sequence[Known], depth: int, is_void: bool = False) -> "_Pass":
        """An input that is given no shape has its stated one, unless the caller says that this `is_void`."""
        key = (graph, tuple(given), is_void)
        if key not in self.done:
            self.reached.add(graph)
            self._active.add(graph)
            self.done[key] = _Pass(self, graph, given, depth, is_void)
            self._active.remove(graph)
        return self.done[key]

    def may_enter(self, graph: Graph, depth: int) -> bool:
        room = _MOST_LOOP_PASSES * _MOST_CALL_DEPTH * len(graph.model.graphs)
        return graph not in self._active and depth < _MOST_CALL_DEPTH and len(self.done) < room


class _Pass:
    def __init__(
        self, passes: _Passes, graph: Graph, given: Sequence[Known], depth: int, is_void: bool
    ) -> None:
        self.graph = graph
        self.types: dict[Member, tuple[ValueType, ...]] = {}
        self.calls: dict[Member, Sequence[Run]] = {}
        self.problems: list[Problem] = []
        self.voided: set[Member] = set()
        self.known: dict[str, Known] = {}
        # False for a loop's body with shapes that hold only on its first turns.
        self.is_final = True
        self._passes = passes
        self._depth = depth
        # The tensors that have other sizes than the file states, since an input has.
        self._resized: set[str] = set()
        # Those of them that contradict a size which the file fixes. Nothing stated after them holds.
        self._overridden = {member.name for member in graph.inputs if is_void}
        for member in graph.initializers:
            self.known[member.name] = _constant(member)
        for member, argument in zip(graph.inputs, given, strict=False):
            stated = opened(member.shape) if is_void else sizes_of(member.shape)
            self._record(member, [member.type], [Known(stated) if argument.shape is None else argument])
        for node in graph.nodes:
            passes.cancel.check()
            assert isinstance(node, Operator)
            self._infer(node)

    @property
    def results(self) -> list[Known]:
        return [self.known.get(member.name, Known()) for member in self.graph.outputs]

    def run(self, times: int | None = None) -> Run:
        return Run(self.graph, self.types, self.calls, times)

    def _infer(self, node: Operator) -> None:
        inputs = [self.known.get(name, Known()) if name else None for name in node.inputs]
        computed = self._compute(node, OpCall(inputs, node.options, len(node.defines)))
        outputs = []
        for port in range(len(node.defines)):
            found = computed[port] if port < len(computed) else Known()
            outputs.append(Known(self._reconciled(node, port, found.shape), found.values))
        if node.op in COUNTING_OPS and outputs and inputs:
            outputs[0] = self._passes.sizes.pinned(self.graph, node, self.known, outputs[0])
        self._record(node, node.output_types, outputs)
        if held := self._passes.held.get(node):
            self.types[node] = tuple(handle._replace(element=held) for handle in self.types[node])

    def _reconciled(self, node: Operator, port: int, found: Sizes | None) -> Sizes | None:
        """What holds of an output, by its rule and by the file."""
        stated = sizes_of(node.output_types[port].shape)
        if not self._overridden.isdisjoint(node.inputs):
            return opened(stated) if found is None else found
        if not contradicts(found, stated):
            return sizes_of(ValueType(shape=found).refined(ValueType(shape=stated)).shape)
        if self._resized.isdisjoint(node.inputs):
            self.problems.append(stale_shape(self.graph, node, port, stated, found))
        return found

    def _record(self, member: Member, stated: Sequence[ValueType], outputs: Sequence[Known]) -> None:
        self.types[member] = tuple(
            t._replace(shape=known.shape) for t, known in zip(stated, outputs, strict=True)
        )
        for name, of_type, known in zip(member.defines, stated, outputs, strict=True):
            self.known[name] = known
            # A shape's own shape stays, and yet what is made from it changes.
            if known.shape != of_type.shape or (known.values and not self._resized.isdisjoint(member.inputs)):
                self._resized.add(name)
            if contradicts(known.shape, of_type.shape) or not self._overridden.isdisjoint(
                (name, *member.inputs)
            ):
                self.voided.add(member)
                self._overridden.add(name)
                self._resized.add(name)

    def _compute(self, node: Operator, call: OpCall) -> Sequence[Known]:
        if node.callees(self.graph):
            return self._call(node, call)
        rule = _shape_rule(node)
        try:
            shapes = rule(call) if rule else ()
        except Mismatch as mismatch:
            given = [known.shape if known else None for known in call.inputs]
            self.problems += mismatch_problems(self.graph, node, mismatch, given)
            return ()
        except NO_RESULT:
            return ()
        if not are_sizes(shapes):
            return ()
        return _with_values(node, call, shapes)

    def _call(self, node: Operator, call: OpCall) -> Sequence[Known]:
        named = dict(node.callees(self.graph))
        bodies = dict.fromkeys(body for _, body in node.callees(self.graph))
        if not all(self._passes.may_enter(body, self._depth) for body in bodies):
            return ()
        if node.op == "CALL_ONCE":
            # It runs before the first invocation only, so it adds nothing to the cost of one.
            self.calls[node] = [
                self._enter(node, body, [Known()] * len(body.inputs)).run(0) for body in bodies
            ]
            return ()
        control = node.info.control
        arguments = [known or Known() for known in call.inputs]
        if control == "branch":
            # The condition is not passed on.
            arguments = arguments[1:]
        if control is None or any(len(body.inputs) != len(arguments) for body in bodies):
            return ()
        if control == "loop":
            condition = named.get("cond_subgraph_index")
            body = named.get("body_subgraph_index")
            return self._loop(node, condition, body, arguments) if condition and body else ()
        entered = [self._enter(node, body, arguments) for body in bodies]
        if taken := named.get(_taken_branch(node, call)):
            entered = [done for done in entered if done.graph is taken]
        self.calls[node] = [done.run() for done in entered]
        ports = zip(*(done.results for done in entered), strict=False)
        return [Known(common([known.shape for known in results])) for results in ports]

    def _enter(
        self, node: Operator, graph: Graph, arguments: Sequence[Known], *, is_final: bool = True
    ) -> "_Pass":
        is_void = not self._overridden.isdisjoint(node.inputs)
        done = self._passes.over(graph, arguments, self._depth + 1, is_void)
        done.is_final = is_final
        return done

    def _loop(self, node: Operator, condition: Graph, body: Graph, initial: list[Known]) -> list[Known]:
        if len(body.outputs) != len(initial):
            return []
        state = self._settled(node, body, initial)
        testing = self._enter(node, condition, state)
        turning = self._enter(node, body, state)
        parts = loops.Turn(condition, testing.known), loops.Turn(body, turning.known)
        turns = count_turns(*parts, [known.values for known in initial])
        self.calls[node] = [testing.run(None if turns is None else turns + 1), turning.run(turns)]
        return state

    def _settled(self, node: Operator, body: Graph, initial: list[Known]) -> list[Known]:
        """Forgets whatever a turn of a loop changes, until a turn changes nothing."""
        steady = loops.unchanged(body)
        state = [known if place in steady else Known(known.shape) for place, known in enumerate(initial)]
        for _ in range(_MOST_LOOP_PASSES):
            results = self._enter(node, body, state, is_final=False).results
            widened = [
                Known(common([before.shape, after.shape]), before.values)
                for before, after in zip(state, results, strict=True)
            ]
            if widened == state:
                return state
            state = widened
        return [Known(opened(known.shape)) for known in state]


def _taken_branch(node: Operator, call: OpCall) -> str:
    """The option that names it; empty if that is not known."""
    condition = call.inputs[0] if node.op == "IF" and call.has(0) else None
    if condition is None or not condition.values or None in condition.values:
        return ""
    return "then_subgraph_index" if condition.values[0] else "else_subgraph_index"


def _in_every_pass(member: Member, passes: Sequence[_Pass]) -> tuple[ValueType, ...]:
    ports = zip(*(done.types[member] for done in passes if member in done.types), strict=True)
    return tuple(each[0]._replace(shape=common([sizes_of(t.shape) for t in each])) for each in ports)


def _shape_rule(node: Operator) -> shape_rules.ShapeRule | None:
    if not node.is_custom:
        return shape_rules.RULES.get(node.op)
    return shape_rules.elementwise if node.info.is_elementwise else None


def _is_followed(of_type: ValueType, count: int | None) -> bool:
    is_plain = of_type.dtype in value_rules.ROUNDING and of_type.quantization is None
    return is_plain and count is not None and count <= MOST_VALUES


def _constant(member: Declared) -> Known:
    of_type, tensor = member.type, member.constant
    values: Any = tensor.values if tensor and _is_followed(of_type, of_type.size) else None
    is_complete = values is not None and len(values) == of_type.size
    return Known(sizes_of(of_type.shape), values if is_complete else None)


def _with_values(node: Operator, call: OpCall, shapes: Sequence[Sizes]) -> list[Known]:
    counts = [product(shape) for shape in shapes]
    if shapes and not node.is_custom and all(map(_is_followed, node.output_types, counts)):
        with suppress(Mismatch, *NO_RESULT):
            values = value_rules.computed(node.op, call, node.output_types[0].dtype)
            if list(map(len, values)) == counts:
                return list(map(Known, shapes, values))
    return [Known(shape) for shape in shapes]
