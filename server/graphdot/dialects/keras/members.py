"""Layers, weights, inputs and outputs as members of the IR, whether read from a file or from its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graphdot.caching import lazy
from graphdot.dialects.keras import catalogue
from graphdot.dialects.keras.catalogue import Family
from graphdot.dialects.keras.info import function_info, layer_info
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody, GraphContext, Mark, Ref, Segment
from graphdot.ir.op_info import OpInfo
from graphdot.ir.signature import OpSignature
from graphdot.ir.stated import StatedNode, StatedValue
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.text.span import Span


@dataclass(eq=False, repr=False)
class Layer(StatedNode):
    """One call of a layer or an operation. Its last inputs are its weights."""

    name: str
    op: str
    family: Family
    inputs: tuple[str, ...] = ()
    # The argument or the weight that each input is.
    roles: tuple[str, ...] = ()
    weight_count: int = 0
    options: Mapping[str, Attribute] = field(default_factory=dict)
    defines: tuple[str, ...] = ()
    output_types: tuple[ValueType, ...] = ()
    modules: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    # In a text.
    span: Span | None = None
    own_marks: Sequence[Mark] = ()

    def __post_init__(self) -> None:
        # A class of a newer Keras is no fault.
        self.catalogued = self.family == "custom" or catalogue.signature(self.family, self.op) is not None

    @lazy
    def _function(self) -> str:
        return catalogue.wrapped_function(self.op, self.options)

    @lazy
    def computation(self) -> tuple[Family, str]:
        """What rules go by. For a wrapped TensorFlow function, it is the operation that does the same."""
        return catalogue.computation(self.family, self.op, self._function)

    @property
    def info(self) -> OpInfo:
        if self._function:
            return function_info(self.computation[1], self._function)
        return layer_info(*self.computation, self.roles)

    @property
    def given_name(self) -> str:
        """Keras 2 names a wrapped function after it: `tf.math.reduce_mean_1`, `tf_op_layer_Mul`."""
        return "" if self.short_op and self.name.startswith(("tf.", "tf_op_layer_")) else super().given_name

    @property
    def short_op(self) -> str:
        return self._function.rpartition(".")[2].strip("_")

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.options

    @property
    def scope(self) -> tuple[str, ...]:
        return self.modules

    @property
    def scope_classes(self) -> tuple[str, ...]:
        return self.classes

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        """Without shapes, since a pin can make them void. Inference uses those that still hold."""
        return tuple(ValueType(stated.dtype) for stated in self.output_types)

    def signature(self, graph: GraphContext) -> OpSignature | None:
        return catalogue.signature(self.family, self.op)

    def is_checkable(self, graph: GraphContext) -> bool:
        """Any argument may be a tensor, a list of them or a literal."""
        return False

    def why_unknown(self, graph: GraphContext) -> str:
        return "it is a custom layer, so Keras needs its class to load the model"

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        return self.roles


class Input(StatedValue):
    """Its `key` is that in a dict of inputs."""

    def __init__(
        self, name: str, of_type: ValueType, key: str, span: Span | None = None, marks: Sequence[Mark] = ()
    ) -> None:
        super().__init__("input", name, of_type, defines=name, extent=span, marks=marks)
        self.aliases = (key,) if key and key != name else ()


class Weight(StatedValue):
    # Keras counts a variable whether it is trained or not.
    is_parameter = True

    def __init__(
        self, name: str, tensor: Tensor, span: Span | None = None, marks: Sequence[Mark] = ()
    ) -> None:
        super().__init__(
            "initializer", name, tensor.type, defines=name, extent=span, marks=marks, constant=tensor
        )

    @property
    def what(self) -> str:
        return "weight"


class Output(StatedValue):
    """Its `key` is that in a dict of outputs."""

    def __init__(self, value: str, key: str, span: Span | None = None, marks: Sequence[Mark] = ()) -> None:
        super().__init__("output", value, UNKNOWN, reads=(value, Ref(value)), extent=span, marks=marks)
        self.aliases = (key,) if key and key != value else ()

    @property
    def label(self) -> str:
        return self.aliases[0] if self.aliases else self.name


GraphMember = Layer | Input | Weight | Output

# Keras 2 declares these with a free size, and counts such a variable as empty.
_UNCOUNTED = ("summary", "idf_weights")


def model_of(name: str, members: Sequence[GraphMember], version: str) -> Model:
    uncounted = {
        name
        for layer in members
        if isinstance(layer, Layer) and layer.family == "layer"
        for role, name in zip(layer.roles, layer.inputs, strict=True)
        if role in _UNCOUNTED
    }
    for member in members:
        if isinstance(member, Weight) and member.name in uncounted:
            member.is_parameter = False
    return Model(
        "keras",
        "keras",
        [GraphBody(name, "main", [(Segment(members), 0)])],
        metadata={"Keras version": version} if version else {},
        read_header=lambda: {"keras_version": version},
    )
