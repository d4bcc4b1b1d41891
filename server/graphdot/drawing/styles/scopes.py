"""Name scopes as nested clusters, with ops coloured by type."""

import hashlib

from graphdot.drawing.styles.base import Attributes, Style
from graphdot.drawing.text import lines
from graphdot.ir.members import Node
from graphdot.ir.op_info import UNKNOWN_OP, OpInfo
from graphdot.view.scene import Arrow, Box

# The defaults of the option `colors`, whose keys are op types as the picture names them.
_FILLS = {"Const": "yellow", "MatMul": "#bbffbb"}
_PASTEL_FLOOR = 155


class ScopesStyle(Style):
    def box(self, box: Box) -> Attributes:
        filled = {"style": "filled", "fontcolor": "black"}
        if box.group:
            return {**filled, "label": lines(box.label), "shape": "folder", "fillcolor": "#dddddd"}
        member = box.member
        op = member.op if isinstance(member, Node) else "Const" if box.kind == "constant" else box.kind
        distinct = member.distinct_op if isinstance(member, Node) else op
        name = box.label.rstrip("/").rpartition("/")[2] if isinstance(member, Node) else box.label
        info = member.info if member else UNKNOWN_OP
        fill = self.options.colors.get(op) or _role_fill(info) or _type_fill(distinct)
        return {**filled, "label": lines(name, *self.extra_lines(box)), "fillcolor": fill}

    def arrow(self, arrow: Arrow) -> Attributes:
        return {"color": "red"} if self.is_reversed(arrow) else {}

    def is_reversed(self, arrow: Arrow) -> bool:
        """An assignment writes its first input."""
        targets = [(part.graph.wiring.members[part.edge.target], part.edge.slot) for part in arrow.parts]
        writes = [to.info.assigns and slot == 0 for to, slot in targets]
        return all(writes) if arrow.source.group or arrow.target.group else any(writes)


def _role_fill(info: OpInfo) -> str:
    if info.is_stored:
        return "#ffbbbb" if info.is_variable else "yellow"
    return "#bbbbff" if info.assigns and info.initializes else ""


def _type_fill(op: str) -> str:
    if op in _FILLS:
        return _FILLS[op]
    digest = hashlib.sha256(op.encode(errors="replace")).digest()
    return "#" + bytes(_PASTEL_FLOOR + byte % (256 - _PASTEL_FLOOR) for byte in digest[:3]).hex()
