"""The inputs of each op, and what it does, from ops.txt."""

import functools
from collections.abc import Collection, Mapping
from importlib.resources import files

from graphdot.ir.signature import UNBOUNDED, OpSignature, Parameter

# Each layer lists its own.
_OUTPUTS = (Parameter("outputs", variadic=True),)


def op_names() -> Collection[str]:
    return _rows().keys()


@functools.lru_cache(maxsize=512)
def find_signature(op: str) -> OpSignature | None:
    if op not in _rows():
        return None
    listed, meaning = _rows()[op]
    inputs = tuple(
        Parameter(name.strip("?*"), optional=name.endswith("?"), variadic=name.endswith("*"))
        for name in listed.split()
    )
    fewest = sum(not (each.optional or each.variadic) for each in inputs)
    most = UNBOUNDED if any(each.variadic for each in inputs) else len(inputs)
    return OpSignature(op, inputs, _OUTPUTS, {}, input_range=(fewest, most), documentation=meaning)


@functools.cache
def _rows() -> Mapping[str, tuple[str, str]]:
    lines = files(__package__).joinpath("ops.txt").read_text("utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if not line.startswith("#")]
    return {op: (inputs, meaning) for op, inputs, meaning in rows}
