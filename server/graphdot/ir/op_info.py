"""What an op is. Each dialect has a table of these, and all other code asks them instead of an op's name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from graphdot.ir.attributes import Attribute, item_kind
from graphdot.ir.cost_rule import CostRule, ParameterRule

Category = Literal[
    "layer",
    "activation",
    "normalization",
    "pooling",
    "arithmetic",
    "shape",
    "quantization",
    "control",
    "data",
    "other",
]
CATEGORIES: tuple[Category, ...] = get_args(Category)

# What decides the size of an output's open dimension:
#   inputs    it is an input's open dimension
#   elements  the output has as many elements as the first input
#   resized   it is an input's, if a known dimension is the one that changed
#   values    the values of the inputs, which their shapes do not tell
#   batch     the op brings data in, so an open first dimension is the batch
Sizing = Literal["inputs", "elements", "resized", "values", "batch"]

_PLAIN_KINDS = ("int", "float", "bool", "string", "text")


class BodyPorts(NamedTuple):
    """For each input and output of a body, the owner's input or output that it stands for, or -1."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True, eq=False, slots=True)
class OpInfo:
    """The defaults describe an op of which nothing is known. Many ops may share one instance."""

    category: Category = "other"

    # Roles

    # It stands for an input or an output of its graph.
    is_input: bool = False
    is_output: bool = False
    is_literal: bool = False
    is_variable: bool = False
    # It makes, fills or reads a look-up table, whose contents are not in the graph.
    is_table: bool = False
    reads_variable: bool = False
    # Its first input is the variable that it changes.
    assigns: bool = False
    # It sets a variable up, or asks whether that was done.
    initializes: bool = False
    # It computes a gradient or applies one.
    is_training: bool = False
    applies_gradient: bool = False
    # It saves or restores a checkpoint, or writes a summary.
    is_bookkeeping: bool = False
    summarizes: bool = False
    # Its output is its first input's value.
    passes_through: bool = False
    # It reads only the shape of its input.
    reads_shape: bool = False
    # It reads only the dtype of its second input.
    reads_dtype: bool = False
    # It quantizes, and the runtime decides how far around it the ops compute with integers.
    spreads_integers: bool = False
    # It only waits for its control inputs.
    is_barrier: bool = False
    # It makes a tensor of a given shape.
    generates: bool = False
    # Without inputs, its attributes alone decide its value.
    needs_no_input: bool = False
    # It has no result, and only fails where an assumption about its input does not hold.
    asserts: bool = False
    # Models that are published without their weights make each with this op.
    stands_for_weight: bool = False
    # It picks elements of its first input.
    selects: bool = False
    # Each output element depends only on the input elements at the same place.
    is_elementwise: bool = False
    # With constant inputs it only prepares a constant. A layer on constant inputs is still a layer.
    is_foldable: bool = False

    # Other graphs

    # How it runs the graphs that its attributes hold or name: just one, one of several, or again and again.
    control: Literal["call", "branch", "loop"] | None = None
    # By attribute: how many of that graph's first outputs only say whether to go on.
    conditions: Mapping[str, int] = field(default_factory=dict)
    # By attribute, for a node that says itself how its bodies are wired to it.
    ports: Mapping[str, BodyPorts] = field(default_factory=dict)
    # Whether each input of a loop is a variable, whose next value is the body's output at the same place.
    carries_all_inputs: bool = False
    # Where a loop is spelt out in the graph itself, 1 for an op that enters it and -1 for one that leaves.
    loop_depth_change: int = 0

    # Costs

    cost: CostRule | None = None
    # The inputs that say how to resize, quantize or rotate. They are no parameters, even as floats.
    settings: tuple[int, ...] = ()
    # The outputs that are such settings. So is a constant that arithmetic combines with one.
    setting_outputs: tuple[int, ...] = ()
    # The inputs that hold quantized parameters, whatever their dtype, and perhaps several in each element.
    quantized: Mapping[int, ParameterRule] = field(default_factory=dict)
    sizing: Sizing = "inputs"

    # Pictures

    # The attributes that change what it computes, each with the values that are too ordinary to show.
    telling: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    # Whether any other attribute with a plain value is worth a line too.
    shows_plain_attributes: bool = True

    @property
    def is_stored(self) -> bool:
        return self.is_literal or self.is_variable

    def telling_attributes(self, attributes: Mapping[str, Attribute]) -> list[tuple[str, Attribute]]:
        """Those worth a line in a picture."""
        return [(name, attribute) for name, attribute in attributes.items() if self._tells(name, attribute)]

    def is_call(self, attribute: str) -> bool:
        """Whether it does nothing but run, once, the graph that `attribute` ("" for the op itself) names."""
        return not attribute or self.control == "call"

    def body_ports(self, attribute: str, owner_inputs: int, inputs: int, outputs: int) -> BodyPorts:
        """How a body with so many inputs and outputs is wired to its owner. An unknown op's is not."""
        if attribute in self.ports:
            return self.ports[attribute]
        is_call = self.is_call(attribute)
        if not (is_call or self.control):
            return BodyPorts((-1,) * inputs, (-1,) * outputs)
        # What the owner keeps for itself, such as a branch's condition, comes first.
        kept = 0 if is_call else max(owner_inputs - inputs, 0)
        conditions = self.conditions.get(attribute, 0)
        return BodyPorts(
            tuple(n + kept if n + kept < owner_inputs else -1 for n in range(inputs)),
            tuple(max(n - conditions, -1) for n in range(outputs)),
        )

    def _tells(self, name: str, attribute: Attribute) -> bool:
        if name in self.telling:
            return not all(value in self.telling[name] for value in attribute.items)
        is_plain = name[:1].islower() and item_kind(attribute.kind) in _PLAIN_KINDS
        return self.shows_plain_attributes and is_plain and any(attribute.items)


UNKNOWN_OP = OpInfo()
