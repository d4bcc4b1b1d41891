"""A tree of models as one graph: a node for each call of a layer, and a scope for each call of a model."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple, cast

from graphdot.dialects.keras.catalogue import Family
from graphdot.dialects.keras.config import Entry, LayerCall, Link
from graphdot.dialects.keras.members import GraphMember, Input, Layer, Output, Weight
from graphdot.dialects.keras.options import DISTRIBUTED, Json, attribute
from graphdot.dialects.keras.rules import output_count
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.types import UNKNOWN, Shape, ValueType
from graphdot.limits import check_node_count
from graphdot.toposort import toposort

# No layer has more outputs, whatever a file says.
_MOST_OUTPUTS = 4096
_RUN_OTHER_CODE = ("Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer")


class _Frame:
    """One call of a model."""

    def __init__(self, model: Entry, outer: "_Frame | None" = None, number: int = 0) -> None:
        self.model = model
        self.outer = outer
        self.path: tuple[str, ...] = (*outer.path, model.name) if outer else ()
        self.scope: tuple[str, ...] = (*outer.scope, _numbered(model.name, number)) if outer else ()
        self.classes: tuple[str, ...] = (*outer.classes, model.op) if outer else ()
        # How many TimeDistributed lie around it.
        self.time_axes: int = outer.time_axes + model.is_distributed if outer else 0
        given = model.calls[number].inputs if outer else []
        self.given = {own.layer: link for (_, own), (_, link) in zip(model.inputs, given, strict=False)}
        # By a layer's name and the number of its call.
        self.made: dict[tuple[str, int], Layer | Input | _Frame] = {}


class _Found(NamedTuple):
    symbol: str
    producer: Layer | Input | None = None
    port: int = 0


def flattened(model: Entry) -> list[GraphMember]:
    """Inputs, weights, layers in the order of the flow, and outputs."""
    check_node_count(_call_count(model))
    return _Flattener(model).members()


def _call_count(model: Entry) -> int:
    return 1 + sum(len(layer.calls) * _call_count(layer) for layer in model.layers.values())


class _Flattener:
    def __init__(self, model: Entry) -> None:
        self._root = _Frame(model)
        self._names = Counter(layer.name for _, layer in model.leaves() if layer.family != "input")
        self._names.update(link.layer for _, link in model.inputs)
        self._taken: set[str] = set()
        self._calls = Counter[Entry]()
        self._maps: dict[str, Mapping[str, Attribute]] = {}
        # By the identity of a list of weights, which layers may share.
        self._weights: dict[int, list[Weight]] = {}
        self._nodes: list[tuple[Layer, _Frame, Entry, LayerCall]] = []
        self._frame_count = 0
        self._stated: dict[tuple[Layer | Input | None, int], ValueType] = {}
        self._ports = Counter[Layer | Input | None]()

    def members(self) -> list[GraphMember]:
        root = self._root
        inputs = list(self._inputs())
        self._expand(root)
        positions = {node: position for position, (node, *_) in enumerate(self._nodes)}
        sources = []
        built: list[tuple[_Found, Shape | None]] = []
        for node, frame, layer, call in self._nodes:
            found = [self._follow(frame, link) for _, link in call.inputs]
            node.inputs = (*(each.symbol for each in found), *node.inputs)
            sources.append([positions[each.producer] for each in found if isinstance(each.producer, Layer)])
            if len(found) == len(layer.built_shapes) and len(layer.calls) == 1 and not frame.time_axes:
                built += zip(found, layer.built_shapes, strict=True)
        outputs = [Output(self._follow(root, link).symbol, key) for key, link in root.model.outputs]
        for given, shape in built:
            self._take_built_shape(given, shape)
        for node in positions:
            ports = range(max(self._ports[node], _least_outputs(node), 1))
            node.defines = tuple(_symbol(node.name, port) for port in ports)
            node.output_types = tuple(self._stated.get((node, port), UNKNOWN) for port in ports)
        nodes = [self._nodes[position][0] for position in toposort(sources, range(len(sources))).order]
        return [*inputs, *(weight for held in self._weights.values() for weight in held), *nodes, *outputs]

    def _inputs(self) -> Iterator[Input]:
        model = self._root.model
        for key, link in model.inputs:
            layer = model.layers.get(link.layer)
            if layer and (link.layer, 0) not in self._root.made:
                made = self._root.made[link.layer, 0] = Input(self._unique(layer.name), layer.input_type, key)
                yield made

    def _expand(self, frame: _Frame) -> None:
        self._frame_count += 1
        self._weights_of(frame.model, "/".join(frame.path) or frame.model.name)
        for layer in frame.model.layers.values():
            for number, call in enumerate(layer.calls if layer.family != "input" else ()):
                if layer.family == "model":
                    inner = frame.made[layer.name, number] = _Frame(layer, frame, number)
                    self._expand(inner)
                else:
                    node = frame.made[layer.name, number] = self._node(frame, layer, call)
                    self._nodes.append((node, frame, layer, call))

    def _node(self, frame: _Frame, layer: Entry, call: LayerCall) -> Layer:
        # A name is unique only within its model.
        name = layer.name if self._names[layer.name] == 1 else "/".join([*frame.path, layer.name])
        weights = self._weights_of(layer, name)
        options: dict[str, Json] = layer.options | call.literals
        if frame.time_axes:
            options[DISTRIBUTED] = frame.time_axes
        key = repr(options)
        if key not in self._maps:
            self._maps[key] = {option: attribute(value) for option, value in options.items()}
        self._calls[layer] += 1
        return Layer(
            self._unique(_numbered(name, self._calls[layer] - 1)),
            layer.op,
            cast(Family, layer.family),
            tuple(weight.name for weight in weights),
            (*(argument for argument, _ in call.inputs), *(role for role, _ in _in_order(layer))),
            len(weights),
            self._maps[key],
            modules=(*frame.scope, *filter(None, layer.name.split("/")[:-1])),
            classes=frame.classes,
        )

    def _weights_of(self, layer: Entry, name: str) -> list[Weight]:
        if id(layer.weights) not in self._weights:
            made = [Weight(self._unique(f"{name}/{role}"), tensor) for role, tensor in _in_order(layer)]
            self._weights[id(layer.weights)] = made
        return self._weights[id(layer.weights)]

    def _unique(self, name: str) -> str:
        found, number = name, 0
        while found in self._taken:
            number += 1
            found = f"{name}_{number}"
        self._taken.add(found)
        return found

    def _follow(self, frame: _Frame, link: Link) -> _Found:
        """Into and out of nested models, to the node or the input that gives the value."""
        stated = UNKNOWN
        # Only a cycle could enter a model twice.
        for _ in range(2 * self._frame_count):
            # Within a TimeDistributed, shapes are stated without the axis of time.
            stated = stated if frame.time_axes else stated.refined(link.stated)
            made = frame.made.get((link.layer, link.call))
            if frame.outer and link.layer in frame.given:
                frame, link = frame.outer, frame.given[link.layer]
            elif isinstance(made, _Frame) and 0 <= link.port < len(made.model.outputs):
                frame, link = made, made.model.outputs[link.port][1]
            elif isinstance(made, Layer | Input) and 0 <= link.port < _MOST_OUTPUTS:
                self._ports[made] = max(self._ports[made], link.port + 1)
                self._stated[made, link.port] = self._stated.get((made, link.port), UNKNOWN).refined(stated)
                return _Found(_symbol(made.name, link.port), made, link.port)
            else:
                break
        return _Found(_symbol(_numbered("/".join([*frame.scope, link.layer]), link.call), link.port))

    def _take_built_shape(self, found: _Found, shape: Shape | None) -> None:
        """Where no tensor is stated, what a layer was built for tells what custom code gave it."""
        producer = found.producer
        is_opaque = isinstance(producer, Layer) and (
            producer.family == "custom" or producer.op in _RUN_OTHER_CODE
        )
        if is_opaque and shape and self._stated[producer, found.port].shape is None:
            self._stated[producer, found.port] = ValueType(shape=(None, *shape[1:]))


def _in_order(layer: Entry) -> list[tuple[str, Tensor]]:
    """The two kinds of file list the layers within a layer, and frozen variables, in different orders."""

    def place(weight: tuple[str, Tensor]) -> tuple[bool, str, bool, bool]:
        within, _, name = weight[0].rpartition("/")
        is_main = name in ("kernel", "embeddings") and layer.family == "layer"
        return weight[0].startswith("backward/"), within, not is_main, name.startswith("lora_")

    return sorted(layer.weights, key=place)


def _least_outputs(node: Layer) -> int:
    """A file names only the outputs that something reads."""
    return min(output_count(node), _MOST_OUTPUTS)


def _numbered(name: str, call: int) -> str:
    return f"{name}@{call + 1}" if call else name


def _symbol(name: str, port: int) -> str:
    return f"{name}:{port}" if port else name
