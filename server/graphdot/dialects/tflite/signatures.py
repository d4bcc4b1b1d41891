"""What each builtin op takes, gives and does. The schema says none of this, so ops.txt does."""

import functools
from importlib.resources import files

from graphdot.dialects.tflite.option_specs import option_specs
from graphdot.dialects.tflite.schema import ENUMS
from graphdot.ir.signature import UNBOUNDED, OpSignature, Parameter

_STABLEHLO = "STABLEHLO_"


def find_signature(op: str) -> OpSignature | None:
    return signatures().get(op)


@functools.cache
def signatures() -> dict[str, OpSignature]:
    """An op of StableHLO's means what its specification says, and may have any number of inputs."""
    table = {}
    for op in ENUMS["BuiltinOperator"].values():
        if op.startswith(_STABLEHLO):
            meaning = f"StableHLO's `{op.removeprefix(_STABLEHLO).lower()}` op."
            table[op] = _signature(op, "inputs*", "outputs*", meaning)
    for line in files(__package__).joinpath("ops.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            op, inputs, outputs, meaning = (part.strip() for part in line.split("|"))
            table[op] = _signature(op, inputs, outputs, meaning)
    return table


def _signature(op: str, inputs: str, outputs: str, meaning: str) -> OpSignature:
    taken = tuple(map(_parameter, inputs.split()))
    given = tuple(map(_parameter, outputs.split()))
    needed = [slot + 1 for slot, p in enumerate(taken) if not (p.optional or p.variadic)]
    most = UNBOUNDED if any(parameter.variadic for parameter in taken) else len(taken)
    return OpSignature(
        op, taken, given, option_specs(op), input_range=(max(needed, default=0), most), documentation=meaning
    )


def _parameter(text: str) -> Parameter:
    return Parameter(text.rstrip("?*"), optional=text.endswith("?"), variadic=text.endswith("*"))
