"""Short names for the sizes that would not fit a box. Each means one thing throughout a model."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphdot.caching import kept_on, lazy
from graphdot.ir.analysis import Analysis
from graphdot.ir.members import Declared
from graphdot.ir.size_text import names_in, readable, with_names
from graphdot.ir.types import Dim, Shape, ValueType, format_shape

SHAPE_CHARACTERS = 26
# A formula that is longer than this, even with its names shortened, never appears in a box.
_FORMULA_CHARACTERS = 24
# In a shape that is still too long with its names shortened, this is all that one size may take.
_CROWDED_CHARACTERS = 12
_SHORT_NAME_CHARACTERS = 10

_WORD = re.compile(r"[A-Za-z]+?(?=Len|Size)|[A-Za-z]+|\d+")
_FILLERS = frozenset({"count", "dim", "len", "length", "num", "number", "of", "size"})
_CUSTOMARY = {
    "channels": "ch",
    "decoder": "dec",
    "encoder": "enc",
    "height": "h",
    "sequence": "seq",
    "width": "w",
}


class ShortName(NamedTuple):
    name: str
    # The dimension or the formula that it stands for, as a person would write it.
    meaning: str


def size_names(analysis: Analysis) -> "SizeNames":
    """Give it the whole model's analysis, not that of one call, so that names agree between graphs."""
    return kept_on(analysis, SizeNames)


class SizeNames:
    """It looks at the whole model only for a long formula, or a long name that no input or output has."""

    def __init__(self, analysis: Analysis) -> None:
        self._model = analysis.model
        self._inferred = analysis.inferred
        self._calls = analysis.calls
        self._texts: dict[tuple[Shape | None, int], str] = {}

    def shape_text(self, shape: Shape | None, room: int = SHAPE_CHARACTERS) -> str:
        """Nothing is cut, so a shape of many dimensions may take more than `room` characters."""
        if (shape, room) not in self._texts:
            self._texts[shape, room] = format_shape(shape and self.shortened(shape, room))
        return self._texts[shape, room]

    def shortened(self, shape: Shape, room: int = SHAPE_CHARACTERS) -> Shape:
        """`shape` in the names that `shape_text` writes."""
        if not any(isinstance(dim, str) for dim in shape):
            return shape
        if len(format_shape(shape)) <= room and not any(_is_over(_FORMULA_CHARACTERS, dim) for dim in shape):
            return shape
        brief = tuple(self._brief(dim, _FORMULA_CHARACTERS) for dim in shape)
        if len(format_shape(brief)) <= room:
            return brief
        return tuple(self._brief(dim, _CROWDED_CHARACTERS) for dim in shape)

    def explanations(self, shapes: Iterable[Shape | None]) -> list[ShortName]:
        """The short names that `shape_text` uses for these shapes."""
        found: dict[str, str] = {}
        for shape in filter(None, shapes):
            for dim, brief in zip(shape, self.shortened(shape), strict=True):
                if not isinstance(dim, str) or not isinstance(brief, str) or dim == brief:
                    continue
                if brief == self._abbreviated(dim):
                    found |= {self._abbreviation(name): name for name in names_in(dim)}
                else:
                    found[brief] = readable(dim)
        return [ShortName(name, meaning) for name, meaning in found.items() if name != meaning]

    def _brief(self, dim: Dim, most: int) -> Dim:
        if not isinstance(dim, str):
            return dim
        text = self._abbreviated(dim)
        return self._of_formulas.get(readable(dim), text) if _is_over(most, text) else text

    def _abbreviated(self, dim: str) -> str:
        return with_names(dim, {name: self._abbreviation(name) for name in names_in(dim)})

    def _abbreviation(self, name: str) -> str:
        if name in self._of_ends:
            return self._of_ends[name]
        return self._of_all_names.get(name, name) if len(name) > _SHORT_NAME_CHARACTERS else name

    @lazy
    def _of_ends(self) -> dict[str, str]:
        """For the names that the model's inputs and outputs have."""
        main = self._model.main
        ends = (end.type for end in (*main.inputs, *main.outputs) if isinstance(end, Declared))
        return _abbreviations(_names(_sizes(ends)), {})

    @lazy
    def _of_all_names(self) -> dict[str, str]:
        return _abbreviations(_names(self._all_sizes), self._of_ends)

    @lazy
    def _of_formulas(self) -> dict[str, str]:
        """By their readable text. Each is called after its first dimension: `h1`, `h2`."""
        taken = {*self._of_all_names, *self._of_all_names.values()}
        short: dict[str, str] = {}
        for size in self._all_sizes:
            if readable(size) not in short and _is_over(_CROWDED_CHARACTERS, self._abbreviated(size)):
                initial = next(filter(str.isalpha, "".join(names_in(size))), "n")
                short[readable(size)] = _first_free(_numbered(initial), taken)
        return short

    @lazy
    def _all_sizes(self) -> list[str]:
        """In the file's order."""
        rows = [*self._inferred.values()]
        runs = [run for started in self._calls.values() for run in started]
        seen = set(runs)
        for run in runs:
            rows += run.inferred.values()
            inner = [other for started in run.calls.values() for other in started if other not in seen]
            seen.update(inner)
            runs += inner
        stated = (member.type for graph in self._model.graphs for member in graph.declared)
        return _sizes(itertools.chain(*{id(row): row for row in rows}.values(), stated))


def _is_over(most: int, dim: Dim) -> bool:
    return isinstance(dim, str) and len(readable(dim)) > most


def _sizes(types: Iterable[ValueType]) -> list[str]:
    shapes = dict.fromkeys((of_type.element or of_type).shape or () for of_type in types)
    return list(dict.fromkeys(dim for shape in shapes for dim in shape if isinstance(dim, str)))


def _names(sizes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for size in sizes for name in names_in(size)))


def _abbreviations(names: list[str], settled: dict[str, str]) -> dict[str, str]:
    short = dict(settled)
    taken = {*names, *settled, *settled.values()}
    # The plainest name has the first choice: `sequence_length` before `past_sequence_length`.
    for name in sorted(names, key=len):
        if name not in short:
            short[name] = _first_free(_candidates(name), taken, own=name)
    return short


def _candidates(name: str) -> Iterator[str]:
    words = [word for word in _WORD.findall(name) if word.lower() not in _FILLERS]
    words = [_CUSTOMARY.get(word.lower(), word) for word in words]
    lettered = [word for word in words if not word.isdigit()] or ["n"]
    has_customary_form = len(words) == 1 and words == lettered
    if len(name) <= _SHORT_NAME_CHARACTERS:
        yield from (words[0], name) if has_customary_form else (name,)
    if len(words) == 2 and words[1] == "seq" and words[0] in ("past", "total"):
        yield words[0]
    for parts in (words, words[-2:], lettered[-1:]):
        if len(text := "_".join(parts)) <= _SHORT_NAME_CHARACTERS and text.isidentifier():
            yield text
    yield from _numbered(lettered[-1][: _SHORT_NAME_CHARACTERS - 3])


def _numbered(stem: str) -> Iterator[str]:
    return (f"{stem}{count}" for count in itertools.count(1))


def _first_free(candidates: Iterator[str], taken: set[str], own: str = "") -> str:
    name = next(name for name in candidates if name == own or name not in taken)
    taken.add(name)
    return name
