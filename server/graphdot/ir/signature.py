"""What an op takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from graphdot.ir.attributes import Attribute
from graphdot.ir.types import UNKNOWN, ValueType

# The most inputs of an op that takes any number.
UNBOUNDED = 2**31 - 1


@dataclass(frozen=True)
class Parameter:
    """A formal input or output."""

    name: str
    # A fixed dtype, or else the attribute or type constraint that decides it.
    dtype: str | None = None
    type_variable: str = ""
    # The attribute that says how many tensors this stands for: a number, or a list of their types.
    count_attribute: str = ""
    optional: bool = False
    variadic: bool = False
    # What a function's definition says of this argument beyond its dtype.
    stated: ValueType = UNKNOWN


@dataclass(frozen=True)
class AttributeSpec:
    name: str
    kind: str
    required: bool
    default: Attribute | None = None
    # The permitted strings or dtypes; empty if any will do.
    allowed: tuple[str, ...] = ()
    minimum: int | None = None


@dataclass(frozen=True, eq=False)
class OpSignature:
    name: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: Mapping[str, AttributeSpec]
    # The dtypes that each type constraint admits.
    constraints: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    domain: str = ""
    since_version: int | None = None
    # The fewest and the most inputs, where attributes do not decide their number.
    input_range: tuple[int, int] | None = None
    # Whether an attribute that is not listed is a fault, rather than ignored.
    closed: bool = False
    # What a function says of itself. `Dialect.op_text` has the text for built-in ops.
    documentation: str = ""

    @property
    def required_attributes(self) -> list[AttributeSpec]:
        return [spec for spec in self.attributes.values() if spec.required]

    def input_names(self, count: int) -> tuple[str, ...]:
        """The formal names of so many inputs, where only the last can be variadic. Any extra one has none."""
        names = [parameter.name for parameter in self.inputs if not parameter.variadic][:count]
        rest = range(count - len(names))
        if self.inputs and self.inputs[-1].variadic:
            return (*names, *(f"{self.inputs[-1].name}[{n}]" for n in rest))
        return (*names, *("" for _ in rest))


@dataclass(frozen=True)
class OpText:
    """Markdown, written by the framework's authors."""

    description: str = ""
    # By the name of an input, an output or an attribute.
    parts: Mapping[str, str] = field(default_factory=dict)
