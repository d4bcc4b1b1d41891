"""What each builtin op takes, gives and does. The schema says none of this, so ops.txt does."""

import functools
from collections.abc import Collection

from graphdot.dialects.op_lists import cells, parameters, table_lines
from graphdot.dialects.tflite.option_specs import option_specs
from graphdot.dialects.tflite.schema import ENUMS
from graphdot.ir.signature import UNBOUNDED, OpSignature

_STABLEHLO = "STABLEHLO_"


def op_names() -> Collection[str]:
    return _rows().keys()


def find_signature(op: str) -> OpSignature | None:
    return _signature(op) if op in _rows() else None


@functools.cache
def _rows() -> dict[str, list[str]]:
    """Each op's inputs, outputs and meaning.

    An op of StableHLO's means what its specification says, and may have any number of inputs.
    """
    rows = {}
    for op in ENUMS["BuiltinOperator"].values():
        if op.startswith(_STABLEHLO):
            rows[op] = ["inputs*", "outputs*", f"StableHLO's `{op.removeprefix(_STABLEHLO).lower()}` op."]
    for op, *parts in map(cells, table_lines(__package__, "ops.txt")):
        rows[op] = parts
    return rows


@functools.cache
def _signature(op: str) -> OpSignature:
    inputs, outputs, meaning = _rows()[op]
    taken, given = parameters(inputs), parameters(outputs)
    needed = [slot + 1 for slot, p in enumerate(taken) if not (p.optional or p.variadic)]
    most = UNBOUNDED if any(parameter.variadic for parameter in taken) else len(taken)
    return OpSignature(
        op, taken, given, option_specs(op), input_range=(max(needed, default=0), most), documentation=meaning
    )
