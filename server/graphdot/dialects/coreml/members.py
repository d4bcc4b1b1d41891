"""Ops and declared values as members of the IR, whether they were read from the binary or from its text."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphdot.dialects.coreml.info import op_info
from graphdot.dialects.coreml.signatures import Family, find_signature, op_names
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.members import GraphBody, GraphContext, Mark, Ref
from graphdot.ir.op_info import OpInfo
from graphdot.ir.signature import UNBOUNDED, OpSignature
from graphdot.ir.stated import StatedNode, StatedValue
from graphdot.ir.types import Shape, ValueType
from graphdot.text.span import Span

# What converters call an op that its author gave no name: `op_12`, `input.5` or `47`.
_MADE_UP = re.compile(r"(op|var|x|input|hidden_states)?[\d_.]*")
# Their passes add this to a name.
_CAST = re.compile(r"_(to|cast)_(fp|u?int)\d+.*")
# From PyTorch, only a weight keeps the name of its module: `blocks_0_qkv_weight_to_fp16`.
_WEIGHT = re.compile(r"(?:p_)?(\w+)_weight(_[a-z]\w*)?")


@dataclass(eq=False, repr=False)
class Operation(StatedNode):
    """An op of an ML program, a layer of a neural network, or a model in a pipeline."""

    family: Family
    op: str
    name: str
    inputs: tuple[str, ...] = ()
    # For each input, the parameter that it is bound to. A layer names only its weights.
    formals: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    output_types: tuple[ValueType, ...] = ()
    options: Mapping[str, Attribute] = field(default_factory=dict)
    inner: Sequence[tuple[str, GraphBody]] = ()
    # Whether it is a layer that takes every tensor as sequence × batch × channels × height × width.
    is_rank5: bool = False
    # The weight that it loads or restores.
    tensor: Tensor | None = None
    # In a text.
    span: Span | None = None
    own_marks: Sequence[Mark] = ()

    @property
    def info(self) -> OpInfo:
        return op_info(self.family, self.op)

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.options

    @property
    def constant(self) -> Tensor | None:
        return self.tensor

    @property
    def bodies(self) -> Sequence[tuple[str, GraphBody]]:
        return self.inner

    @property
    def uses(self) -> Sequence[str]:
        return [*self.inputs, *(symbol for _, body in self.inner for symbol in body.captured)]

    @property
    def short_op(self) -> str:
        function = self.options.get("function")
        return str(function.value) if function and self.op == "activation" else ""

    @property
    def given_name(self) -> str:
        weight = _WEIGHT.fullmatch(self.inputs[1]) if self.formals[1:2] in (("weight",), ("gamma",)) else None
        name = weight[1] if weight else _CAST.sub("", super().given_name)
        return "" if _MADE_UP.fullmatch(name.removeprefix(self.op)) else name

    def signature(self, graph: GraphContext) -> OpSignature | None:
        return find_signature(self.family, self.op)

    def similar_ops(self, graph: GraphContext) -> Collection[str]:
        return op_names(self.family)

    def input_range(self, graph: GraphContext) -> tuple[int, int] | None:
        """A layer's weights, and the settings of an op that are computed, come on top."""
        signature = self.signature(graph)
        if not (signature and signature.input_range):
            return None
        fewest, most = signature.input_range
        listed = {"", *(parameter.name for parameter in signature.inputs)}
        further = sum(formal not in listed for formal in self.formals)
        return fewest + further, most if most == UNBOUNDED else most + further

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        signature = self.signature(graph)
        listed = signature.input_names(len(self.inputs)) if signature else self.formals
        return tuple(own or name for own, name in zip(self.formals, listed, strict=True))


class ShapeRange(NamedTuple):
    """The least and the greatest size along each axis. A greatest size of -1 is no bound."""

    least: tuple[int, ...]
    most: tuple[int, ...]

    def admits(self, shape: Shape) -> bool:
        return len(shape) == len(self.least) and all(
            not isinstance(size, int) or (low <= size and (size <= high or high < 0))
            for size, (low, high) in zip(shape, zip(self.least, self.most, strict=False), strict=False)
        )

    def describe(self) -> str:
        return "×".join(
            str(low) if low == high else f"({low}..{high if high >= 0 else ''})"
            for low, high in zip(self.least, self.most, strict=False)
        )


class Feature(StatedValue):
    """A graph's input or output, or a constant."""

    def __init__(
        self,
        kind: Literal["input", "output", "constant"],
        name: str,
        of_type: ValueType,
        *,
        reads: str | None = None,
        converts: bool = False,
        constant: Tensor | None = None,
        allowed: Sequence[ShapeRange] = (),
        span: Span | None = None,
        name_span: Span | None = None,
    ) -> None:
        """An output `reads` the value of its own name, unless another is given."""
        marks = [Mark("input" if kind == "output" else "name", name_span)] if name_span else []
        if kind == "output":
            source = name if reads is None else reads
            super().__init__("output", name, of_type, reads=(source, Ref(source)), extent=span, marks=marks)
        else:
            role: Literal["input", "initializer"] = "input" if kind == "input" else "initializer"
            super().__init__(role, name, of_type, defines=name, extent=span, marks=marks, constant=constant)
        self.kind = kind
        self.converts = converts
        # The shapes of a flexible input.
        self.allowed = allowed

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        return (self.type,) * len(self.defines)
