"""Names for the sizes that depend on data. This also runs in workers, under the rules in workers/child.py."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

# The outputs and axes at which one size appears.
Places = tuple[tuple[int, int], ...]
# The sizes that an op's data decides, by what each adds to the node's name.
Counts = Mapping[str, Places]

_KEPT_SCOPES = 2
# Arithmetic on shapes has tensors of at most so many elements, and takes at most so many steps.
LONGEST_SHAPE = 16
_MOST_STEPS = 256


def size_stems(labels: Sequence[str]) -> list[str]:
    """A distinct identifier for each node: `/encoder/Range` gives `encoder_Range`.

    Given all the nodes that could ever need one, a node's name does not depend on what is pinned.
    A size's name is one of these and an ending such as `_count`.
    """
    brief = [_identifier("/".join(label.split("/")[-_KEPT_SCOPES - 1 :])) for label in labels]
    uses = Counter(brief)
    used: set[str] = set()
    repeats: Counter[str] = Counter()
    stems = []
    for index, stem in enumerate(brief):
        wanted = stem if uses[stem] == 1 else _identifier(labels[index])
        name = wanted
        while name in used:
            repeats[wanted] += 1
            name = f"{wanted}_{repeats[wanted] + 1}"
        used.add(name)
        stems.append(name)
    return stems


def is_from_data(tensors: Iterable[str], sources: Callable[[str], Iterable[str] | None]) -> bool:
    """Whether any is computed from data, and not only from constants and shapes.

    `sources` gives the tensors whose values one is made from, and None for one that is itself data.
    """
    pending = list(tensors)
    seen = set(pending)
    while pending and len(seen) < _MOST_STEPS:
        given = sources(pending.pop())
        if given is None:
            return True
        fresh = set(given) - seen
        seen |= fresh
        pending += sorted(fresh)
    return False


def open_places(places: Places, shapes: Sequence[tuple[Any, ...] | None]) -> Places:
    """Those that exist in these shapes of the outputs, and have no size."""
    known = {port: shape for port, shape in enumerate(shapes) if shape}
    return tuple((port, axis) for port, axis in places if known.get(port, ())[axis : axis + 1] == (None,))


def with_count(shape: tuple[Any, ...] | None, port: int, places: Places, size: Any) -> tuple[Any, ...] | None:
    return shape and tuple(size if (port, axis) in places else dim for axis, dim in enumerate(shape))


def _identifier(label: str) -> str:
    # PyTorch's exporter puts `node_` before every name.
    text = "_".join(re.findall("[A-Za-z0-9]+", label.removeprefix("node_")))
    return text if text[:1].isalpha() else f"size_{text}".rstrip("_")
