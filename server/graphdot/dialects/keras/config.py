"""A model's configuration as a tree of layers and their calls, the same for each version of Keras."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphdot.dialects.keras import catalogue
from graphdot.dialects.keras.catalogue import Family
from graphdot.dialects.keras.options import TENSOR, Json, layer_options, plain
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Tensor
from graphdot.ir.types import UNKNOWN, Shape, ValueType
from graphdot.limits import MAX_NESTING, too_deep
from graphdot.text.wording import quoted

_OWN_MODULES = ("keras", "tf_keras", "tensorflow")


class Link(NamedTuple):
    """An output of one call of a layer."""

    layer: str
    call: int
    port: int
    stated: ValueType = UNKNOWN


@dataclass
class LayerCall:
    # Each with the argument that it is, or is an item of: `query`, `inputs[1]`.
    inputs: list[tuple[str, Link]] = field(default_factory=list)
    literals: dict[str, Json] = field(default_factory=dict)


@dataclass(eq=False)
class Entry:
    """A layer, or a model with its `layers`."""

    name: str
    op: str
    family: Family | Literal["input", "model"]
    options: dict[str, Json] = field(default_factory=dict)
    calls: list[LayerCall] = field(default_factory=list)
    # Of an input, or of the first input of a layer or a model.
    input_type: ValueType = UNKNOWN
    # The shape of each input that a layer was built for.
    built_shapes: Sequence[Shape | None] = ()
    weights: list[tuple[str, Tensor]] = field(default_factory=list)
    layers: dict[str, "Entry"] = field(default_factory=dict)
    # Each with its key, in a model that takes or gives a dict.
    inputs: list[tuple[str, Link]] = field(default_factory=list)
    outputs: list[tuple[str, Link]] = field(default_factory=list)
    is_sequential: bool = False
    # Whether it is a model within a TimeDistributed, whose name and class it has.
    is_distributed: bool = False
    # The name of the layer within a wrapper.
    wrapped_name: str = ""
    # Keras 2 marks a layer that it has already met in another model.
    is_met_again: bool = False

    def leaves(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Entry"]]:
        """The layers that are no models, each with the names of the models around it."""
        for layer in self.layers.values():
            if layer.family == "model":
                yield from layer.leaves((*path, layer.name))
            else:
                yield path, layer


def read_model(stated: Json) -> Entry:
    """JSON of another form than Keras's raises what indexing it does."""
    if not _is_model(stated):
        raise UnreadableFile(
            f"it holds a subclassed model or a lone layer, {quoted(stated['class_name'])}, whose graph is"
            " Python code; save keras.Model(x, model.call(x)) for a keras.Input x,"
            " and open that, or the folder that model.export writes"
        )
    return _entry(stated, 0)


def _is_model(stated: Json) -> bool:
    config = stated["config"]
    if stated["class_name"] == "Sequential" or ("layers" in config and "output_layers" in config):
        return True
    # A user's subclass of Sequential.
    match config:
        case {"layers": [{"class_name": "InputLayer"}, *_]}:
            return True
    return False


def _entry(stated: Json, depth: int) -> Entry:
    if depth > MAX_NESTING // 4:
        raise too_deep()
    # An HDF5 file has the name under which a class is registered: `package>Class`.
    op, config = _string(stated["class_name"]).rpartition(">")[2], stated["config"]
    # Before 2.2.3, a Sequential's configuration was the list of its layers.
    config = {"layers": config} if isinstance(config, list) else config
    name = _string(stated.get("name") or config.get("name") or op.lower())
    if op == "InputLayer":
        return Entry(name, op, "input", input_type=_input_type(config))
    if op == "TimeDistributed" and _is_model(config["layer"]):
        inner = _entry(config["layer"], depth + 1)
        inner.name, inner.op, inner.is_distributed = name, op, True
        inner.input_type = _built_for(stated)
        return inner
    if not _is_model(stated):
        # A wrapper's dtype is not its function's.
        own = {**config, "dtype": None} if op in catalogue.TENSORFLOW_WRAPPERS else config
        layer = Entry(name, op, _family(op, stated), dict(layer_options(own)), input_type=_built_for(stated))
        layer.built_shapes, layer.is_met_again = _built_shapes(stated), "shared_object_id" in stated
        is_wrapper = op in ("TimeDistributed", "SpectralNormalization")
        layer.wrapped_name = config["layer"]["config"].get("name", "") if is_wrapper else ""
        return layer
    model = Entry(name, op, "model", input_type=_built_for(stated), is_met_again="shared_object_id" in stated)
    layers = [_entry(layer, depth + 1) for layer in config["layers"]]
    if "output_layers" in config:
        _wire(model, layers, config)
    else:
        _chain(model, layers)
    return model


def _family(op: str, stated: Json) -> Family:
    config, module = stated["config"], stated.get("module", "")
    if ">" in stated["class_name"] and op not in catalogue.APPLICATION_LAYERS:
        return "custom"
    # A few layers leave `trainable` out, but none of those has an operation's name.
    is_layer = "trainable" in config or (
        op in catalogue.names("layer") and op not in catalogue.names("operation")
    )
    family: Family = "layer" if is_layer else "operation"
    if module is None or (module and module.partition(".")[0] not in _OWN_MODULES):
        return "custom"
    # An HDF5 file names no modules, so only its options tell a user's class from Keras's of the same name.
    return family if module or catalogue.is_built_in(family, op, config) else "custom"


def _chain(model: Entry, layers: list[Entry]) -> None:
    model.is_sequential = True
    if not layers:
        raise UnreadableFile(f"the model {quoted(model.name)} has no layers")
    if layers[0].family != "input":
        known = model.input_type.refined(layers[0].input_type)
        layers.insert(0, Entry(f"{layers[0].name}_input", "InputLayer", "input", input_type=known))
    model.input_type = model.input_type if model.input_type.shape else layers[0].input_type
    model.layers[layers[0].name] = layers[0]
    last = Link(layers[0].name, 0, 0)
    model.inputs = [("", last)]
    for listed in layers[1:]:
        layer = model.layers.setdefault(listed.name, listed)
        layer.calls.append(LayerCall([(_formal(layer, 0), last)]))
        last = Link(layer.name, len(layer.calls) - 1, 0)
    model.outputs = [("", last)]


def _wire(model: Entry, layers: list[Entry], config: Json) -> None:
    for layer in layers:
        if model.layers.setdefault(layer.name, layer) is not layer:
            raise UnreadableFile(f"two layers of {quoted(model.name)} are named {quoted(layer.name)}")
    is_keras_3 = False
    for layer, stated in zip(layers, config["layers"], strict=True):
        for node in stated.get("inbound_nodes", ()):
            is_new = isinstance(node, dict) and isinstance(node.get("kwargs"), dict) and "args" in node
            is_keras_3 |= is_new
            layer.calls.append(_new_call(layer, node) if is_new else _old_call(layer, node, model.layers))
    model.inputs, model.outputs = (
        list(_ends(plain(config[key]))) for key in ("input_layers", "output_layers")
    )
    if model.inputs and model.inputs[0][1].layer in model.layers and not model.input_type.shape:
        model.input_type = model.layers[model.inputs[0][1].layer].input_type
    _count_calls_from_zero(model, is_keras_3=is_keras_3)


def _count_calls_from_zero(model: Entry, *, is_keras_3: bool) -> None:
    """Keras 2 counts most nested models' calls from 1. Keras 3 does so only among a model's outputs."""
    calls = [call for layer in model.layers.values() for call in layer.calls]
    from_zero = {link.layer for call in calls for _, link in call.inputs if link.call == 0}
    from_zero |= {link.layer for _, link in model.outputs if link.call == 0}

    def counted(link: Link, *, is_output: bool) -> Link:
        layer = model.layers.get(link.layer)
        if layer is None or len(layer.calls) <= 1:
            return link._replace(call=0) if link.call else link
        is_nested = layer.family == "model" and not layer.is_distributed
        from_one = is_output and not layer.is_sequential if is_keras_3 else link.layer not in from_zero
        return link._replace(call=link.call - (is_nested and from_one))

    for call in calls:
        call.inputs = [(name, counted(link, is_output=False)) for name, link in call.inputs]
    model.outputs = [(key, counted(link, is_output=True)) for key, link in model.outputs]


def _ends(stated: Json, key: str = "") -> Iterator[tuple[str, Link]]:
    """In the order in which Keras flattens them."""
    if isinstance(stated, dict):
        for name in sorted(stated):
            yield from _ends(stated[name], f"{key}.{name}" if key else name)
    elif _is_link(stated):
        yield key, Link(*stated[:3])
    else:
        for item in _list(stated):
            yield from _ends(item)


def _new_call(layer: Entry, node: Json) -> LayerCall:
    def link(value: Json) -> Link | None:
        if not (isinstance(value, dict) and value.get("class_name") == "__keras_tensor__"):
            return None
        config = value["config"]
        name, call, port = plain(config["keras_history"])
        return Link(_string(name), int(call), int(port), ValueType(_dtype(config), _shape(config["shape"])))

    given = {_formal(layer, position): value for position, value in enumerate(_items(node["args"]))}
    return _call(layer, given | node["kwargs"], link)


def _old_call(layer: Entry, node: Json, layers: Collection[str]) -> LayerCall:
    """Keras 2 lists what is in the first argument, and gives all other arguments beside each item of it."""
    others: dict[str, Json] = {}

    def first(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: first(item) for key, item in value.items()}
        if not (_list(value) and isinstance(value[0], str)):
            return list(map(first, value))
        others.update(value[3] if len(value) > 3 and value[3] else {})
        return value[2] if value[0] == "_CONSTANT_VALUE" else Link(value[0], int(value[1]), int(value[2]))

    def link(value: Json) -> Link | None:
        if isinstance(value, Link):
            return value
        return Link(*value) if _is_link(value) and len(value) == 3 and value[0] in layers else None

    given = first(node)
    is_lone = isinstance(given, list) and len(given) == 1 and not isinstance(given[0], list)
    return _call(layer, {_formal(layer, 0): given[0] if is_lone else given, **others}, link)


def _call(layer: Entry, arguments: dict[str, Json], link: Callable[[Json], Link | None]) -> LayerCall:
    def taken(value: Json, found: list[Link]) -> Json:
        if tensor := link(value):
            found.append(tensor)
            return TENSOR
        if isinstance(value, dict):
            return {key: taken(value[key], found) for key in sorted(value)}
        return [taken(item, found) for item in value] if isinstance(value, list) else value

    call = LayerCall()
    # In the order of the layer's own arguments, however they were passed.
    formal = [name for position in range(3) if (name := _formal(layer, position)) in arguments]
    for name, value in (dict.fromkeys(formal) | arguments).items():
        found: list[Link] = []
        rest = plain(taken(value, found))
        if rest == TENSOR and found:
            call.inputs.append((name, found[0]))
            continue
        call.inputs += [(f"{name}[{number}]", tensor) for number, tensor in enumerate(found)]
        if rest is not None and name != "name" and not (found and rest == [TENSOR] * len(found)):
            call.literals[name] = rest
    return call


def _formal(layer: Entry, position: int) -> str:
    return catalogue.argument_name(layer.family, layer.op, position)


def _built_for(stated: Json) -> ValueType:
    config = stated["config"] if isinstance(stated["config"], dict) else {}
    if config.get("batch_input_shape"):
        return _input_type(config)
    return ValueType(shape=_shape(config.get("build_input_shape")) or next(iter(_built_shapes(stated)), None))


def _built_shapes(stated: Json) -> list[Shape | None]:
    built = plain((stated.get("build_config") or {}).get("input_shape"))
    if not isinstance(built, list):
        return []
    listed = built if any(isinstance(item, list) for item in built) else [built]
    is_flat = all(isinstance(shape, list) and {*map(type, shape)} <= {int, type(None)} for shape in listed)
    return list(map(_shape, listed)) if is_flat else []


def _input_type(config: Json) -> ValueType:
    return ValueType(_dtype(config), _shape(config.get("batch_shape") or config.get("batch_input_shape")))


def _dtype(config: Json) -> str | None:
    dtype = config.get("dtype")
    return dtype if isinstance(dtype, str) else None


def _shape(stated: Json) -> Shape | None:
    sizes = plain(stated)
    if sizes is None:
        return None
    return tuple(size if type(size) is int and 0 <= size < 2**63 else None for size in _list(sizes))


def _is_link(value: Json) -> bool:
    return isinstance(value, list) and list(map(type, value[:3])) == [str, int, int]


def _items(stated: Json) -> list[Json]:
    """Of a list or a tuple, as they are."""
    return _list(stated.get("items") or stated["config"]["value"] if isinstance(stated, dict) else stated)


def _list(value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise TypeError(f"{value!r} is no list")
    return value


def _string(value: Json) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is no name")
    return value
