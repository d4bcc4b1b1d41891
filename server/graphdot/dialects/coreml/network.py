"""Reads a neural network: its layers, and the networks in its branches and loops."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from graphdot.dialects.coreml.features import allowed_shapes, feature_type, input_feature
from graphdot.dialects.coreml.graphs import Names, graph_body
from graphdot.dialects.coreml.layer_weights import read_weight
from graphdot.dialects.coreml.members import Feature, Operation
from graphdot.dialects.coreml.parameters import Parameters
from graphdot.ir.attributes import Attribute
from graphdot.ir.members import GraphBody, Member
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.protobuf.schema import Proto

# Layers compute with floats, whatever the model's features are.
_BLOB = ValueType("float32")


def image_axes(network: Proto) -> int:
    """How many axes of size 1 an image has before its channels. Those of a rank-5 network are left out."""
    return 1 if network.imageInputShapeMapping else 2 if network.arrayInputShapeMapping else 0


def network_members(network: Proto, description: Proto) -> list[Member]:
    axes, names = image_axes(network), Names()
    inputs = [input_feature(each, axes) for each in description.input]
    types = {each.name: feature_type(each.type, axes) for each in description.output}
    is_flexible = any(feature.allowed for feature in inputs)
    for each in description.output:
        # What is stated holds only for the default shape of the inputs.
        if is_flexible and types[each.name].shape and not allowed_shapes(each.type):
            types[each.name] = types[each.name]._replace(shape=None)
    scored = {}
    if hasattr(network, "labelProbabilityLayerName"):
        last = network.layers[-1].output[:1] if network.layers else ()
        scores = network.labelProbabilityLayerName or next(iter(last), "")
        made = (description.predictedFeatureName, description.predictedProbabilitiesName)
        scored = {name: scores for name, of_type in types.items() if name in made or of_type.element}
    for feature in inputs:
        names.write(feature.name)
    reads = _reads(network.layers) + Counter([*types, *scored.values()])
    is_rank5 = not (network.arrayInputShapeMapping or network.imageInputShapeMapping)
    members = _Layers(reads, is_rank5).read(network.layers, names)
    outputs = [
        Feature("output", name, of_type, reads=names.read(scored.get(name, name)), converts=name in scored)
        for name, of_type in types.items()
    ]
    stated = {output.inputs[0]: output.type for output in outputs if not output.converts}
    for node in (member for member in members if isinstance(member, Operation)):
        pairs = zip(node.defines, node.output_types, strict=True)
        node.output_types = tuple(stated.get(name, own).refined(own) for name, own in pairs)
    return [*inputs, *members, *outputs]


class _Layers:
    """A branch or a loop has no outputs in the file: its networks write to the blobs around it."""

    def __init__(self, reads: Counter[str], is_rank5: bool) -> None:
        self._reads = reads
        self._is_rank5 = is_rank5

    def read(self, layers: Iterable[Proto], names: Names) -> list[Member]:
        return [member for layer in layers for member in self._layer(layer, names)]

    def _layer(self, layer: Proto, names: Names) -> Iterator[Member]:
        op = layer.WhichOneof("layer") or ""
        params = getattr(layer, op) if op else None
        found = Parameters().add(params) if op else Parameters()
        node = Operation("layer", op, layer.name, options=found.attributes, is_rank5=self._is_rank5)
        bound = [("", names.read(name)) for name in layer.input]
        for key, weight in found.weights.items():
            tensor = read_weight(op, params, key, weight)
            if tensor and op.startswith("loadConstant"):
                found.attributes[key] = Attribute("tensor", tensor)
            elif tensor:
                name = names.write(f"{layer.name or op}_{key}")
                bound.append((key, name))
                yield Feature("constant", name, tensor.type, constant=tensor)
        written: Sequence[str] = layer.output[:]
        if op == "branch":
            written = self._branch(node, layer, names)
        elif op == "loop":
            carried, written = self._loop(node, layer, names)
            bound += [(name, names.read(name)) for name in carried]
        if layer.isUpdatable:
            found.attributes["isUpdatable"] = Attribute("bool", True)
        node.formals, node.inputs = tuple(each[0] for each in bound), tuple(each[1] for each in bound)
        node.defines = tuple(map(names.write, written))
        node.output_types = (_BLOB,) * len(written)
        yield node

    def _lasting(self, layer: Proto, names: Names) -> list[str]:
        """The blobs that its networks write, and that are known before it or read after it."""
        own = _reads([layer])
        return [name for name in _writes([layer]) if name in names.current or self._reads[name] > own[name]]

    def _branch(self, node: Operation, layer: Proto, names: Names) -> list[str]:
        networks = _networks(layer)
        each_writes = [_writes(layers) for layers in networks.values()]
        lasting = self._lasting(layer, names)
        # A blob that only one side makes has no value on the other.
        node.inner = [
            self._body(key, layers, names, [], [n if n in own or n in names.current else "" for n in lasting])
            for (key, layers), own in zip(networks.items(), each_writes, strict=True)
        ]
        return lasting

    def _loop(self, node: Operation, layer: Proto, names: Names) -> tuple[list[str], list[str]]:
        networks, lasting = _networks(layer), self._lasting(layer, names)
        carried = [name for name in lasting if name in names.current]
        lasting = [*carried, *(name for name in lasting if name not in names.current)]
        wanted = {*_reads(networks["body"]), *lasting}
        from_condition = [
            name for name in _writes(networks["cond"]) if name in wanted and name not in carried
        ]
        node.inner = [self._body("body", networks["body"], names, [*carried, *from_condition], lasting)]
        if networks["cond"]:
            condition = self._body("cond", networks["cond"], names, carried, [layer.loop.conditionVar])
            node.inner = [condition, *node.inner]
        return carried, lasting

    def _body(
        self, key: str, layers: Iterable[Proto], outer: Names, inputs: Sequence[str], outputs: Sequence[str]
    ) -> tuple[str, GraphBody]:
        names = Names(outer)
        members: list[Member] = [Feature("input", names.write(name), _BLOB) for name in inputs]
        members += self.read(layers, names)
        members += [Feature("output", name, UNKNOWN, reads=names.read(name)) for name in outputs]
        return key, graph_body(key, "subgraph", members)


def _networks(layer: Proto) -> Mapping[str, Sequence[Proto]]:
    if layer.HasField("branch"):
        return {"then": layer.branch.ifBranch.layers, "else": layer.branch.elseBranch.layers}
    if layer.HasField("loop"):
        return {"cond": layer.loop.conditionNetwork.layers, "body": layer.loop.bodyNetwork.layers}
    return {}


def _within(layers: Iterable[Proto]) -> Iterator[Proto]:
    """Protobuf has limited how deep this goes."""
    for layer in layers:
        yield layer
        for inner in _networks(layer).values():
            yield from _within(inner)


def _reads(layers: Iterable[Proto]) -> Counter[str]:
    return Counter(name for layer in _within(layers) for name in layer.input)


def _writes(layers: Iterable[Proto]) -> dict[str, None]:
    return {name: None for layer in _within(layers) for name in layer.output}
