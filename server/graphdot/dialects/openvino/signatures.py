"""The inputs of each op, and what it does, from ops.txt."""

import functools
from collections.abc import Collection, Mapping

from graphdot.dialects.op_lists import cells, listed_signature, table_lines
from graphdot.ir.signature import OpSignature


def op_names() -> Collection[str]:
    return _rows().keys()


@functools.lru_cache(maxsize=512)
def find_signature(op: str) -> OpSignature | None:
    return listed_signature(op, *_rows()[op]) if op in _rows() else None


@functools.cache
def _rows() -> Mapping[str, tuple[str, str]]:
    rows = map(cells, table_lines(__package__, "ops.txt"))
    return {op: (inputs, meaning) for op, inputs, meaning in rows}
