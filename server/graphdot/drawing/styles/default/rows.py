"""The rows of an op in the default style: its constant inputs and telling attributes."""

import itertools

from graphdot.drawing.styles.base import Style
from graphdot.ir.attributes import Attribute, Tensor, format_scalar
from graphdot.ir.graph import Value
from graphdot.ir.members import Declared, Node
from graphdot.ir.types import ValueType, format_shape, short_dtype
from graphdot.text.wording import cut
from graphdot.view.arrows import argument
from graphdot.view.folding import Origin, stored_twin
from graphdot.view.scene import Frame
from graphdot.view.summary import stored_type

SHAPE_CHARACTERS = 44
_DIM_CHARACTERS = 12
_VALUE_CHARACTERS = 28
_MAX_ROWS = 6
# A constant of up to so many elements shows its values, and a larger one its shape.
_MAX_VALUES = 8
# A chain of calls or pass-through ops is followed this far to the constant behind it.
_MAX_HOPS = 32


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
            rows[_MAX_ROWS - 1 :] = [(f"{len(rows) - _MAX_ROWS + 1:,} more", "…")]
        return rows

    def constants(self, frame: Frame, node: Node) -> list[tuple[str, str]]:
        """One for each input that no arrow brings."""
        rows, names = [], None
        for slot, ref in enumerate(node.refs):
            value = None if ref.control else frame.graph.resolve(ref)
            if value and (text := self._folded_text(frame, value)):
                names = names or node.input_names(frame.graph)
                name = names[slot] if slot < len(names) else ""
                rows.append((cut(name, _VALUE_CHARACTERS) or f"input {slot}", cut(text, _VALUE_CHARACTERS)))
        return rows

    def shape_text(self, found: ValueType) -> str:
        """The usual dtype goes without saying."""
        if found.element:
            return found.describe(short=True)
        dtype = "" if found.dtype in (None, "float32") else short_dtype(found.dtype or "")
        text = format_shape(found.shape)
        if found.shape and len(text) > SHAPE_CHARACTERS - len(dtype) - 1:
            # The names give way, so that every size stays.
            text = "×".join(cut(format_shape((dim,)), _DIM_CHARACTERS) for dim in found.shape)
        return f"{dtype} {text}".strip()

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
        if origin != Origin.CONSTANT:
            return "from shapes" if origin == Origin.SHAPE else ""
        value = _behind(value)
        found = found.refined(stored_type(self._analysis, self._model_view, value))
        if (tensor := _literal(value)) and (values := small_values(tensor)):
            return values
        if found.shape == () and value.producer.info.is_variable:
            return value.producer.name.rpartition("/")[2]
        shape = self.shape_text(self._style.visible(found))
        return f"‹{shape}›" if found.shape and len(found.shape) == 1 and shape else shape or "constant"


def small_values(tensor: Tensor) -> str:
    """Empty for a weight, whose shape says more."""
    size, is_float = tensor.type.size, "float" in (tensor.type.dtype or "")
    if size is None or size > (1 if is_float else _MAX_VALUES) or (values := tensor.values) is None:
        return ""
    text = ", ".join(f"{value:.4g}" if isinstance(value, float) else format_scalar(value) for value in values)
    return cut(text if tensor.type.shape == () else f"[{text}]", _VALUE_CHARACTERS)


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
    text = (
        attribute.value
        if attribute.kind == "string"
        else attribute.describe().removeprefix("[").removesuffix("]")
    )
    return cut(text, _VALUE_CHARACTERS)
