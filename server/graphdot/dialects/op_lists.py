"""Signatures for a dialect that lists its ops in a table of text."""

from importlib.resources import files

from graphdot.ir.members import GraphContext, Node
from graphdot.ir.signature import UNBOUNDED, OpSignature, Parameter

# Each node lists its own.
_OUTPUTS = (Parameter("outputs", variadic=True),)


class PositionalNode(Node):
    """Its inputs are those of its signature, in order."""

    def input_range(self, graph: GraphContext) -> tuple[int, int] | None:
        signature = self.signature(graph)
        return signature.input_range if signature else None

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        signature = self.signature(graph)
        return signature.input_names(len(self.inputs)) if signature else super().input_names(graph)


def table_lines(package: str, name: str) -> list[str]:
    """Of a shipped table, without its comments and empty lines."""
    lines = files(package).joinpath(name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")]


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
