"""Every value as a box between the ops."""

from graphdot.caching import lazy
from graphdot.drawing.styles.base import Attributes, Style
from graphdot.drawing.text import lines
from graphdot.ir.attributes import Attribute, Tensor, format_scalar, item_kind
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Node
from graphdot.view.folding import stored_twin
from graphdot.view.scene import Box

_WHOLE_BELOW = 9
_VALUE_CHARACTERS = 50
_ATTRIBUTE_CHARACTERS, _LEAST_ATTRIBUTE_CHARACTERS = 30, 10
_END_COLORS = {"input": "red", "output": "green"}


class TensorsStyle(Style):
    def graph_defaults(self) -> Attributes:
        options = self.options
        return {
            **super().graph_defaults(),
            "orientation": options.orientation,
            "ranksep": f"{options.ranksep:g}",
            "nodesep": f"{options.nodesep:g}",
            "size": options.size,
            "fontsize": f"{options.fontsize:g}",
            **({"pad": options.pad} if options.pad else {}),
        }

    def node_defaults(self) -> Attributes:
        sizes = {
            "width": self.options.width,
            "height": self.options.height,
            "fontsize": self.options.fontsize,
        }
        return {**super().node_defaults(), **{name: f"{size:g}" for name, size in sizes.items()}}

    def box(self, box: Box) -> Attributes:
        if box.group:
            return {"label": lines(box.label), "shape": "folder"}
        if isinstance(box.member, Node) and box.kind != "tensor":
            return self._op(box, box.member)
        described = next((found.describe() for found in self.types(box)), "")
        if self.options.plain:
            return {"label": lines(box.label), "shape": "octagon"}
        if box.kind in _END_COLORS:
            return {"label": lines(box.label, described), "shape": "box", "color": _END_COLORS[box.kind]}
        if isinstance(box.member, Declared):
            stored = stored_twin(box.frame.graph, box.member)
            value = _initializer_value(stored.constant) if stored.constant else ""
            return {"label": lines(box.label, stored.type.describe(), value), "shape": "box"}
        shape = "" if self.options.shapes == "off" else described
        return {"label": lines(box.label, shape, "inplace" * self._can_be_overwritten(box)), "shape": "box"}

    def cluster(self, box: Box) -> Attributes:
        site = box.children[0].frame.site
        assert site
        heading = self._heading(site.caller, site.position)
        return {
            **super().cluster(box),
            "label": lines(*heading, *_attribute_lines(site.node), f"[{box.label}]"),
        }

    def tooltip(self, box: Box) -> list[str]:
        if self.options.plain and box.kind != "tensor" and isinstance(box.member, Node) and box.member.doc:
            return box.member.doc.splitlines()
        return super().tooltip(box)

    def _op(self, box: Box, node: Node) -> Attributes:
        assert box.position is not None
        heading = self._heading(box.frame.graph, box.position)
        extra = self.extra_lines(box)
        look = {"shape": "box", "color": self.options.op_color, "fontcolor": "black"}
        if not self.options.plain:
            return {
                "label": lines(*heading, *_attribute_lines(node), *extra),
                "style": "filled,rounded",
                **look,
            }
        outputs = map(node.output_name, range(len(node.stated_types(box.frame.graph))))
        listed = [f"input{n} {name}" for n, name in enumerate(node.inputs) if name]
        listed += [f"output{n} {name}" for n, name in enumerate(outputs) if name]
        label = lines(*heading, *listed, *extra)
        return {"label": label, "style": "filled", "fillcolor": self.options.op_color, **look}

    def _heading(self, graph: Graph, position: int) -> list[str]:
        node = graph.nodes[position]
        return [node.op, f"({node.name or f'{node.op}{self._counters[node]}'})"]

    @lazy
    def _counters(self) -> dict[Node, int]:
        """Unnamed ops are numbered by type through the whole model, so no two read the same."""
        counters, counts = {}, dict[str, int]()
        for graph in self.analysis.model.graphs:
            for node in graph.nodes:
                if not node.name:
                    counters[node] = counts[node.op] = counts.get(node.op, -1) + 1
        return counters

    def _can_be_overwritten(self, box: Box) -> bool:
        if not self.options.inplace or self.options.shapes == "off" or box.kind != "tensor":
            return False
        graph, (own,) = box.frame.graph, self.types(box)
        assert box.position is not None
        edges = graph.wiring.outgoing[box.position]
        readers = {
            graph.wiring.members[e.target] for e in edges if e.port == box.port and e.kind != "control"
        }
        info = graph.nodes[box.position].info
        if len(readers) != 1 or info.is_input or info.is_stored:
            return False
        (reader,) = readers
        if not reader.info.is_elementwise:
            return False
        # Two unknown sizes may differ by broadcasting, which takes a second input.
        is_certain = own.shape is not None and (None not in own.shape or len(set(reader.uses)) == 1)
        return (
            is_certain and own.dtype is not None and self.analysis.output_types(graph, reader)[:1] == (own,)
        )


def _attribute_lines(node: Node) -> list[str]:
    shown = []
    for key, attribute in sorted(node.attributes.items()):
        limit = max(_ATTRIBUTE_CHARACTERS - len(key), _LEAST_ATTRIBUTE_CHARACTERS)
        value = _attribute_value(attribute, limit)
        shown.append(f"{key}={value if len(value) <= limit else value[:limit] + '...'}")
    return shown


def _attribute_value(attribute: Attribute, limit: int) -> str:
    """At least `limit` + 1 characters of it, if it has so many."""
    if attribute.kind == "string":
        return str(attribute.value[: limit + 1])
    if attribute.is_list:
        items = (Attribute(item_kind(attribute.kind), item).describe() for item in attribute.value[:limit])
        return f"[{', '.join(items)}]"
    return attribute.describe()


def _initializer_value(tensor: Tensor) -> str:
    values, size = tensor.values, tensor.type.size or 0
    if values is None:
        return "..."
    text = ", ".join(map(format_scalar, values[:_VALUE_CHARACTERS]))
    text = text if tensor.type.shape == () else f"[{text}]"
    return text if size < _WHOLE_BELOW else text[:_VALUE_CHARACTERS] + "..."
