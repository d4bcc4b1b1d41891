"""The inputs of each op, and what it does, from ops.txt."""

import functools
from collections.abc import Collection, Mapping
from importlib.resources import files
from typing import Literal

from graphdot.dialects.op_lists import listed_signature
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
    for line in files(__package__).joinpath("ops.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            rows = families[line.strip("[]")] = {}
        elif line and not line.startswith("#"):
            op, inputs, meaning = (cell.strip() for cell in line.split("|"))
            rows[op] = inputs, meaning
    return families
