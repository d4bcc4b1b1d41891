"""A model's free sizes as the variables of formulas, and the example values that stand in for them."""

import keyword
import re
import threading
from collections.abc import Iterable, Mapping

from graphdot.analysis.size_names import size_names
from graphdot.caching import lazy
from graphdot.ir.analysis import Analysis
from graphdot.ir.cost_rule import Sizes
from graphdot.ir.count import Count, count_of, value_at, variables
from graphdot.ir.members import Member
from graphdot.ir.size_text import names_in, parse, with_names
from graphdot.ir.types import Dim, Shape

# A formula may call `min` and `max`, so no variable may hide them.
_RESERVED = frozenset((*keyword.kwlist, "min", "max"))
_EXAMPLE_SIDE = 224
# The first that leaves no tensor empty is taken. A model of sound needs thousands of samples.
_EXAMPLE_LENGTHS = (128, 1024, 16_000)


class Dimensions:
    """A variable is a dimension's name, changed where Python could not take that. Threads share this."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._variables: dict[str | None, str] = {}
        self._sizes: dict[Shape | None, Sizes | None] = {None: None}
        self._short_names: dict[str, str] = {}
        self._lock = threading.Lock()

    def sizes(self, shape: Shape | None) -> Sizes | None:
        """None if any dimension is neither a number nor a formula."""
        if shape not in self._sizes:
            found = [self.size(dim) for dim in shape or ()]
            known = tuple(size for size in found if size is not None)
            self._sizes[shape] = known if len(known) == len(found) else None
        return self._sizes[shape]

    def name(self, variable: str) -> str | None:
        """What the model calls it; None for a batch that it gives no name."""
        return next((name for name, own in list(self._variables.items()) if own == variable), variable)

    def short_name(self, variable: str) -> str:
        """As in the shapes of a picture."""
        if variable not in self._short_names:
            name = self.name(variable)
            short = size_names(self._analysis).shortened((name,), room=0)[0] if name else None
            self._short_names[variable] = (
                short if isinstance(short, str) and short.isidentifier() else variable
            )
        return self._short_names[variable]

    def examples(self, counts: Iterable[Count | None]) -> dict[str, int]:
        """For each variable of these: 1 for a batch, and else what is usual for an image or a text."""
        used = self._ordered(counts)
        return self._examples(used, self._example_length) if used else {}

    def rough_examples(self, count: Count) -> dict[str, int]:
        """Enough to tell large terms from small ones. Unlike `examples`, it looks at the inputs only."""
        return self._examples(self._ordered([count]), _EXAMPLE_LENGTHS[0])

    def example_shape(self, shape: Shape) -> Shape:
        """An input's, with a size for each axis that has no name."""
        size = _EXAMPLE_SIDE if _is_image(shape) else _EXAMPLE_LENGTHS[0]
        return tuple(dim if dim is not None else size if axis else 1 for axis, dim in enumerate(shape))

    @lazy
    def inputs(self) -> dict[Member, Shape]:
        """The shapes of the model's inputs, as far as their ranks are known."""
        main = self._analysis.model.main
        members: list[Member] = [member for member in main.inputs if member.defines]
        members = members or [node for node in main.nodes if node.info.is_input]
        types = {member: self._analysis.output_types(main, member) for member in members}
        return {member: found[0].shape for member, found in types.items() if found and found[0].shape}

    @lazy
    def batches(self) -> list[str]:
        """The variables that count as 1."""
        return [name for name, size in self._roles.items() if size == 1]

    @lazy
    def unnamed_batch(self) -> str:
        """Its variable. Where some inputs name the batch and others do not, it is that name."""
        names = sorted(dim for dim in self._analysis.batch.dims if isinstance(dim, str))
        return self._variable(names[0] if names else None)

    def size(self, dim: Dim) -> Count | None:
        if isinstance(dim, int):
            return dim
        if dim is None:
            batch = self._analysis.batch
            if None not in batch.dims or batch.at_one:
                return None
            formula = parse(self.unnamed_batch)
        else:
            formula = parse(self._in_variables(dim))
        return None if formula is None else count_of(formula)

    def _in_variables(self, dim: str) -> str:
        if dim in self._declared:
            return self._variable(dim)
        # In `2*batch size`, only the inputs tell where the name ends.
        odd = sorted((name for name in self._declared if not _is_variable(name)), key=len, reverse=True)
        parts = re.split(rf"(?<!\w)({'|'.join(map(re.escape, odd))})(?!\w)", dim) if odd else [dim]
        text = "".join(self._variable(part) if n % 2 else part for n, part in enumerate(parts))
        if names_in(text) == [text]:
            return self._variable(dim)
        return with_names(text, {name: self._variable(name) for name in names_in(text) if name in _RESERVED})

    def _variable(self, name: str | None) -> str:
        with self._lock:
            if not self._variables:
                # The plain names are never the ones to give way.
                for declared in sorted(self._declared, key=lambda declared: not _is_variable(declared)):
                    self._assign(declared)
            return self._variables.get(name) or self._assign(name)

    def _assign(self, name: str | None) -> str:
        variable = "batch" if name is None else re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "n"
        variable = name if name and _is_variable(name) else "_" * variable[0].isdigit() + variable
        while variable in _RESERVED or variable in self._variables.values():
            variable += "_"
        self._variables[name] = variable
        return variable

    @lazy
    def _declared(self) -> list[str]:
        """The names in the shapes of the inputs and outputs."""
        main = self._analysis.model.main
        dims = [dim for end in (*main.inputs, *main.outputs) for dim in end.type.shape or ()]
        return list(dict.fromkeys(name for dim in dims if isinstance(dim, str) for name in _names(dim)))

    @lazy
    def _roles(self) -> dict[str, int | None]:
        """The example of each variable of the inputs; None for a length."""
        roles: dict[str, int | None] = {}
        for shape in self.inputs.values():
            for name in variables(self.size(shape[0])):
                roles.setdefault(name, 1)
            example = _EXAMPLE_SIDE if _is_image(shape) else None
            for name in (name for dim in shape[1:] if dim != shape[0] for name in variables(self.size(dim))):
                # A cache of both keys and values is `2×batch×…`, which does not make the batch a length.
                roles[name] = 1 if self.name(name) in self._analysis.batch.dims else example
        return roles

    @lazy
    def _example_length(self) -> int:
        rows = {id(row): row for row in self._analysis.inferred.values()}.values()
        sizes = {size for row in rows for found in row for size in self.sizes(found.shape) or ()}
        free = [size for size in sizes if not isinstance(size, int)]
        names = {name for size in free for name in variables(size)}
        for length in _EXAMPLE_LENGTHS:
            examples = self._examples(names, length)
            if all(value_at(size, examples) > 0 for size in free):
                return length
        return _EXAMPLE_LENGTHS[0]

    def _ordered(self, counts: Iterable[Count | None]) -> list[str]:
        """Their variables, in the order of the inputs' axes."""
        used = {name for count in counts for name in variables(count)}
        return (
            [name for name in self._roles if name in used] + sorted(used - self._roles.keys()) if used else []
        )

    def _examples(self, names: Iterable[str], length: int) -> dict[str, int]:
        return {name: self._roles.get(name) or length for name in names}


def sizes_text(sizes: Mapping[str, int]) -> str:
    """`batch=1, seq=128`"""
    return ", ".join(f"{name}={size}" for name, size in sizes.items())


def _names(dim: str) -> list[str]:
    """`N (images)` only looks like a formula, and `2*in` only fails to parse for its keyword."""
    names = names_in(dim)
    is_formula = parse(with_names(dim, dict.fromkeys(_RESERVED, "n"))) is not None
    return names if is_formula or "/" in dim else [dim]


def _is_variable(name: str) -> bool:
    return name.isascii() and name.isidentifier() and name not in _RESERVED


def _is_image(shape: Shape) -> bool:
    """Two free axes of three after the first. A cache of keys has one."""
    return len(shape) == 4 and sum(not isinstance(dim, int) for dim in shape[1:]) >= 2
