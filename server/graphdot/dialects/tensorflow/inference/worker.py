"""The TensorFlow worker's entry points, and its walk over graphs and functions."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from graphdot.dialects.tensorflow.inference.calls import CALLERS
from graphdot.dialects.tensorflow.inference.counts import COUNTING_OPS, DataSizes
from graphdot.dialects.tensorflow.inference.dataflow import BACK_EDGE_OPS, MERGE_OPS, SWITCH_OPS, Dataflow
from graphdot.dialects.tensorflow.inference.lists import element_of
from graphdot.dialects.tensorflow.inference.nodes import infer_node, prepare
from graphdot.dialects.tensorflow.inference.signatures import (
    Argument,
    Binding,
    Signature,
    TensorflowOp,
    base_dtype,
    bind,
    read_shape,
    registered,
)
from graphdot.dialects.tensorflow.inference.stated import annotate, argument, implicit_zeros, typed
from graphdot.inference.facts import (
    NOTHING,
    Fact,
    FactShape,
    FactTuple,
    Outcome,
    ShapeFault,
    at,
    contradicts,
    inherit_staleness,
)
from graphdot.inference.messages import GraphSpec, InferenceReply
from graphdot.inference.program import Loader, Plan
from graphdot.inference.walks import MAX_LOOP_PASSES, NEVER_RUNS, RUNS, Call, Findings, Walk

# Nested calls that each change a value or a size can make every call differ. After so many ways to call one
# function, further calls are not told the values of their arguments, and then not their shapes either.
_MOST_CALLS_WITH_VALUES = 1024
_MOST_CALLS_WITH_SHAPES = 4096
_NO_OFFSETS: Mapping[str, int] = {}

_loader = Loader(prepare, BACK_EDGE_OPS)

# For each node's name, its outputs and where each named output starts among them.
Names = dict[str, tuple[FactTuple, Mapping[str, int]]]


def infer(specs: list[GraphSpec], settings: tuple[Sequence[str], Mapping[str, int]]) -> InferenceReply:
    libraries, pinned_dims = settings
    notes = [remark for remark in map(_load_library, libraries) if remark]
    plans = _loader.load(specs)
    inference = _TensorflowInference(plans, pinned_dims)
    findings = inference.run()
    if max(inference.unlike_calls.values(), default=0) >= _MOST_CALLS_WITH_SHAPES:
        notes.append(
            f"A function is called in {_MOST_CALLS_WITH_SHAPES:,} ways, and further calls get no shapes."
        )
    ops = {item.op for plan in plans for item in plan.items}
    known = [op for op in ops if registered(op)]
    reply = findings.reply(_show, sure_from=RUNS)
    data_sizes = tuple(inference.sizes.found.values())
    return reply._replace(known_ops=tuple(known), notes=tuple(notes), data_sizes=data_sizes)


class _TensorflowInference:
    def __init__(self, plans: list[Plan], pinned_dims: Mapping[str, int]) -> None:
        self.sizes = DataSizes(plans, pinned_dims)
        self._plans = plans
        self._findings = Findings(plans)
        self._functions = {(plan.root, plan.call_name): plan for plan in reversed(plans) if plan.call_name}
        self._walks: dict[Any, Walk] = {}
        self.unlike_calls: Counter[Plan] = Counter()
        self._active: set[Plan] = set()
        self._names: dict[int, Names] = {}
        self._zeros = implicit_zeros(plans)

    def run(self) -> Findings:
        findings = self._findings
        # A companion is listed after the graph that reads from it. It is not the file that is being checked.
        companions = {plan.companion for plan in self._plans}
        for plan in reversed(self._plans):
            if plan.kind == "main":
                unchecked = plan.index in companions or plan.companion is not None
                findings.add(Call(self._settle(plan, (), {}), NEVER_RUNS if unchecked else RUNS))
        # What the main graph does not call starts from its own declarations, callers before callees.
        alone = [
            plan for plan in self._plans if plan.kind == "function" and findings.facts[plan.index] is None
        ]
        walks = [walk for plan in alone if (walk := self._enter(plan, (), {}))]
        called = {
            call.walk.plan for walk in self._walks.values() for calls in walk.calls.values() for call in calls
        }
        for walk in sorted(walks, key=lambda walk: walk.plan in called):
            if findings.facts[walk.plan.index] is None:
                findings.add(Call(walk, NEVER_RUNS if walk.plan.root in companions else RUNS))
        # A fault in a branch is certain if it does not depend on what the branch is given.
        doubtful = {graph for (graph, _), (certainty, _, _) in findings.faults.items() if certainty != RUNS}
        for plan in (self._plans[graph] for graph in sorted(doubtful)):
            if plan.kind == "function" and plan.root not in companions and (own := self._enter(plan, (), {})):
                findings.add(Call(own, trial=True))
        return findings

    def _enter(self, plan: Plan | None, arguments: FactTuple, attributes: Mapping[str, Any]) -> Walk | None:
        if plan is None or plan in self._active:
            return None
        if len(arguments) != len(plan.inputs):
            arguments = (NOTHING,) * len(plan.inputs)
        if self.unlike_calls[plan] >= _MOST_CALLS_WITH_SHAPES:
            arguments = tuple(Fact(fact.dtype) for fact in arguments)
        elif self.unlike_calls[plan] >= _MOST_CALLS_WITH_VALUES:
            arguments = tuple(fact._replace(value=None) for fact in arguments)
        key = (
            plan,
            arguments,
            *((name, attributes[name].SerializeToString()) for name in sorted(attributes)),
        )
        if key not in self._walks:
            if not self._findings.admit(plan, len(self._active)):
                return None
            self.unlike_calls[plan] += 1
            self._active.add(plan)
            self._walks[key] = self._settle(plan, arguments, attributes)
            self._active.remove(plan)
        return self._walks[key]

    def _settle(self, plan: Plan, arguments: FactTuple, attributes: Mapping[str, Any]) -> Walk:
        """Walks again for as long as the back edge of a v1 loop brings something new to its Merge."""
        carried: dict[int, Fact] = {}
        walk, flow = self._walk(plan, arguments, attributes, carried)
        # What a loop finds while an earlier one's list is still empty is too vague to keep.
        for _ in range(MAX_LOOP_PASSES):
            if not (filled := flow.filled_lists(flow.widened() or {})):
                break
            carried = {**carried, **filled}
            walk, flow = self._walk(plan, arguments, attributes, carried)
        for turn in range(MAX_LOOP_PASSES):
            if (widened := flow.widened()) is None:
                break
            carried = widened if turn < MAX_LOOP_PASSES - 1 else dict.fromkeys(widened, NOTHING)
            walk, flow = self._walk(plan, arguments, attributes, carried)
        return walk

    def _walk(
        self, plan: Plan, arguments: FactTuple, attributes: Mapping[str, Any], carried: Mapping[int, Fact]
    ) -> tuple[Walk, Dataflow]:
        walk, items = Walk(plan), plan.items
        names = self._given(walk, arguments)
        flow = Dataflow(plan, carried, functools.partial(_look_up, names))
        producer, lenient = max(plan.versions.get("", 0), 0), plan.companion is not None
        zeros = self._zeros.get(plan, ())
        for position in plan.order:
            item = items[position]
            op = item.prepared.op.bound(attributes) if item.prepared.op.generic else item.prepared.op
            if op.type in MERGE_OPS:
                found = flow.merge_inputs(position, item)
            else:
                found = [_look_up(names, ref) for ref in item.refs]
            sound = None not in found and position not in plan.cyclic
            inputs = tuple(
                [NOTHING] * len(found) if position in plan.cyclic else [f or NOTHING for f in found]
            )
            if flow.dead or op.type in SWITCH_OPS:
                flow.visit(item, inputs)
            binding, outcome = infer_node(op, inputs, producer, lenient)
            if binding is None or op.type in CALLERS:
                binding, outcome = self._call(
                    walk, position, op, binding, inputs, outcome, item.name in flow.dead
                )
            outputs, fault = outcome
            if stated := item.prepared.stated:
                outputs, stale = annotate(outputs or (NOTHING,) * len(stated), stated, "_output_shapes")
                fault = fault or stale
            if item.op in COUNTING_OPS:
                outputs = self.sizes.pinned(walk, position, inputs, outputs)
            if position in plan.pins and outputs:
                pin = plan.pins[position]
                outputs = (Fact(outputs[0].dtype, pin, stale=contradicts(outputs[0].shape, pin)),)
            if position in zeros and outputs and not fault:
                outputs = (outputs[0]._replace(value=(0,) * item.prepared.blank.size),)
            if fault and sound and item.name not in flow.dead:
                walk.faults.append((position, fault, outputs if fault.kind == "stale" else inputs))
            walk.facts[position] = outputs
            if item.name not in plan.ambiguous:
                names[item.name] = (outputs, binding.offsets if binding else _NO_OFFSETS)
        if plan.kind == "main":
            self._names[plan.index] = names
        results = (items[position].refs for position in plan.outputs)
        walk.results = tuple((refs and _look_up(names, refs[0])) or NOTHING for refs in results)
        return walk, flow

    def _given(self, walk: Walk, arguments: FactTuple) -> Names:
        """A function's arguments, or the weights in a companion."""
        plan = walk.plan
        weights = {} if plan.companion is None else self._names[plan.companion]
        names = {name: entry for name, entry in weights.items() if name not in plan.producers}
        for position, given, declared in zip(plan.inputs, arguments, plan.signature[3] if arguments else ()):
            walk.facts[position] = (argument(given, declared),)
            if plan.items[position].name not in plan.ambiguous:
                names[plan.items[position].name] = (walk.facts[position], _NO_OFFSETS)
        return names

    def _call(
        self,
        walk: Walk,
        position: int,
        op: TensorflowOp,
        binding: Binding | None,
        inputs: FactTuple,
        own: Outcome,
        dead: bool,
    ) -> tuple[Binding | None, Outcome]:
        """Infers a node whose op is a function, or that names one in an attribute."""
        root = walk.plan.root
        stated: Sequence[FactShape | None] = ()
        misfits: list[ShapeFault] = []
        if binding is None:
            callee = self._functions.get((root, op.type))
            if callee is None or callee.signature is None:
                return None, Outcome(())
            binding = bind(_signature(callee), op, inputs, lenient=False)
            if binding.fault or binding.input_dtypes is None:
                return binding, Outcome(binding.outputs, binding.fault if binding.complete else None)
            called = self._enter(callee, inputs, binding.attributes)
            results, calls = (called.results, [Call(called)]) if called else ((), [])
        elif binding.fault or not binding.complete:
            return binding, own
        else:

            def enter(named: Any, given: FactTuple) -> Walk | None:
                callee = self._functions.get((root, named.name))
                if callee and _takes_other_than(callee, len(given)):
                    misfits.append(ShapeFault("arguments", named.name, (len(given), len(callee.inputs))))
                return self._enter(callee, given, named.attr)

            results, calls = CALLERS[op.type](binding, inputs, enter)
            if "output_shapes" in binding.attributes:
                stated = tuple(map(read_shape, binding.attributes["output_shapes"].list.shape))
        walk.calls[position] = [call._replace(certainty=NEVER_RUNS) for call in calls] if dead else calls
        if len(results) != len(binding.outputs):
            results = ()
        outputs = tuple(typed(at(results, port), fact.dtype) for port, fact in enumerate(binding.outputs))
        if misfits:
            return binding, Outcome(binding.outputs, misfits[0])
        return binding, annotate(inherit_staleness(outputs, inputs), stated, "output_shapes")


def _look_up(names: Names, ref: tuple[str, int, str]) -> Fact | None:
    """None for an input that refers to nothing."""
    symbol, port, output = ref
    entry = names.get(symbol)
    if entry is None:
        return None
    outputs, offsets = entry
    if not offsets and (output or port >= len(outputs)):
        # Nothing is known of the op, which is no fault of its consumer.
        return NOTHING
    if output:
        if output not in offsets:
            return None
        start = offsets[output]
        if any(start < other <= start + port for other in offsets.values()):
            return None
        port += start
    return outputs[port] if 0 <= port < len(outputs) else None


def _signature(plan: Plan) -> Signature:
    inputs, outputs, attributes, _ = plan.signature
    arguments = ([Argument(*row) for row in rows] for rows in (inputs, outputs))
    return Signature(next(arguments), next(arguments), dict.fromkeys(attributes))


def _takes_other_than(function: Plan, count: int) -> bool:
    """An argument that is a list may stand for any number."""
    return len(function.inputs) != count and not any(a.count_attribute for a in _signature(function).inputs)


def _show(fact: Fact) -> Any:
    return base_dtype(fact.dtype), fact.shape, _show(element_of(fact)) if len(fact.inner) == 1 else None


@functools.cache
def _load_library(path: str) -> str:
    try:
        tf.load_op_library(path)
    except (tf.errors.OpError, OSError, RuntimeError) as error:
        return f"The op library {path} was not loaded: {' '.join(str(error).split())}"
    return ""
