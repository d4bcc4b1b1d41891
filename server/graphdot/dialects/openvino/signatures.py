"""The inputs of each op, and what it does, from ops.txt."""

import functools
from collections.abc import Collection, Mapping
from importlib.resources import files

from graphdot.dialects.op_lists import listed_signature
from graphdot.ir.signature import OpSignature


def op_names() -> Collection[str]:
    return _rows().keys()


@functools.lru_cache(maxsize=512)
def find_signature(op: str) -> OpSignature | None:
    return listed_signature(op, *_rows()[op]) if op in _rows() else None


@functools.cache
def _rows() -> Mapping[str, tuple[str, str]]:
    lines = files(__package__).joinpath("ops.txt").read_text("utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if not line.startswith("#")]
    return {op: (inputs, meaning) for op, inputs, meaning in rows}
