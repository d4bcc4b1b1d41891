"""Name scopes as nested clusters, with ops coloured by type."""

import hashlib

from graphdot.drawing.styles.base import Attributes, Style
from graphdot.drawing.text import lines
from graphdot.ir.members import Node
from graphdot.ops import traits
from graphdot.view.scene import Arrow, Box

_FILLS = {
    **dict.fromkeys(traits.LITERALS, "yellow"),
    **dict.fromkeys(traits.VARIABLES, "#ffbbbb"),
    **dict.fromkeys(("Assign", "AssignVariableOp"), "#bbbbff"),
    "MatMul": "#bbffbb",
}
_PASTEL_FLOOR = 155


class ScopesStyle(Style):
    def box(self, box: Box) -> Attributes:
        filled = {"style": "filled", "fontcolor": "black"}
        if box.group:
            return {**filled, "label": lines(box.label), "shape": "folder", "fillcolor": "#dddddd"}
        member = box.member
        op = member.op if isinstance(member, Node) else "Const" if box.kind == "constant" else box.kind
        name = box.label.rstrip("/").rpartition("/")[2] if isinstance(member, Node) else box.label
        fill = self.options.colors.get(op) or _FILLS.get(op) or _pastel(op)
        return {**filled, "label": lines(name, *self.extra_lines(box)), "fillcolor": fill}

    def arrow(self, arrow: Arrow) -> Attributes:
        return {"color": "red"} if self.is_reversed(arrow) else {}

    def is_reversed(self, arrow: Arrow) -> bool:
        """An assignment writes its first input."""
        targets = [(part.graph.wiring.members[part.edge.target], part.edge.slot) for part in arrow.parts]
        writes = [isinstance(to, Node) and to.op in traits.ASSIGNMENTS and slot == 0 for to, slot in targets]
        return all(writes) if arrow.source.group or arrow.target.group else any(writes)


def _pastel(op: str) -> str:
    digest = hashlib.sha256(op.encode(errors="replace")).digest()
    return "#" + bytes(_PASTEL_FLOOR + byte % (256 - _PASTEL_FLOOR) for byte in digest[:3]).hex()
