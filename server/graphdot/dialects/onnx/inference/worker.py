"""The ONNX worker's entry points, and its walk over graphs, subgraphs and functions."""

from __future__ import annotations

import hashlib
from collections import ChainMap, Counter
from collections.abc import Mapping, MutableMapping
from functools import partial
from typing import Any, NamedTuple

from onnx import AttributeProto

from graphdot.dialects.onnx.inference import dims, protos
from graphdot.dialects.onnx.inference.bodies import contradicted_input
from graphdot.dialects.onnx.inference.control import CONTROL, Subgraphs, unlike_branches
from graphdot.dialects.onnx.inference.data_sizes import NAMING_OPS, DataSizes, Site
from graphdot.dialects.onnx.inference.nodes import OnnxOp, infer_node, is_known, prepare, schema_of
from graphdot.inference.facts import NOTHING, Fact, FactTuple, ShapeFault, at, contradicts, inherit_staleness
from graphdot.inference.messages import GraphSpec, InferenceReply
from graphdot.inference.program import Loader, Plan
from graphdot.inference.walks import MAY_RUN, NEVER_RUNS, RUNS, Call, Findings, Walk

# Nested calls that each change a size can make every call differ. Real models stay far below this.
_MOST_UNLIKE_CALLS = 4096
# Nested loops that read each other's changing state double the ways in which a body is entered at each level.
_MOST_UNLIKE_TURNS = 128
# A call that names a size of its own cannot share its walk with the others.
_MOST_NAMED_CALLS = 256
_loader = Loader(prepare)


def infer(specs: list[GraphSpec], pinned_dims: dict[str, int]) -> InferenceReply:
    plans = _loader.load(specs)
    inference = _OnnxInference(plans, pinned_dims, with_defaults=True)
    findings = inference.run()
    if findings.faults and any(plan.defaults for plan in plans):
        # A caller may replace the defaults, so only what fails without them is a fault.
        inference = _OnnxInference(plans, pinned_dims, with_defaults=False)
        findings = inference.run()
    ops = {item.prepared.key[:2] for plan in plans for item in plan.items if item.role == "node"}
    known = [op for domain, op in ops if domain and is_known(domain, op)]
    # A runtime infers both branches of an If when it loads the model, and refuses a fault in either.
    reply = findings.reply(inference.sizes.shown, sure_from=MAY_RUN)
    return reply._replace(
        known_ops=tuple(known),
        notes=tuple(inference.notes),
        data_sizes=tuple(inference.sizes.results()),
        declared_sizes=tuple(inference.sizes.declared()),
    )


class _Scope(NamedTuple):
    """What a graph inherits from the place where it is entered."""

    names: Mapping[str, Fact]
    attributes: Mapping[str, AttributeProto]
    # Sets the names that are invented here apart from those of another call.
    salt: str
    depth: int
    # The walks of each subgraph in this call, by its arguments and the facts that it reads from outside.
    walks: dict[Plan, dict[tuple[FactTuple, tuple[Fact | None, ...]], Walk | None]]
    # The nodes whose calls lead here. None where sizes that depend on data get no names.
    callers: tuple[tuple[Plan, int], ...] | None = ()


class _OnnxInference:
    def __init__(self, plans: list[Plan], pinned_dims: dict[str, int], *, with_defaults: bool) -> None:
        self._with_defaults = with_defaults
        self._plans = plans
        self._pins = dict(pinned_dims)
        self._findings = Findings(plans)
        self._functions = {plan.signature[0]: plan for plan in reversed(plans) if plan.signature}
        self.sizes = DataSizes(plans, self._pins, self._functions)
        self._active: set[Plan] = set()
        self._pinned = bool(pinned_dims) or any(plan.pins for plan in plans)
        self._calls: dict[tuple[OnnxOp, FactTuple], Walk] = {}
        self._unlike_calls: Counter[Plan] = Counter()
        self._captures: dict[Plan, frozenset[str]] = {}
        self.notes: list[str] = []

    def run(self) -> Findings:
        for plan in self._plans:
            if plan.kind == "subgraph" or self._findings.facts[plan.index] is not None:
                continue
            callers = () if plan.kind == "main" else None
            if walk := self._enter(plan, (), _Scope({}, {}, str(plan.index), 0, {}, callers)):
                # A runtime never looks into a function that nothing calls.
                self._findings.add(Call(walk, NEVER_RUNS if plan.kind == "function" else RUNS))
        return self._findings

    def _enter(self, plan: Plan, arguments: FactTuple, scope: _Scope) -> Walk | None:
        if plan in self._active or not self._findings.admit(plan, scope.depth):
            return None
        self._active.add(plan)
        walk = self._walk(plan, arguments, scope._replace(depth=scope.depth + 1))
        self._active.remove(plan)
        return walk

    def _enter_subgraph(self, plan: Plan, arguments: FactTuple, scope: _Scope) -> Walk | None:
        """Each pass over a loop's body meets the loops inside it again, mostly with facts seen before."""
        walks = scope.walks.setdefault(plan, {})
        outside = tuple(map(scope.names.get, self._captured(plan)))
        if arguments and len(walks) >= _MOST_UNLIKE_TURNS and (arguments, outside) not in walks:
            self._note(f"A loop is entered in {_MOST_UNLIKE_TURNS} ways, and further ones get no shapes.")
            arguments = tuple(Fact(fact.dtype) for fact in arguments)
        if (arguments, outside) not in walks:
            walks[arguments, outside] = self._enter(plan, arguments, scope)
        return walks[arguments, outside]

    def _captured(self, plan: Plan) -> frozenset[str]:
        """The names that a subgraph, or one inside it, reads from the graphs around it."""
        if plan not in self._captures:
            read = {ref[0] for item in plan.items for ref in item.refs}
            for named in plan.subgraphs.values():
                read.update(*(self._captured(self._plans[index]) for index in named.values()))
            self._captures[plan] = frozenset(read.difference(*(item.defines for item in plan.items)))
        return self._captures[plan]

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _walk(self, plan: Plan, arguments: FactTuple, scope: _Scope) -> Walk:
        walk, items = Walk(plan), plan.items
        own: dict[str, Fact] = {}
        names: MutableMapping[str, Fact] = ChainMap(own, scope.names) if scope.names else own  # type: ignore[arg-type]
        scope = scope._replace(names=names)
        statements = self._declare(walk, arguments, own, scope.salt)
        versions = tuple(sorted(plan.versions.items()))
        for position in plan.order:
            item = items[position]
            op: OnnxOp = item.prepared.bound(scope.attributes) if item.prepared.generic else item.prepared
            found = [names.get(ref[0]) if ref[0] else NOTHING for ref in item.refs]
            sound = None not in found and position not in plan.cyclic
            inputs = tuple(NOTHING if fact is None or position in plan.cyclic else fact for fact in found)
            if position in plan.subgraphs or op.key in self._functions:
                outputs, fault = self._call(
                    Site(walk, position, scope.callers, statements), op, inputs, scope
                )
                has_gaps = True
            else:
                outputs, fault, has_gaps = infer_node(op, inputs, versions)
            if position in plan.external:
                outputs = tuple(protos.with_contents(fact, plan.external[position]) for fact in outputs)
            if fault and sound:
                walk.faults.append((position, fault, inputs))
            elif item.op in NAMING_OPS and sound and any(fact.size is None for fact in outputs):
                outputs = self.sizes.named(Site(walk, position, scope.callers, statements), inputs, outputs)
            if statements and any(name in statements for name in item.defines):
                outputs = tuple(
                    self._annotate(walk, fact, statements.get(name, ()))
                    for name, fact in zip(item.defines, outputs)
                )
                has_gaps = True
            if has_gaps and any(map(dims.has_gaps, outputs)):
                salt = _salt(scope.salt, *item.defines)
                outputs = tuple(dims.named(fact, salt, port) for port, fact in enumerate(outputs))
            walk.facts[position] = outputs
            for name, fact in zip(item.defines, outputs):
                own[name] = NOTHING if name in plan.ambiguous else fact
        results = (items[position].refs for position in plan.outputs)
        walk.results = tuple(names.get(refs[0][0], NOTHING) if refs else NOTHING for refs in results)
        return walk

    def _declare(
        self, walk: Walk, arguments: FactTuple, names: dict[str, Fact], salt: str
    ) -> dict[str, list[int]]:
        """Defines inputs and initializers, and gives the positions of what is stated about each name."""
        plan = walk.plan
        statements: dict[str, list[int]] = {}
        given = dict(zip(plan.inputs, arguments))
        weights = {}
        for position, item in enumerate(plan.items):
            if item.role in ("annotation", "output") and any(item.type):
                statements.setdefault(item.name, []).append(position)
            elif item.role == "initializer":
                fact = item.prepared.fact if item.prepared else dims.stated_fact(item.type, {})
                if position in plan.external:
                    fact = protos.with_contents(fact, plan.external[position])
                walk.facts[position] = (fact,)
                weights[item.name] = fact
        for position, item in enumerate(plan.items):
            if item.role != "input":
                continue
            stated = dims.stated_fact(item.type, self._pins)
            if position in plan.pins:
                pin = dims.stated_fact((item.type[0], plan.pins[position], None), self._pins)
                stated = pin._replace(stale=contradicts(item.type[1], pin.shape))
            if position in plan.defaults:
                fact = self._defaulted(stated, weights[item.name], is_pinned=position in plan.pins)
            else:
                fact = given.get(position) or weights.get(item.name, stated)
            if contradicts(fact.shape, stated.shape):
                fact = fact._replace(stale=True)
            elif not fact.stale:
                fact = dims.refined(fact, stated)
            fact = dims.named(fact, _salt(salt, item.name), 0) if dims.has_gaps(fact) else fact
            walk.facts[position], names[item.name] = (fact,), fact
        names.update((name, fact) for name, fact in weights.items() if name not in names)
        names.update(dict.fromkeys(plan.ambiguous, NOTHING))
        return statements

    def _defaulted(self, stated: Fact, default: Fact, *, is_pinned: bool) -> Fact:
        """Some exporters list every initializer as an input. One with an open size is meant to be fed."""
        if self._with_defaults and not is_pinned and stated.shape in (None, default.shape):
            return default
        return stated._replace(dtype=stated.dtype or default.dtype)

    def _annotate(self, walk: Walk, fact: Fact, positions: Any) -> Fact:
        """Fills gaps from what the file states, unless that is out of date."""
        for position in positions:
            stated = walk.plan.items[position].type
            if (
                fact.dtype
                and stated[0]
                and fact.dtype != stated[0]
                and "optional" not in (fact.dtype, stated[0])
            ):
                walk.faults.append((position, ShapeFault("stated-dtype"), (fact,)))
                # Either side may be the wrong one, so neither is passed on.
                return Fact(None, fact.shape, stale=fact.stale)
            if fact.stale:
                break
            if contradicts(fact.shape, dims.stated_fact(stated, {}).shape):
                walk.faults.append((position, ShapeFault("stated-shape"), (fact,)))
                return fact._replace(stale=True)
            if walk.plan.kind == "main":
                self.sizes.compare(fact, stated)
            fact = dims.refined(fact, dims.stated_fact(stated, self._pins), self.sizes.input_names)
        return fact

    def _call(
        self, site: Site, op: OnnxOp, inputs: FactTuple, scope: _Scope
    ) -> tuple[FactTuple, ShapeFault | None]:
        walk, position = site.walk, site.position
        plan, node = walk.plan, op.node
        scope = scope._replace(salt=_salt(scope.salt, *plan.items[position].defines))
        if node.op_type == "SequenceMap":
            # Each element may have sizes of its own, which one name would make equal.
            scope = scope._replace(callers=None)
        subgraphs = {name: self._plans[index] for name, index in plan.subgraphs.get(position, {}).items()}
        opset, fault = plan.versions.get("", 0), None
        results: FactTuple = ()
        handed: dict[str, FactTuple] = {}

        def enter(name: str, arguments: FactTuple) -> Walk | None:
            if name not in subgraphs:
                return None
            fits = len(arguments) == len(subgraphs[name].inputs)
            handed.setdefault(name, arguments if fits else ())
            return self._enter_subgraph(subgraphs[name], arguments if fits else (), scope)

        if not node.domain and node.op_type in CONTROL:
            services = Subgraphs(enter, partial(self.sizes.turns, site))
            results, calls = CONTROL[node.op_type](node, opset, inputs, services)
            if node.op_type == "If" and at(inputs, 0).dtype not in ("bool", None):
                fault = ShapeFault("dtype-choice", 0, ("bool",))
            elif node.op_type == "If" and len(calls) == 2:
                fault = unlike_branches(calls[0].walk.results, calls[1].walk.results)
            elif "body" in handed:
                body = subgraphs["body"]
                fault = contradicted_input(node.op_type, inputs, body, handed["body"], pinned=self._pinned)
        else:
            calls = [Call(inner) for name in subgraphs if (inner := enter(name, ()))]
            callee = self._functions.get(op.key)
            if callee is None or schema_of(node.domain, node.op_type, plan.versions.get(node.domain, 0)):
                results, fault, _ = infer_node(op, inputs, tuple(sorted(plan.versions.items())))
            else:
                is_naming = scope.callers is not None and self.sizes.uses < _MOST_NAMED_CALLS
                callers = (*(scope.callers or ()), (plan, position)) if is_naming else None
                results, called = self._call_function(callee, op, inputs, scope._replace(callers=callers))
                calls += called
        walk.calls[position] = calls
        return inherit_staleness(tuple(at(results, port) for port in range(len(node.output))), inputs), fault

    def _call_function(
        self, callee: Plan, op: OnnxOp, inputs: FactTuple, scope: _Scope
    ) -> tuple[FactTuple, list[Call]]:
        """Calls that differ only in the names invented for their sizes share one walk."""
        numbered: dict[str, str] = {}
        if self._unlike_calls[callee] >= _MOST_UNLIKE_CALLS:
            self._note(
                f"A function is called in {_MOST_UNLIKE_CALLS:,} ways, and further calls get no shapes."
            )
            inputs = tuple(Fact(fact.dtype) for fact in inputs)
        arguments = tuple(
            dims.renamed(fact, lambda name: numbered.setdefault(name, f"_u0in{len(numbered)}"))
            for fact in inputs
        )
        walk = self._calls.get((op, arguments))
        if walk is None:
            defaults = map(AttributeProto.FromString, callee.signature[1])
            attributes = {a.name: a for a in (*defaults, *op.node.attribute)}
            inside = _Scope({}, attributes, _salt(callee.call_name), scope.depth, {}, scope.callers)
            named_before = self.sizes.uses
            walk = self._enter(callee, arguments, inside)
            if walk is None:
                return (), []
            # A size that depends on data is another in each call.
            if self.sizes.uses == named_before:
                self._calls[op, arguments] = walk
            self._unlike_calls[callee] += 1
        # The arguments' names go back to what they were. Those invented inside become this call's own.
        outside = {inner: outer for outer, inner in numbered.items()}
        results = (
            dims.renamed(fact, lambda name: outside.get(name) or f"_u{_salt(scope.salt, name)}")
            for fact in walk.results
        )
        return tuple(results), [Call(walk)]


def _salt(*parts: str) -> str:
    return hashlib.blake2s("\0".join(parts).encode(errors="replace"), digest_size=5).hexdigest()
