"""The inputs of each op, and what it does, from ops.txt."""

import functools
from collections.abc import Collection, Mapping
from typing import Literal

from graphdot.dialects.op_lists import cells, listed_signature, table_lines
from graphdot.ir.signature import OpSignature

# Each has op types of its own, and some names are in two: a program's `add` is not a network's.
Family = Literal["program", "layer", "model"]


def op_names(family: Family) -> Collection[str]:
    return _rows()[family].keys()


@functools.lru_cache(maxsize=1024)
def find_signature(family: Family, op: str) -> OpSignature | None:
    row = _rows()[family].get(op)
    return listed_signature(op, *row) if row else None


@functools.cache
def _rows() -> Mapping[str, Mapping[str, tuple[str, str]]]:
    families: dict[str, dict[str, tuple[str, str]]] = {}
    for line in table_lines(__package__, "ops.txt"):
        if line.startswith("["):
            rows = families[line.strip("[]")] = {}
        else:
            op, inputs, meaning = cells(line)
            rows[op] = inputs, meaning
    return families
