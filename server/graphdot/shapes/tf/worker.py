"""The TensorFlow worker's entry points, and its walk over graphs and functions."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from graphdot.shapes.facts import (
    NOTHING,
    Fact,
    Facts,
    Fault,
    Outcome,
    Shape,
    at,
    contradicts,
    inherit_staleness,
    join,
)
from graphdot.shapes.program import Loader, Plan
from graphdot.shapes.tf.calls import CALLERS
from graphdot.shapes.tf.nodes import infer_node, prepare
from graphdot.shapes.tf.signatures import (
    Argument,
    Binding,
    Op,
    Signature,
    base_dtype,
    bind,
    read_shape,
    registered,
)
from graphdot.shapes.walks import MAX_LOOP_PASSES, NEVER_RUNS, RUNS, Call, Findings, Walk

_BACK_EDGE_OPS = ("NextIteration", "RefNextIteration")
_MERGE_OPS = ("Merge", "RefMerge")
_NO_OFFSETS: Mapping[str, int] = {}

_loader = Loader(prepare, _BACK_EDGE_OPS)

# For each node's name, its outputs and where each named output starts among them.
Names = dict[str, tuple[Facts, Mapping[str, int]]]


def start() -> None:
    """Calling it imports TensorFlow, which is all that warming up takes."""


def infer(specs: list[dict[str, Any]], libraries: Sequence[str]) -> dict[str, Any]:
    notes = [remark for remark in map(_load_library, libraries) if remark]
    plans = _loader.load(specs)
    findings = _Inference(plans).run()
    ops = {item.op for plan in plans for item in plan.items}
    known = [op for op in ops if registered(op)]
    return {**findings.reply(_show, sure_from=RUNS), "known_ops": known, "notes": notes}


class _Inference:
    def __init__(self, plans: list[Plan]) -> None:
        self._plans = plans
        self._findings = Findings(plans)
        self._functions = {(plan.root, plan.call_name): plan for plan in reversed(plans) if plan.call_name}
        self._walks: dict[Any, Walk] = {}
        self._active: set[Plan] = set()
        self._names: dict[int, Names] = {}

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
        called = {call.walk.plan for walk in self._walks.values() for call in walk.calls}
        for walk in sorted(walks, key=lambda walk: walk.plan in called):
            if findings.facts[walk.plan.index] is None:
                findings.add(Call(walk, NEVER_RUNS if walk.plan.root in companions else RUNS))
        # A fault in a branch is certain if it does not depend on what the branch is given.
        doubtful = {graph for (graph, _), (certainty, _, _) in findings.faults.items() if certainty != RUNS}
        for plan in (self._plans[graph] for graph in sorted(doubtful)):
            if plan.kind == "function" and plan.root not in companions and (own := self._enter(plan, (), {})):
                findings.add(Call(own, trial=True))
        return findings

    def _enter(self, plan: Plan | None, arguments: Facts, attributes: Mapping[str, Any]) -> Walk | None:
        if plan is None or plan in self._active:
            return None
        if len(arguments) != len(plan.inputs):
            arguments = (NOTHING,) * len(plan.inputs)
        key = (
            plan,
            arguments,
            *((name, attributes[name].SerializeToString()) for name in sorted(attributes)),
        )
        if key not in self._walks:
            if not self._findings.admit(plan, len(self._active)):
                return None
            self._active.add(plan)
            self._walks[key] = self._settle(plan, arguments, attributes)
            self._active.remove(plan)
        return self._walks[key]

    def _settle(self, plan: Plan, arguments: Facts, attributes: Mapping[str, Any]) -> Walk:
        """Walks again for as long as the back edge of a v1 loop brings something new to its Merge."""
        carried: dict[int, Fact] = {}
        for turn in range(MAX_LOOP_PASSES + 1):
            walk, merges = self._walk(plan, arguments, attributes, carried)
            widened = {position: join(entering, back) for position, (entering, back) in merges.items()}
            if all(widened[position] == entering for position, (entering, _) in merges.items()):
                break
            carried = widened if turn < MAX_LOOP_PASSES - 1 else dict.fromkeys(merges, NOTHING)
        return walk

    def _walk(
        self, plan: Plan, arguments: Facts, attributes: Mapping[str, Any], carried: Mapping[int, Fact]
    ) -> tuple[Walk, dict[int, tuple[Fact, Fact]]]:
        """Also gives, for each Merge of a loop, what it was taken to hold and what came back to it."""
        walk, items = Walk(plan), plan.items
        names: Names = {}
        if plan.companion is not None:
            names.update(
                item for item in self._names[plan.companion].items() if item[0] not in plan.producers
            )
        for position, argument, declared in zip(
            plan.inputs, arguments, plan.signature[3] if arguments else ()
        ):
            walk.facts[position] = (_argument(argument, declared),)
            names[items[position].name] = (walk.facts[position], _NO_OFFSETS)
        producer, lenient = plan.versions.get("", 0), plan.companion is not None
        loops: dict[int, tuple[Fact, list[Any]]] = {}
        for position in plan.order:
            item = items[position]
            op, stated = item.prepared
            if op.generic:
                op = op.bound(attributes)
            refs = item.refs
            if op.type in _MERGE_OPS and (back := [ref for ref in refs if _closes_loop(plan, ref[0])]):
                entries = [_look_up(names, ref) or NOTHING for ref in refs if ref not in back] or [NOTHING]
                entering = functools.reduce(join, entries, carried.get(position, entries[0]))
                loops[position] = (entering, back)
                found: list[Any] = [entering] * len(refs)
            else:
                found = [_look_up(names, ref) for ref in refs]
            sound = None not in found and position not in plan.cyclic
            if sound:
                inputs = tuple(found)
            else:
                inputs = tuple(NOTHING if fact is None or position in plan.cyclic else fact for fact in found)
            binding, (outputs, fault) = infer_node(op, inputs, producer, lenient)
            if binding is None or op.type in CALLERS:
                binding, (outputs, fault) = self._call(walk, op, binding, inputs, Outcome(outputs, fault))
            if stated:
                outputs, stale = _annotate(outputs, stated, "_output_shapes", binding is None)
                fault = fault or stale
            if position in plan.pins and outputs:
                pin = plan.pins[position]
                outputs = (Fact(outputs[0].dtype, pin, stale=contradicts(outputs[0].shape, pin)),)
            if fault and sound:
                walk.faults.append((position, fault, outputs if fault.kind == "stale" else inputs))
            walk.facts[position] = outputs
            if item.name not in plan.ambiguous:
                names[item.name] = (outputs, binding.offsets if binding else _NO_OFFSETS)
        if plan.kind == "main":
            self._names[plan.index] = names
        results = (items[position].refs for position in plan.outputs)
        walk.results = tuple((refs and _look_up(names, refs[0])) or NOTHING for refs in results)
        return walk, {
            position: (entering, functools.reduce(join, [_look_up(names, ref) or NOTHING for ref in back]))
            for position, (entering, back) in loops.items()
        }

    def _call(
        self, walk: Walk, op: Op, binding: Binding | None, inputs: Facts, own: Outcome
    ) -> tuple[Binding | None, Outcome]:
        """Infers a node whose op is a function, or that names one in an attribute."""
        root, stated = walk.plan.root, ()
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
            results, calls = CALLERS[op.type](
                binding,
                inputs,
                lambda named, given: self._enter(self._functions.get((root, named.name)), given, named.attr),
            )
            if "output_shapes" in binding.attributes:
                stated = tuple(map(read_shape, binding.attributes["output_shapes"].list.shape))  # type: ignore[assignment]
        walk.calls += calls
        if len(results) != len(binding.outputs):
            results = ()
        outputs = tuple(_typed(at(results, port), fact.dtype) for port, fact in enumerate(binding.outputs))
        return binding, _annotate(inherit_staleness(outputs, inputs), stated, "output_shapes", False)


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


def _closes_loop(plan: Plan, symbol: str) -> bool:
    return symbol in plan.producers and plan.items[plan.producers[symbol]].op in _BACK_EDGE_OPS


def _annotate(outputs: Facts, stated: Sequence[Shape | None], attribute: str, unknown_op: bool) -> Outcome:
    """Fills gaps from the shapes that the file states, unless they are out of date."""
    if unknown_op:
        return Outcome(tuple(Fact(None, shape) for shape in stated))
    fault, merged = None, list(outputs)
    for port, (fact, shape) in enumerate(zip(outputs, stated)):
        if fact.stale or shape == fact.shape:
            continue
        if contradicts(fact.shape, shape):
            fault = fault or Fault("stale", attribute, (port, shape))
            merged[port] = fact._replace(stale=True)
        else:
            merged[port] = fact._replace(shape=_filled(fact.shape, shape))
    return Outcome(tuple(merged), fault)


def _argument(given: Fact, declared: Any) -> Fact:
    dtype, shape, element = declared
    fact = _typed(given, dtype)
    if element and not fact.inner:
        fact = fact._replace(inner=(Fact(*element[:2]),))
    if fact.stale or contradicts(fact.shape, shape):
        return fact._replace(stale=True)
    return fact._replace(shape=_filled(fact.shape, shape))


def _typed(fact: Fact, dtype: str | None) -> Fact:
    """`fact`, where a signature says that it has `dtype`."""
    own = base_dtype(fact.dtype)
    return Fact(dtype) if own and dtype and own != dtype else fact._replace(dtype=dtype or own)


def _filled(shape: Shape | None, stated: Shape | None) -> Shape | None:
    if shape is None or stated is None:
        return stated if shape is None else shape
    return tuple(other if own is None else own for own, other in zip(shape, stated))


def _signature(plan: Plan) -> Signature:
    inputs, outputs, attributes, _ = plan.signature
    arguments = ([Argument(*row) for row in rows] for rows in (inputs, outputs))
    return Signature(next(arguments), next(arguments), dict.fromkeys(attributes))


def _show(fact: Fact) -> Any:
    return base_dtype(fact.dtype), fact.shape, _show(fact.inner[0]) if len(fact.inner) == 1 else None


@functools.cache
def _load_library(path: str) -> str:
    try:
        tf.load_op_library(path)
    except (tf.errors.OpError, OSError, RuntimeError) as error:
        return f"The op library {path} was not loaded: {' '.join(str(error).split())}"
    return ""
