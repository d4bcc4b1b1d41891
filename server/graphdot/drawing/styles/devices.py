"""Where ops are placed."""

from collections import Counter

from graphdot.caching import lazy
from graphdot.drawing.styles.base import Attributes, Style
from graphdot.drawing.text import escape, lines
from graphdot.drawing.themes import DEVICE_PALETTE, device_colors
from graphdot.ir.members import Node
from graphdot.view.scene import Box


class DevicesStyle(Style):
    rankdir = "BT"

    def box(self, box: Box) -> Attributes:
        if box.group:
            return {"label": lines(box.label), "shape": "oval", **_filled(self._majority(box))}
        member = box.member
        if not isinstance(member, Node):
            return {"label": lines(box.label, f"({box.kind})"), "shape": "box"}
        is_evident = member.info.is_barrier or member.name.startswith(f"{member.op}_")
        label = lines(box.label, "" if is_evident else f"({member.op})", *self.extra_lines(box))
        return {
            "label": label,
            "shape": "box",
            **(_filled(self._colors[member.device]) if member.device else {}),
        }

    def legend(self) -> dict[str, str]:
        return self._colors

    def legend_node(self) -> Attributes:
        rows = [f'<tr><td colspan="2">op_nodes: {len(self.scene.model_view.page.graph)}</td></tr>']
        for number, (device, color) in enumerate(self._colors.items()):
            swatch = f'<td bgcolor="{color}"><font color="white">{number}</font></td>'
            rows.append(f'<tr>{swatch}<td align="left">{escape(device, markup=True)}</td></tr>')
        table = f'<<table border="0" cellborder="1" cellspacing="0" cellpadding="4">{"".join(rows)}</table>>'
        return {"label": table, "shape": "plaintext", "tooltip": "Legend"}

    @lazy
    def _colors(self) -> dict[str, str]:
        return device_colors([self.scene.model_view.page.graph])

    def _majority(self, box: Box) -> str:
        assert box.group
        counts = Counter(box.frame.graph.nodes[at].device for at in box.group.positions)
        placed = [device for device in self._colors if counts[device]]
        return self._colors[max(placed, key=counts.__getitem__)] if placed else DEVICE_PALETTE[0]


def _filled(color: str) -> Attributes:
    return {"style": "filled", "fillcolor": color, "fontcolor": "white"}
