"""Names the sizes that depend on data, such as the length of a NonZero, and puts their pins in."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from graphdot.caching import lazy
from graphdot.dialects.onnx.inference import dims
from graphdot.dialects.onnx.inference.masks import Masks
from graphdot.inference.counts import size_stems
from graphdot.inference.facts import Fact, FactTuple, at
from graphdot.inference.messages import DataSizeResult
from graphdot.inference.program import Item, Plan
from graphdot.inference.walks import Walk
from graphdot.ir.size_text import names_in, simplified, with_names

# Each finds out one size when it runs, which all its outputs share.
_COUNTING = frozenset(
    """Compress DynamicTimeWarping NonMaxSuppression NonZero StringNormalizer StringSplit Tokenizer
    Unique""".split()
)
# Several sizes of these may depend on what they are given.
_OPEN_ENDED = frozenset({"If", "ImageDecoder", "Loop", "RemovePadding"})
# The inputs whose values decide the sizes of the outputs.
_DECIDING = {
    **dict.fromkeys(("BlackmanWindow", "ConstantOfShape", "HammingWindow", "HannWindow"), slice(0, 1)),
    **dict.fromkeys(("CenterCropPad", "Expand", "OneHot", "Pad", "Reshape", "Split"), slice(1, 2)),
    **dict.fromkeys(("AffineGrid", "Tile", "TopK", "Upsample"), slice(1, 2)),
    "Range": slice(0, 3),
    "Resize": slice(1, 4),
    "Slice": slice(1, 5),
}
# For the ops that have only one such size, what it adds to the node's name.
_ENDINGS = {**dict.fromkeys(_COUNTING, "_count"), "Range": "_len", "TopK": "_k"}
NAMING_OPS = frozenset({*_COUNTING, *_OPEN_ENDED, *_DECIDING})
# What ONNX's inference and PyTorch's older exporter call a size that they know nothing about.
_MEANINGLESS = re.compile(r"unk_+\d+|.*_dim_\d+")


class Site(NamedTuple):
    """A node on one walk."""

    walk: Walk
    position: int
    # The nodes whose calls lead to it. None where sizes get no names.
    callers: tuple[tuple[Plan, int], ...] | None
    # By name, the positions of what the file states about each tensor.
    statements: Mapping[str, Sequence[int]]

    @property
    def item(self) -> Item:
        return self.walk.plan.items[self.position]


class DataSizes:
    def __init__(self, plans: list[Plan], pins: dict[str, int], functions: Mapping[Any, Plan]) -> None:
        """A name that the file declares for a pinned size is added to `pins`."""
        self._plans = plans
        self._pins = pins
        self._functions = functions
        self._found: dict[str, DataSizeResult] = {}
        # How often a size was named, or given its pin.
        self.uses = 0
        # What is stated and what was inferred, where the statement has a name that no input has.
        self._declared: dict[tuple[str, Any], None] = {}
        # By walk: the size that an unknown integer, or a mask's count, has turned out to be.
        self._settled: dict[Walk, dict[str, Any]] = {}
        # The sizes that are shown as a formula in others.
        self._formulas: dict[str, str] = {}

    def named(self, site: Site, inputs: FactTuple, outputs: FactTuple) -> FactTuple:
        """The outputs of one of `NAMING_OPS`, with a name or a pin for each size that data decides."""
        op = site.item.op
        if site.callers is None:
            return outputs
        if op == "NonZero" and len(at(outputs, 0).shape or ()) == 2:
            rank = (outputs[0].shape or ())[0]
            return (outputs[0]._replace(shape=(rank, self._count(site, inputs[0]))),)
        deciding = zip(site.item.refs[_DECIDING[op]], inputs[_DECIDING[op]]) if op in _DECIDING else None
        is_decided = deciding is None or any(_is_data(site, ref[0], fact) for ref, fact in deciding)
        if not is_decided or (op in _DECIDING and at(inputs, 0).shape is None):
            return outputs
        named = []
        for port, fact in enumerate(outputs):
            sizes = (self._size(site, port, axis, dim) for axis, dim in enumerate(fact.shape or ()))
            named.append(fact._replace(shape=tuple(sizes)) if fact.shape else fact)
        return tuple(named)

    def turns(self, site: Site, limit: Any) -> Any:
        """Of a Loop that only data ends. `limit` is the unknown integer that it counts up to, if any."""
        return limit if site.callers is None else self._of_value(site, limit, "_turns", "")

    def compare(self, fact: Fact, stated: Any) -> None:
        """Notes what the names in a statement of the main graph stand for."""
        for own, size in zip(fact.shape or (), stated[1] or ()):
            if isinstance(size, str) and own != size and self._is_inner(size) and not dims.is_vague(own):
                self._declared[size, own] = None

    def shown(self, fact: Fact) -> Any:
        shape = fact.shape and tuple(map(self._shown_dim, fact.shape))
        return fact.dtype, shape, self.shown(fact.inner[0]) if fact.inner else None

    def results(self) -> Iterator[DataSizeResult]:
        for own, size in self._found.items():
            name = self._shown_names[dims.DATA + own]
            yield size._replace(name=name, aliases=tuple(sorted({own, *size.aliases} - {name})))

    def declared(self) -> list[tuple[str, Any]]:
        """The formulas are in the names that this worker takes pins for."""
        own_names = {dims.DATA + name: name for name in self._found}
        return [(size, self._spelt(own, own_names)) for size, own in self._declared]

    def _size(self, site: Site, port: int, axis: int, dim: Any) -> Any:
        if not dims.is_gap(dim) and not dims.is_from_values(dim):
            return dim
        op = site.item.op
        suffix = _ENDINGS.get(op) or f"_out{port}" * bool(port) + f"_dim{axis}"
        return self._of_value(site, dim, suffix, self._stated(site, port, axis))

    def _of_value(self, site: Site, dim: Any, suffix: str, alias: str) -> Any:
        """Two nodes that take their size from one integer get one name."""
        settled = self._settled.setdefault(site.walk, {})
        if not dims.is_from_values(dim) or dims.is_gap(dim):
            return self._new(site, suffix, alias)
        formula = with_names(dim, {name: f"({size})" for name, size in settled.items()})
        if not dims.is_vague(formula):
            return simplified(formula)
        if dim not in settled:
            settled[dim] = self._new(site, suffix, alias)
        return settled[dim]

    def _count(self, site: Site, mask: Fact) -> Any:
        """All NonZeros of one mask share a name, and those of its negation count the rest."""
        masks = Masks(site.walk)
        source, is_negated = masks.source(site.item.refs[0][0])
        settled = self._settled.setdefault(site.walk, {})
        total = dims.element_count(mask)
        counter = masks.counter(source) if is_negated else site.position
        if counter is None or (is_negated and dims.is_vague(total)):
            source, is_negated, counter = site.item.refs[0][0], False, site.position
        key = f"nonzero {source}"
        if key not in settled:
            first = site._replace(position=counter)
            most = total if isinstance(total, int) else None
            settled[key] = self._new(first, "_count", self._stated(first, 0, 1), masks.count(source), most)
        if not is_negated:
            return settled[key]
        rest = simplified(f"{total} - {settled[key]}")
        if isinstance(rest, int):
            return max(rest, 0)
        # As a difference it would seem to be a number that may be negative.
        name = f"{dims.DATA}{self._stem(site._replace(position=counter))}__rest"
        self._formulas[name] = f"({rest})"
        return name

    def _new(
        self, site: Site, suffix: str, alias: str, value: int | None = None, most: int | None = None
    ) -> Any:
        plan = site.walk.plan
        name = self._stem(site) + suffix
        while name in self.input_names:
            name += "_"
        self.uses += 1
        known = self._found.get(name)
        aliases = {*(known.aliases if known else ()), alias} - {""}
        pin = next((self._pins[each] for each in (name, *sorted(aliases)) if each in self._pins), None)
        if pin is not None:
            self._pins.update(dict.fromkeys(aliases - self._pins.keys(), pin))
        value = pin if value is None else value
        self._found[name] = DataSizeResult(
            name, plan.index, site.position, tuple(sorted(aliases)), value, most
        )
        return dims.DATA + name if value is None else value

    def _stem(self, site: Site) -> str:
        path = (*(site.callers or ()), (site.walk.plan, site.position))
        return "_".join(self._stems[plan.index, position] for plan, position in path)

    def _stated(self, site: Site, port: int, axis: int) -> str:
        """The name that the file has for one size of an output, unless an input has it too."""
        for position in site.statements.get(site.item.defines[port], ()):
            for size in (site.walk.plan.items[position].type[1] or ())[axis : axis + 1]:
                if isinstance(size, str) and names_in(size) == [size] and self._is_inner(size):
                    return size
        return ""

    def _is_inner(self, size: str) -> bool:
        if size in self.input_names or size in dims.ANONYMOUS:
            return False
        return not self.input_names.issuperset(names_in(size))

    @lazy
    def input_names(self) -> frozenset[str]:
        main = self._plans[0]
        return frozenset(_names([main.items[position] for position in main.inputs]))

    @lazy
    def _stems(self) -> dict[tuple[int, int], str]:
        nodes = {
            (plan.index, position): item.name or next(filter(None, item.defines), item.op)
            for plan in self._plans
            for position, item in enumerate(plan.items)
            if item.role == "node" and (item.op in NAMING_OPS or item.prepared.key in self._functions)
        }
        return dict(zip(nodes, size_stems(list(nodes.values()))))

    @lazy
    def _shown_names(self) -> dict[str, str]:
        """Once the walks are over. A size goes by the file's name for it, if that says something."""
        equal: dict[str, list[str]] = {dims.DATA + own: [*size.aliases] for own, size in self._found.items()}
        meanings: dict[str, set[Any]] = {}
        for size, own in self._declared:
            meanings.setdefault(size, set()).add(own)
            if own in equal and names_in(size) == [size]:
                equal[own].append(size)
        shown: dict[str, str] = {}
        for own, names in equal.items():
            unambiguous = [name for name in names if meanings.get(name, {own}) == {own}]
            telling = (
                name for name in unambiguous if name.isidentifier() and not _MEANINGLESS.fullmatch(name)
            )
            chosen = next((name for name in telling if name not in shown.values()), None)
            shown[own] = chosen or own.removeprefix(dims.DATA)
            shown |= dict.fromkeys(unambiguous, shown[own])
        return shown

    def _shown_dim(self, dim: Any) -> Any:
        return self._spelt(dim, self._shown_names) if self._found else dims.shown_dim(dim)

    def _spelt(self, dim: Any, names: Mapping[str, str]) -> Any:
        if isinstance(dim, str):
            text = with_names(with_names(dim, self._formulas), names)
            dim = dim if text == dim else simplified(text)
        return dims.shown_dim(dim)


def _is_data(site: Site, name: str, fact: Fact) -> bool:
    """Whether a small tensor has elements that follow from no size. A constant may just be unreadable."""
    plan = site.walk.plan
    if not name or fact.size == 0:
        return False
    if name in plan.producers:
        producer = plan.items[plan.producers[name]]
        is_weight = producer.role == "initializer" and all(
            plan.items[at].name != name for at in plan.defaults
        )
        if is_weight or producer.op == "Constant":
            return False
    return fact.value is None or None in fact.value or any(map(dims.is_from_values, fact.value))


def _names(items: Sequence[Item]) -> Iterator[str]:
    shapes = {(item.type[2] or item.type)[1] for item in items if item.type}
    for size in {size for shape in shapes for size in shape or () if isinstance(size, str)}:
        yield from names_in(size)
