"""Signatures for a dialect that lists its ops in a table of text."""

from graphdot.ir.signature import UNBOUNDED, OpSignature, Parameter

# Each node lists its own.
_OUTPUTS = (Parameter("outputs", variadic=True),)


def parameters(listed: str) -> tuple[Parameter, ...]:
    """`x?` may be left out, and `x*` is any number."""
    return tuple(
        Parameter(name.rstrip("?*"), optional=name.endswith("?"), variadic=name.endswith("*"))
        for name in listed.split()
    )


def listed_signature(op: str, listed: str, meaning: str) -> OpSignature:
    inputs = parameters(listed)
    fewest = sum(not (each.optional or each.variadic) for each in inputs)
    most = UNBOUNDED if any(each.variadic for each in inputs) else len(inputs)
    return OpSignature(op, inputs, _OUTPUTS, {}, input_range=(fewest, most), documentation=meaning)
