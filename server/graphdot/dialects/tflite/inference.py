"""Shapes of a TensorFlow Lite model. The file states them all, so rules only check them and follow pins."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from graphdot.cancel import CancelToken
from graphdot.dialects.tflite import shape_rules, value_rules
from graphdot.dialects.tflite.members import Operator
from graphdot.dialects.tflite.shape_rules import MOST_VALUES, Call, Known, Mismatch, Sizes, Unknown, product
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.explain import Found, explain
from graphdot.inference.facts import contradicts
from graphdot.ir.analysis import Run
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member
from graphdot.ir.model import Model
from graphdot.ir.problems import Problem, problem_at
from graphdot.ir.types import Shape, ValueType, format_shape
from graphdot.text.wording import quoted

# What a rule raises on options or values that are not what its op takes.
_NO_RESULT = (Unknown, LookupError, ValueError, TypeError, ZeroDivisionError, OverflowError)
_MOST_CALL_DEPTH = 32
_MOST_LOOP_PASSES = 4


class TfliteEngine(ShapeEngine):
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        passes = _Passes(cancel)
        main = passes.over(model.main, [_sizes(shapes.get(member)) for member in model.main.inputs], depth=0)
        for function in model.main.functions:
            if not any(done.graph is function for done in passes.done.values()):
                passes.over(function, [None] * len(function.inputs), depth=0)
        types: dict[Member, tuple[ValueType, ...]] = {}
        problems, calls = list[Problem](), dict[Member, Sequence[Run]]()
        kept = [done for done in passes.done.values() if done.is_final or done is main]
        for graph in model.graphs:
            own = [done for done in kept if done.graph is graph]
            if len(own) == 1:
                types.update(own[0].types)
                calls.update(own[0].calls)
            problems += next((done.problems for done in own if done.problems), [])
        batch = BatchSurvey(model, types).batch(calls_vary=len(model.graphs) > 1)
        return Inference(types, problems, calls=calls, batch=batch)


class _Passes:
    """A subgraph is gone over once for each set of input shapes."""

    def __init__(self, cancel: CancelToken) -> None:
        self.cancel = cancel
        self.done: dict[tuple[Graph, tuple[Sizes | None, ...]], _Pass] = {}
        self._active: set[Graph] = set()

    def over(self, graph: Graph, given: Sequence[Sizes | None], depth: int) -> "_Pass":
        """An input that is given None has its stated shape."""
        key = (graph, tuple(given))
        if key not in self.done:
            self._active.add(graph)
            self.done[key] = _Pass(self, graph, given, depth)
            self._active.remove(graph)
        return self.done[key]

    def may_enter(self, graph: Graph, depth: int) -> bool:
        room = _MOST_LOOP_PASSES * _MOST_CALL_DEPTH * len(graph.model.graphs)
        return graph not in self._active and depth < _MOST_CALL_DEPTH and len(self.done) < room


class _Pass:
    def __init__(self, passes: _Passes, graph: Graph, given: Sequence[Sizes | None], depth: int) -> None:
        self.graph = graph
        self.types: dict[Member, tuple[ValueType, ...]] = {}
        self.calls: dict[Member, Sequence[Run]] = {}
        self.problems: list[Problem] = []
        # False for a loop's body with shapes that hold only on its first turns.
        self.is_final = True
        self._passes = passes
        self._depth = depth
        self._known: dict[str, Known] = {}
        # The tensors that have other sizes than the file states, since an input has.
        self._resized: set[str] = set()
        # Those of them that contradict a size which the file fixes. Nothing stated after them holds.
        self._overridden: set[str] = set()
        for member in graph.initializers:
            self._known[member.name] = _constant(member)
        for member, shape in zip(graph.inputs, given, strict=False):
            self._record(member, [member.type], [Known(_sizes(member.shape) if shape is None else shape)])
        for node in graph.nodes:
            passes.cancel.check()
            assert isinstance(node, Operator)
            self._infer(node)

    @property
    def results(self) -> list[Known]:
        return [self._known.get(member.name, Known()) for member in self.graph.outputs]

    def _infer(self, node: Operator) -> None:
        inputs = [self._known.get(name, Known()) if name else None for name in node.inputs]
        computed = self._compute(node, Call(inputs, node.options, len(node.defines)))
        is_resized = not self._resized.isdisjoint(node.inputs)
        is_overridden = not self._overridden.isdisjoint(node.inputs)
        outputs = []
        for port, stated in enumerate(node.output_types):
            found, fallback = computed[port] if port < len(computed) else Known(), _sizes(stated.shape)
            if not is_resized:
                self._check_stated(node, port, found)
                shape = found.shape if fallback is None or contradicts(found.shape, fallback) else fallback
            elif is_overridden or contradicts(found.shape, fallback):
                shape = _opened(fallback) if found.shape is None else found.shape
            else:
                shape = _sizes(ValueType(shape=found.shape).refined(stated).shape)
            outputs.append(Known(shape, found.values))
        self._record(node, node.output_types, outputs)

    def _record(self, member: Member, stated: Sequence[ValueType], outputs: Sequence[Known]) -> None:
        self.types[member] = tuple(
            t._replace(shape=known.shape) for t, known in zip(stated, outputs, strict=True)
        )
        for name, of_type, known in zip(member.defines, stated, outputs, strict=True):
            self._known[name] = known
            # A shape's own shape stays, and yet what is made from it changes.
            if known.shape != of_type.shape or (known.values and not self._resized.isdisjoint(member.inputs)):
                self._resized.add(name)
            if contradicts(known.shape, of_type.shape) or not self._overridden.isdisjoint(member.inputs):
                self._overridden.add(name)
                self._resized.add(name)

    def _check_stated(self, node: Operator, port: int, found: Known) -> None:
        stated = node.output_types[port].shape
        if contradicts(found.shape, stated):
            name, shape = quoted(node.defines[port]), format_shape(found.shape)
            message = f"{name} is declared as {format_shape(stated)}, but it is {shape}"
            self.problems.append(problem_at(self.graph, node, "stale-shape", message, "output", port))

    def _compute(self, node: Operator, call: Call) -> Sequence[Known]:
        if node.callees(self.graph):
            return self._call(node, call)
        rule = None if node.is_custom else shape_rules.RULES.get(node.op)
        try:
            shapes = rule(call) if rule else ()
        except Mismatch as mismatch:
            types = [ValueType(shape=known.shape if known else None) for known in call.inputs]
            self.problems += explain([Found(self.graph, node, "shapes", 0, str(mismatch), types, sure=True)])
            return ()
        except _NO_RESULT:
            return ()
        if any(size is not None and size < 0 for shape in shapes for size in shape):
            return ()
        return _with_values(node, call, shapes)

    def _call(self, node: Operator, call: Call) -> Sequence[Known]:
        bodies = dict.fromkeys(body for _, body in node.callees(self.graph))
        control = node.info.control
        if control is None or not all(self._passes.may_enter(body, self._depth) for body in bodies):
            return ()
        # A branch's condition is not passed on.
        arguments = [known.shape if known else None for known in call.inputs[control == "branch" :]]
        if any(len(body.inputs) != len(arguments) for body in bodies):
            return ()
        if control == "loop":
            arguments = self._settled(dict(node.callees(self.graph)).get("body_subgraph_index"), arguments)
        entered = [self._passes.over(body, arguments, self._depth + 1) for body in bodies]
        for done in entered:
            done.is_final = True
        self.calls[node] = [Run(done.graph, done.types, done.calls) for done in entered]
        if control == "loop":
            return [Known(shape) for shape in arguments]
        return [
            Known(_common([known.shape for known in ports]))
            for ports in zip(*(done.results for done in entered), strict=False)
        ]

    def _settled(self, body: Graph | None, state: list[Sizes | None]) -> list[Sizes | None]:
        """Forgets whatever a turn of a loop changes, until a turn changes nothing."""
        for _ in range(_MOST_LOOP_PASSES if body else 0):
            assert body
            turn = self._passes.over(body, state, self._depth + 1)
            turn.is_final = False
            widened = [
                _common([before, after.shape]) for before, after in zip(state, turn.results, strict=False)
            ]
            if widened == state:
                return state
            state = widened if len(widened) == len(state) else [None] * len(state)
        return [_opened(shape) for shape in state]


def _sizes(shape: Shape | None) -> Sizes | None:
    return None if shape is None else tuple(size if isinstance(size, int) else None for size in shape)


def _opened(shape: Sizes | None) -> Sizes | None:
    return None if shape is None else (None,) * len(shape)


def _common(shapes: Sequence[Sizes | None]) -> Sizes | None:
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes) or len(set(map(len, known))) != 1:
        return None
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*known, strict=True))


def _is_followed(of_type: ValueType, count: int | None) -> bool:
    is_plain_integer = of_type.dtype in ("int32", "int64") and of_type.quantization is None
    return is_plain_integer and count is not None and count <= MOST_VALUES


def _constant(member: Declared) -> Known:
    of_type, tensor = member.type, member.constant
    values = tensor.values if tensor and _is_followed(of_type, of_type.size) else None
    integers = tuple(value for value in values or () if isinstance(value, int))
    return Known(
        _sizes(of_type.shape), integers if values is not None and len(integers) == of_type.size else None
    )


def _with_values(node: Operator, call: Call, shapes: Sequence[Sizes]) -> list[Known]:
    outputs = [Known(shape) for shape in shapes]
    rule, counts = value_rules.RULES.get(node.op), [product(shape) for shape in shapes]
    if rule is None or not shapes or not all(map(_is_followed, node.output_types, counts)):
        return outputs
    with suppress(Mismatch, *_NO_RESULT):
        values, each = rule(call), counts[0] or 0
        # Only along the first axis do the parts of a tensor follow each other.
        if len(values) == each * len(shapes) and (len(shapes) == 1 or each == 1):
            return [Known(shape, values[n * each : (n + 1) * each]) for n, shape in enumerate(shapes)]
    return outputs
