"""The rows of an op in the default style: its constant inputs and telling attributes."""

import itertools

from graphdot.analysis.size_names import SHAPE_CHARACTERS, size_names
from graphdot.drawing.styles.base import Style
from graphdot.ir.attributes import Attribute, Tensor, format_scalar, item_kind
from graphdot.ir.graph import Value
from graphdot.ir.members import Declared, Node
from graphdot.ir.types import ValueType, short_dtype
from graphdot.text.wording import cut
from graphdot.view.arrows import argument
from graphdot.view.folding import Origin, stored_twin
from graphdot.view.scene import Frame
from graphdot.view.summary import stored_type

# An input or an output has room to spell its sizes' names out.
_END_CHARACTERS = 44
_VALUE_CHARACTERS = 28
_MAX_ROWS = 6
# A constant of up to so many elements shows its values, and a larger one its shape.
_MAX_VALUES = 8
# A chain of calls or pass-through ops is followed this far to the constant behind it.
_MAX_HOPS = 32
# Exporters write a slice that has no bound with the largest integer.
_EXTREMES: dict[object, str] = {
    **dict.fromkeys((2**63 - 1, 2**31 - 1), "end"),
    **dict.fromkeys((-(2**63), 1 - 2**63, -(2**31)), "-end"),
}


class Rows:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._analysis = style.analysis
        self._model_view = style.scene.model_view

    def of(self, frame: Frame, node: Node) -> list[tuple[str, str]]:
        rows = []
        if node.constant and (values := small_values(node.constant)):
            rows.append(("value", values))
        for text, alike in itertools.groupby(self.constants(frame, node), key=lambda row: row[1]):
            rows.append((cut(", ".join(name for name, _ in alike), _VALUE_CHARACTERS), text))
        telling = node.info.telling_attributes(node.bound_attributes(frame.given))
        rows += [(cut(name, _VALUE_CHARACTERS), _attribute_text(value)) for name, value in sorted(telling)]
        if len(rows) > _MAX_ROWS:
            rows.sort(key=lambda row: row[0].endswith("bias"))
            rows[_MAX_ROWS - 1 :] = [(f"{len(rows) - _MAX_ROWS + 1:,} more", "…")]
        return rows

    def constants(self, frame: Frame, node: Node) -> list[tuple[str, str]]:
        """One for each input that no arrow brings."""
        rows, names = [], None
        for slot, ref in enumerate(node.refs):
            # A quantized layer's scales and zero points would crowd out its weights.
            is_left_out = ref.control or (slot in node.info.settings and node.info.category == "layer")
            value = None if is_left_out else frame.graph.resolve(ref)
            if value and node.float_op and stored_type(self._analysis, self._model_view, value).shape == ():
                continue
            if value and (text := self._folded_text(frame, value)):
                names = names or node.input_names(frame.graph)
                name = names[slot] if slot < len(names) else ""
                rows.append((cut(name, _VALUE_CHARACTERS) or f"input {slot}", text))
        return rows

    def shape_text(self, found: ValueType, *, with_dtype: bool = False) -> str:
        """The usual dtype goes without saying."""
        if found.element:
            held = self.shape_text(found.element, with_dtype=True)
            return f"{found.dtype} of {held}" if held else found.dtype or ""
        is_usual = found.dtype == "float32" and not with_dtype
        dtype = "" if is_usual else short_dtype(found.dtype or "")
        room = _END_CHARACTERS if with_dtype else SHAPE_CHARACTERS
        return f"{dtype} {size_names(self._analysis).shape_text(found.shape, room)}".strip()

    def _folded_text(self, start: Frame, value: Value) -> str:
        """Empty if the value has a box."""
        frame = start.around(value.graph)
        found = ValueType()
        for _ in range(_MAX_HOPS):
            position = value.graph.wiring.position[value.producer]
            if frame and position in frame.boxes and found == ValueType():
                return ""
            found = found.refined(stored_type(self._analysis, self._model_view, value))
            if not (frame and (passed := argument(frame, position))):
                break
            if self._model_view.origin(passed) == Origin.DATA:
                return ""
            frame, value = frame.parent and frame.parent.around(passed.graph), passed
        origin = self._model_view.origin(value)
        if origin == Origin.DATA:
            return ""
        weight, is_quantized = self._weight_behind(value)
        if origin == Origin.SHAPE:
            # A class token is repeated for the batch, and is a weight all the same.
            if weight is None or weight.size in (None, 1) or weight.dtype in ("int32", "int64", "bool"):
                return "from shapes"
            return self.shape_text(self._style.visible(weight))
        if weight and is_quantized:
            found = found._replace(dtype=weight.dtype)
        value = _behind(value)
        found = found.refined(stored_type(self._analysis, self._model_view, value))
        if (tensor := _literal(value)) and (values := small_values(tensor)):
            return values
        if found.shape == () and value.producer.info.is_variable:
            return cut(value.producer.name.rpartition("/")[2], _VALUE_CHARACTERS)
        if (tensor := value.producer.constant) and tensor.compression:
            found = found._replace(dtype=tensor.compression.way)
        shape = self.shape_text(self._style.visible(found))
        return f"‹{shape}›" if found.shape and len(found.shape) == 1 and shape else shape or "constant"

    def _weight_behind(self, value: Value) -> tuple[ValueType | None, bool]:
        """The type of the stored tensor that a folded value is made of, and whether that is dequantized."""
        folding = self._model_view.folding(value.graph)
        position = value.graph.wiring.position[value.producer]
        weight = folding.weight_behind(position)
        if weight is None:
            return None, False
        stored = Value(value.graph, value.graph.wiring.members[weight], 0)
        return stored_type(self._analysis, self._model_view, stored), folding.is_dequantized(position)


def small_values(tensor: Tensor) -> str:
    """Empty for a weight, whose shape says more."""
    size, is_float = tensor.type.size, "float" in (tensor.type.dtype or "")
    is_float = is_float or (tensor.type.dtype in ("int8", "uint8") and len(tensor.type.shape or ()) > 1)
    if size is None or size > (1 if is_float else _MAX_VALUES) or (values := tensor.values) is None:
        return ""
    text = _listed([_number_text(value) for value in values])
    return text if tensor.type.shape == () else f"[{text}]"


def _number_text(value: bool | int | float | complex | str) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return _EXTREMES.get(value) or cut(format_scalar(value), _VALUE_CHARACTERS)


def _listed(items: list[str]) -> str:
    """As many whole items as there is room for."""
    count = len(items)
    while count > 1 and len(", ".join(items[:count])) > _VALUE_CHARACTERS:
        count -= 1
    return ", ".join(items[:count] + ["…"] * (count < len(items)))


def _behind(value: Value) -> Value:
    for _ in range(_MAX_HOPS):
        node = value.producer
        if not (node.info.passes_through and node.refs):
            break
        value = value.graph.resolve(node.refs[0]) or value
    return value


def _literal(value: Value) -> Tensor | None:
    member = value.producer
    if isinstance(member, Declared):
        return stored_twin(value.graph, member).constant
    return member.constant


def _attribute_text(attribute: Attribute) -> str:
    if item_kind(attribute.kind) == "int":
        return _listed([_number_text(item) for item in attribute.items[: _VALUE_CHARACTERS + 1]])
    text = (
        attribute.value
        if attribute.kind == "string"
        else attribute.describe().removeprefix("[").removesuffix("]")
    )
    return cut(text, _VALUE_CHARACTERS)
