"""Puts members together as graphs, and graphs as a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphdot.dialects.coreml.compression import restore_weights
from graphdot.dialects.coreml.members import Feature, Operation
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody, GraphKind, Member, Segment
from graphdot.ir.signature import OpSignature, Parameter
from graphdot.limits import check_node_count
from graphdot.text.wording import numbered

# Outside the graphs, these are the facts that a summary shows.
_SHOWN = ("kind", "specification version", "opset", "description", "author", "version", "license", "classes")


class Names:
    """Layers and pipelines may write to one name twice. The later values are `x#2`, `x#3` and so on."""

    def __init__(self, outer: "Names | None" = None) -> None:
        self.current: dict[str, str] = dict(outer.current) if outer else {}
        self._repeats: Counter[str] = outer._repeats if outer else Counter()

    def read(self, name: str) -> str:
        return self.current.get(name, name)

    def write(self, name: str) -> str:
        self._repeats[name] += name in self.current
        self.current[name] = f"{name}#{self._repeats[name] + 1}" if name in self.current else name
        return self.current[name]


def graph_body(name: str, kind: GraphKind, members: Sequence[Member]) -> GraphBody:
    operations = [member for member in members if isinstance(member, Operation)]
    check_node_count(len(operations))
    names = [each.name or next(filter(None, each.defines), each.op) for each in operations]
    for operation, unique in zip(operations, numbered(names), strict=True):
        operation.name = unique
        if operation.op in ("loadConstant", "loadConstantND") and "data" in operation.options:
            data = operation.options["data"]
            operation.tensor = data.value if data.kind == "tensor" else None
    restore_weights(members)
    body = GraphBody(name, kind, [(Segment(members), 0)])
    if kind != "function":
        return body
    inputs, outputs = (
        tuple(Parameter(m.name, m.dtype) for m in members if isinstance(m, Feature) and m.kind == side)
        for side in ("input", "output")
    )
    signature = OpSignature(name, inputs, outputs, {})
    return replace(body, call_name=name, build_signature=lambda: signature)


def model_of(bodies: Sequence[GraphBody], header: Mapping[str, str]) -> Model:
    """The first is the main graph. The others are the further functions by which a caller may run it."""
    main, *functions = [replace(b, signature_keys=(b.name,)) for b in bodies] if len(bodies) > 1 else bodies
    shown = [key for key in header if key in _SHOWN or key.startswith(("shapes of ", "converted "))]
    metadata = {key[0].upper() + key[1:]: header[key] for key in shown if header[key]}
    root = replace(main, functions=functions)
    return Model("coreml", "coreml", [root], metadata=metadata, read_header=lambda: header)
