"""The modules that a node was made in."""

import functools
import re
from itertools import pairwise
from typing import NamedTuple

# A slice of a ModuleList has commas of its own.
_COMMA = re.compile(r",(?![^()]*\))")
_SLICE = re.compile(r"\.slice\([^()]*\)(\._modules)?")
# What torch records for a node that one of its own passes made.
_NO_MODULE = "_empty_nn_module_stack"


class Modules(NamedTuple):
    """Outermost first."""

    scope: tuple[str, ...]
    classes: tuple[str, ...]


@functools.lru_cache(maxsize=1024)
def modules_of(stack: str) -> Modules | None:
    """From `key,path,class;...`, in which each path is a full one. None if it names not even the root."""
    entries = [_COMMA.split(entry) for entry in stack.split(";") if not entry.startswith(_NO_MODULE)]
    named = [(_SLICE.sub("", entry[1]), entry[2]) for entry in entries if len(entry) == 3]
    if not named:
        return None
    kept = {path: of_class.rpartition(".")[2] for path, of_class in named if path}
    scope = tuple(path.removeprefix(f"{outer}.") for outer, path in pairwise(["", *kept]))
    return Modules(scope, tuple(kept.values()))
