"""Shapes of an exported program. It states each as a formula in its free sizes, which pins fill in."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from graphdot.cancel import CancelToken
from graphdot.dialects.torch_export.members import ranges_of
from graphdot.dialects.torch_export.shape_checks import Types, shape_of, shape_problems
from graphdot.dialects.torch_export.sizes import SizeRange
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.inputs import dimension_names
from graphdot.ir.analysis import DataSize, Run
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.problems import Problem, problem_at
from graphdot.ir.size_algebra import TooComplex, number
from graphdot.ir.size_text import names_in, parse, readable, written
from graphdot.ir.types import Dim, Shape, ValueType
from graphdot.text.wording import quoted

# Each runs its graph once for every slice of `xs`.
_SLICING_LOOPS = ("higher_order.map_impl", "higher_order.scan")
_LARGEST_SIZE = 2**62


class TorchEngine(ShapeEngine):
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        main, ranges = model.main, ranges_of(model)[0]
        pinned = _Pinned(dims)
        for member, shape in shapes.items():
            for stated, size in zip(member.stated_types(main)[0].shape or (), shape, strict=False):
                pinned.solve(stated, size)
        types: dict[Member, tuple[ValueType, ...]] = {}
        for graph in model.graphs:
            cancel.check()
            # Another program of the archive has sizes of its own, whatever their names.
            known = pinned if graph.root is main else _Pinned({})
            for member in (*graph.inputs, *graph.nodes):
                types[member] = known.types(member.stated_types(graph))
        problems = list(_refusals(main, shapes, pinned, ranges))
        problems = problems or list(shape_problems(model, types, cancel))
        calls: dict[Member, Sequence[Run]] = {}
        for graph in model.graphs:
            for node, bodies in graph.subgraphs.items():
                calls[node] = [Run(body, {}, calls, _turns(graph, node, types)) for _, body in bodies]
        return Inference(
            types,
            problems,
            calls=calls,
            batch=BatchSurvey(model, types).batch(calls_vary=len(model.graphs) > 1),
            data_sizes=list(_data_sizes(model, ranges, dims)),
        )


class _Pinned:
    def __init__(self, dims: Mapping[str, int]) -> None:
        self._values = {name: number(size) for name, size in dims.items()}
        self._rows: dict[tuple[ValueType, ...], tuple[ValueType, ...]] = {}

    def size(self, stated: Dim) -> Dim:
        if not isinstance(stated, str) or self._values.keys().isdisjoint(names_in(stated)):
            return stated
        with suppress(ZeroDivisionError, TooComplex):
            formula = parse(stated)
            size = None if formula is None else written(formula.replaced(self._values))
            return None if isinstance(size, int) and size < 0 else size
        return None

    def types(self, stated: tuple[ValueType, ...]) -> tuple[ValueType, ...]:
        if stated not in self._rows:
            self._rows[stated] = tuple(
                found._replace(shape=found.shape and tuple(map(self.size, found.shape))) for found in stated
            )
        return self._rows[stated]

    def solve(self, stated: Dim, size: Dim) -> None:
        """An input of `4*s0` that is pinned to 32 pins `s0`, if any whole number fits."""
        left = self.size(stated)
        formula = parse(left) if isinstance(left, str) and isinstance(size, int) else None
        if formula and len(formula.names) == 1 and formula.never_falls:
            (name,) = formula.names

            def value(guess: int) -> int:
                return formula.replaced({name: number(guess)}).constant

            assert isinstance(size, int)
            found = bisect.bisect_left(range(_LARGEST_SIZE), size, key=value)
            if value(found) == size:
                self._values[name] = number(found)


def _refusals(
    main: Graph, shapes: Mapping[Member, Shape], pinned: _Pinned, ranges: Sequence[SizeRange]
) -> Iterator[Problem]:
    """Why torch would not run the program on the pinned sizes."""
    bounds = {found.size: found for found in ranges}
    for member in main.inputs:
        given = dict(enumerate(shapes.get(member, ())))
        for axis, stated in enumerate(member.shape or ()):
            size, wanted = pinned.size(stated), given.get(axis)
            reason = ""
            if isinstance(wanted, int) and stated is not None and size != wanted:
                reason = f"cannot be {wanted}: the export fixed it at {stated}"
                if isinstance(stated, str):
                    known = f", which the other pins make {size}" if isinstance(size, int) else ""
                    reason = f"cannot be {wanted}: it is {readable(stated)}{known}"
            elif isinstance(size, int) and isinstance(stated, str):
                for name in dict.fromkeys([stated, *names_in(stated)]):
                    value = pinned.size(name)
                    if name in bounds and isinstance(value, int) and not bounds[name].admits(value):
                        reason = reason or f"cannot be {size}: the export holds for {bounds[name].describe()}"
            if reason:
                yield problem_at(
                    main, member, "shape-mismatch", f"axis {axis} of {quoted(member.name)} {reason}"
                )


def _turns(graph: Graph, node: Node, types: Types) -> int | None:
    names = node.input_names(graph)
    if node.op not in _SLICING_LOOPS or "xs[0]" not in names:
        return None
    shape = shape_of(graph.resolve(node.ref(names.index("xs[0]"))), types)
    return shape[0] if shape and isinstance(shape[0], int) else None


def _data_sizes(model: Model, ranges: Sequence[SizeRange], dims: Mapping[str, int]) -> Iterator[DataSize]:
    """A size that no input has belongs to the first node with it."""
    seen = set(dimension_names(model.main.inputs))
    most = {found.size: found.most for found in ranges}
    for graph in (graph for graph in model.graphs if graph.root is model.main):
        for node in graph.nodes:
            sizes = [size for found in node.stated_types(graph) for size in found.shape or ()]
            for name in (name for size in sizes if isinstance(size, str) for name in names_in(size)):
                if name not in seen:
                    seen.add(name)
                    yield DataSize(name, graph, node, value=dims.get(name), most=most.get(name))
