"""The elements of an IR file as a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from graphdot.dialects.openvino import values
from graphdot.dialects.openvino.compression import mark_decompression
from graphdot.dialects.openvino.elements import Element
from graphdot.dialects.openvino.members import Body, Edge, Layer, Link, Terminal, Written
from graphdot.dialects.openvino.values import number
from graphdot.dialects.openvino.weights import Weights
from graphdot.errors import NotAGraph, UnreadableFile
from graphdot.ir.faults import SyntaxFault
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody, GraphKind, Segment
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.limits import check_node_count
from graphdot.text.wording import numbered, quoted

_OLDEST_VERSION = 10
# The XML keeps older spellings of these, which OpenVINO itself does not use.
_OPS = {"ReLU": "Relu", "PReLU": "PRelu", "SoftMax": "Softmax", "Constant": "Const"}
# Each kind of body, with the tag of its port map.
_BODIES = {"body": "port_map", "then_body": "then_port_map", "else_body": "else_port_map"}
_MODULES_OF_THEIR_OWN = ("activation", "normalization", "pooling")


def read_net(net: Element, text: str) -> tuple[Model, list[SyntaxFault]]:
    """The faults are those of the wiring, which no member could carry."""
    version = number(net.attributes.get("version")) or 0
    if net.first("layers") is None:
        raise NotAGraph("it is XML with a <net> that has no <layers>")
    if version < _OLDEST_VERSION:
        raise UnreadableFile(
            f"it is OpenVINO IR version {version}, which OpenVINO no longer reads; convert it again"
        )
    reader = _Reader(text)
    body = reader.graph(net, net.attributes.get("name", ""), "main", origin=0).body
    header = {"IR version": str(version), **dict(_runtime_info(net.first("rt_info"), ""))}
    metadata = {key: value for key, value in header.items() if "." not in key and value}
    model = Model(
        "openvino", "openvino", [body], stored=reader.weights, metadata=metadata, read_header=lambda: header
    )
    return model, reader.faults


@dataclass
class _Graph:
    body: GraphBody
    by_id: Mapping[int | None, Written]


@dataclass
class _Reader:
    text: str
    weights: Weights = field(default_factory=Weights)
    faults: list[SyntaxFault] = field(default_factory=list)
    count: int = 0

    def graph(self, element: Element, name: str, kind: GraphKind, origin: int) -> _Graph:
        layers = element.within("layers", "layer")
        self.count += len(layers)
        check_node_count(self.count)
        # Edges go by ids, so names may repeat.
        names = numbered(
            [layer.attributes.get("name") or f"layer {layer.attributes.get('id', '')}" for layer in layers]
        )
        members = [self._member(layer, own) for layer, own in zip(layers, names, strict=True)]
        _name_outputs(members)
        by_id: dict[int | None, Written] = {}
        for member in members:
            key = number(member.element.attributes.get("id"))
            if key is None or by_id.setdefault(key, member) is not member:
                wrong = (
                    "has no number for an id" if key is None else f"has the id of {quoted(by_id[key].name)}"
                )
                self._fault(member.element, "id", "duplicate-name", f"{quoted(member.name)} {wrong}")
        edges = self._connect(element.within("edges", "edge"), members, by_id)
        mark_decompression(members)
        _adopt_scopes(members)
        written = sorted([*members, *edges], key=lambda member: member.element.start)
        segment = Segment(written, [member.element.start - origin for member in written])
        extent = element.extent(self.text).shifted(-origin) if kind == "subgraph" else None
        return _Graph(GraphBody(name, kind, [(segment, 0)], extent=extent), by_id)

    def _member(self, layer: Element, name: str) -> Written:
        op = layer.attributes.get("type", "")
        op = _OPS.get(op, op)
        outputs = layer.within("output", "port")
        if op == "Result":
            return Terminal(layer, self.text, name, "output", UNKNOWN)
        if op in ("Parameter", "Const"):
            return self._source(layer, name, outputs, is_input=op == "Parameter")
        node = Layer(layer, self.text, name)
        node.op = op
        node.output_types = tuple(map(values.port_type, outputs))
        if bodies := [child for child in layer.children if child.tag in _BODIES]:
            node.inner = {body.tag: self._body(layer, body) for body in bodies}
        return node

    def _source(self, layer: Element, name: str, outputs: Sequence[Element], *, is_input: bool) -> Terminal:
        element = layer.first("data")
        data = element.attributes if element else {}
        of_type = ValueType(
            values.dtype_name(data.get("element_type", "")), values.written_shape(data.get("shape", "..."))
        )
        if "shape" not in data or "element_type" not in data:
            self._fault(
                element or layer, "", "missing-attr", f"{quoted(name)} needs a shape and an element_type"
            )
        member = Terminal(layer, self.text, name, "input" if is_input else "initializer", of_type)
        offset, size = number(data.get("offset")), number(data.get("size"))
        if is_input:
            others = values.tensor_names(outputs[0].attributes.get("names", "")) if outputs else ()
            member.aliases = tuple(other for other in others if other != name)
        elif offset is None or size is None or min(offset, size) < 0:
            self._fault(
                element or layer, "offset", "bad-tensor", f"{quoted(name)} needs an offset and a size"
            )
        else:
            member.tensor = self.weights.tensor(of_type, offset, size)
        return member

    def _connect(
        self, edges: Sequence[Element], members: Sequence[Written], by_id: Mapping[int | None, Written]
    ) -> list[Edge]:
        inputs = {member: _places(member.element, "input") for member in members}
        outputs = {member: _places(member.element, "output") for member in members}
        sources: dict[tuple[Written, int], tuple[Written, int] | None] = {}
        mentions = []
        for edge in edges:
            start, end = self._end(edge, "from", by_id, outputs), self._end(edge, "to", by_id, inputs)
            if end in sources:
                self._fault(
                    edge,
                    "to-port",
                    "input-count",
                    f"another edge leads to this port of {quoted(end[0].name)}",
                )
            elif end:
                sources[end] = start
            mentions.append(_mention(edge, self.text, start, end))
        for member in members:
            ports = member.element.within("input", "port")
            found = [sources.get((member, at)) for at in range(len(ports))]
            member.inputs = tuple(source[0].defines[source[1]] if source else "" for source in found)
            for at, port in enumerate(ports):
                if (member, at) not in sources:
                    self._fault(
                        port, "id", "unknown-input", f"no edge leads to this port of {quoted(member.name)}"
                    )
            if isinstance(member, Terminal) and member.role == "output" and found and found[0]:
                _name_result(member, *found[0])
        return mentions

    def _end(
        self,
        edge: Element,
        side: str,
        by_id: Mapping[int | None, Written],
        ports: Mapping[Written, Mapping[int | None, int]],
    ) -> tuple[Written, int] | None:
        layer, port = edge.attributes.get(f"{side}-layer", ""), edge.attributes.get(f"{side}-port", "")
        member = by_id.get(number(layer))
        if member is None:
            self._fault(edge, f"{side}-layer", "unknown-input", f"no layer has the id {quoted(layer)}")
            return None
        at = ports[member].get(number(port))
        if at is None or (side == "from" and at >= len(member.defines)):
            kind = "output" if side == "from" else "input"
            self._fault(
                edge, f"{side}-port", "bad-port", f"{quoted(member.name)} has no {kind} port {quoted(port)}"
            )
            return None
        return member, at

    def _body(self, owner: Element, element: Element) -> Body:
        graph = self.graph(element, element.tag, "subgraph", owner.start)
        declared = graph.body.segments[0][0].declared
        places = {
            role: [member for member in declared if member.role == role] for role in ("input", "output")
        }

        def inner(entry: Element, attribute: str, role: str) -> int | None:
            member = graph.by_id.get(number(entry.attributes.get(attribute)))
            if isinstance(member, Terminal) and member.role == role:
                return places[role].index(member)
            kind = "Parameter" if role == "input" else "Result"
            self._fault(entry, attribute, "unknown-input", f"the body has no {kind} with this id")
            return None

        def links(role: str) -> Iterator[Link]:
            outer = _places(owner, role)
            for entry in owner.within(_BODIES[element.tag], role):
                said, at = entry.attributes, inner(entry, "internal_layer_id", role)
                port = number(said.get("external_port_id"))
                # Some versions count an If's outputs from 0, whatever their ids are.
                place = outer.get(port, port if port is not None and 0 <= port < len(outer) else -1)
                part = number(said.get("part_size")) or 1
                start, end = number(said.get("start")) or 0, number(said.get("end"))
                if at is not None:
                    axis, purpose = number(said.get("axis")), said.get("purpose", "")
                    yield Link(at, place, axis, part, purpose, start, -1 if end is None else end)

        back = [
            (inner(e, "to-layer", "input"), inner(e, "from-layer", "output"))
            for e in owner.within("back_edges", "edge")
        ]
        carried = {to: source for to, source in back if to is not None and source is not None}
        return Body(graph.body, list(links("input")), list(links("output")), carried)

    def _fault(self, element: Element, attribute: str, code: str, message: str) -> None:
        place = element.places(self.text).get(attribute)
        self.faults.append(SyntaxFault(place[1] if place else element.opening(self.text), message, code))


def _places(layer: Element, side: str) -> dict[int | None, int]:
    """For the id of each port, its place among that side's."""
    return {number(port.attributes.get("id")): at for at, port in enumerate(layer.within(side, "port"))}


def _name_outputs(members: Sequence[Written]) -> None:
    """A layer's first output is named as the layer, and its second `layer:1`."""
    taken = {member.name for member in members}
    for member in members:
        count = len(member.output_types) if isinstance(member, Layer) else member.what != "output"
        further = [f"{member.name}:{port}" for port in range(1, count)]
        member.defines = (member.name, *(name + "'" * (name in taken) for name in further))[:count]


def _adopt_scopes(members: Sequence[Written]) -> None:
    """A convolution loses its name when its batch norm is folded in. What follows it tells its module."""
    readers = {name: member for member in members for name in member.inputs}
    for member in reversed(members):
        reader = readers.get(next(iter(member.defines), ""))
        if not (isinstance(member, Layer) and isinstance(reader, Layer)):
            continue
        if "/" not in member.name and reader.scope and member.info.category == "layer":
            is_module = "/" in reader.name and reader.info.category in _MODULES_OF_THEIR_OWN
            is_normalized = "::batch_norm" in reader.name
            member.adopted = reader.scope[:-1] if is_module or is_normalized else reader.scope


def _name_result(result: Terminal, producer: Written, port: int) -> None:
    """Callers know it by its tensor's names, and not by its layer's."""
    ports = producer.element.within("output", "port")
    written = result.element.attributes.get("output_names") or ports[port].attributes.get("names", "")
    if names := values.tensor_names(written):
        result.name, result.aliases = names[0], names[1:]


def _mention(
    element: Element, text: str, start: tuple[Written, int] | None, end: tuple[Written, int] | None
) -> Edge:
    edge = Edge(element, text, "edge")
    named = {
        "from-layer": start and start[0].defines[start[1]],
        "to-layer": end and next(iter(end[0].defines), ""),
    }
    edge.ends = [side for side, symbol in named.items() if symbol]
    edge.inputs = tuple(symbol for symbol in named.values() if symbol)
    return edge


def _runtime_info(element: Element | None, prefix: str) -> Iterator[tuple[str, str]]:
    for child in element.children if element else ():
        name = prefix + child.attributes.get("name", child.tag)
        if "value" in child.attributes:
            yield name, child.attributes["value"]
        yield from _runtime_info(child, f"{name}.")
