"""A `.pt2` archive as a model of the IR."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from graphdot.dialects.json_reading import as_damage, parse_json
from graphdot.dialects.torch_export import calling
from graphdot.dialects.torch_export.arguments import Json, Values, chosen, references, text
from graphdot.dialects.torch_export.info import op_info
from graphdot.dialects.torch_export.manifest import programs
from graphdot.dialects.torch_export.members import (
    Call,
    GraphMember,
    Placeholder,
    Program,
    Result,
    StoredKind,
    model_of,
    subgraph,
)
from graphdot.dialects.torch_export.modules import modules_of
from graphdot.dialects.torch_export.signatures import argument_name, short_name
from graphdot.dialects.torch_export.sizes import SizeRange, size_of
from graphdot.dialects.torch_export.tensors import Absent, View, stored_tensor
from graphdot.dialects.torch_export.weights import MISSING, find_weights
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Attribute
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody
from graphdot.ir.types import ValueType
from graphdot.limits import MAX_NESTING, check_node_count, too_deep
from graphdot.storage.archives import members
from graphdot.storage.sources import Source
from graphdot.text.wording import quoted

_NEWEST_SCHEMA = 8
# By the kind of an input's spec: what it is, and the key of its name.
_STORED: dict[str, tuple[StoredKind, str]] = {
    "parameter": ("parameter", "parameter_name"),
    "buffer": ("buffer", "buffer_name"),
    "tensor_constant": ("constant", "tensor_constant_name"),
    "custom_obj": ("constant", "custom_obj_name"),
}
_UPDATED = {
    "buffer_mutation": "buffer_name",
    "parameter_mutation": "parameter_name",
    "user_input_mutation": "user_input_name",
}
# The arguments that a graph gets as they are, on every turn.
_UNCHANGED = ("operands[", "additional_inputs[", "args[")
_IRS = {"TRAINING": "training", "ATEN": "functional ATen"}
# Early versions write these for no bound.
_UNBOUNDED = 2**63 - 2


def read_archive(source: Source) -> Model:
    archive = members(source)
    found, header = [], None
    for match in programs(list(archive)):
        with as_damage(f"its program {quoted(match[0])}", "export it again"):
            exported = parse_json(archive[match[0]].read())
            _check_version(exported)
            reader = _ProgramReader(exported, find_weights(archive, match["root"], match["name"]))
            found.append(reader.read(match["name"] or "model"))
            header = header or reader.header()
    if header is None:
        raise UnreadableFile("the archive holds no exported program")
    return replace(model_of(found, header), source=source)


def _schema_version(exported: Json) -> tuple[int, ...]:
    version = exported["schema_version"]
    return (version,) if isinstance(version, int) else (int(version["major"]), int(version["minor"]))


def _check_version(exported: Json) -> None:
    major = _schema_version(exported)[0]
    if major > _NEWEST_SCHEMA:
        raise UnreadableFile(
            f"it has version {major} of torch.export's schema, and GraphDot reads up to {_NEWEST_SCHEMA};"
            " update GraphDot, or export the model to ONNX"
        )


class _ProgramReader:
    def __init__(self, exported: Json, weights: Mapping[str, View | Absent]) -> None:
        self._exported = exported
        self._module = exported["graph_module"]
        self._weights = weights
        self._input_specs = list(map(chosen, self._module["signature"]["input_specs"]))
        # The module's name for each placeholder of its state, and for each further name of a tied weight.
        self._renamed: dict[str, str] = {}
        self._values = Values(self._module["graph"], self._renamed)
        self._literals: dict[str, Mapping[str, Attribute]] = {}
        self._node_count = 0

    def read(self, name: str) -> Program:
        graph = self._module["graph"]
        found: list[GraphMember] = [*self._inputs(), *self._state()]
        found += self._calls(graph, self._values, 0)
        found += self._results()
        return Program(name, found, list(self._ranges()))

    def header(self) -> dict[str, str]:
        exported = self._exported
        verifiers = exported.get("verifiers") or [exported.get("dialect", "")]
        return {
            "torch_version": text(exported.get("torch_version", "")),
            "schema_version": ".".join(map(str, _schema_version(exported))),
            "ir": ", ".join(_IRS.get(name, text(name)) for name in verifiers),
            "arguments": calling.call_form(self._module, list(self._user_arguments())),
            "guards": "; ".join(map(text, exported.get("guards_code", ()))),
        }

    def _user_arguments(self) -> Iterator[str]:
        """One that is no tensor keeps the value that it had in the export."""
        for kind, spec in self._input_specs:
            if kind in ("user_input", "constant_input"):
                argument = spec.get("arg") or spec["value"]
                literal = self._values.literal(argument)
                names = [text(spec["name"])] if "name" in spec else [name for _, name in references(argument)]
                yield "=".join([*names, *([literal.describe()] if literal else [])])

    def _ranges(self) -> Iterator[SizeRange]:
        for expression, bounds in self._exported["range_constraints"].items():
            least, most = (
                None if bound is None or abs(bound) >= _UNBOUNDED else int(bound)
                for bound in (bounds["min_val"], bounds["max_val"])
            )
            if isinstance(size := size_of(expression), str):
                yield SizeRange(size, least, most)

    def _inputs(self) -> Iterator[Placeholder]:
        for kind, spec in self._input_specs:
            if kind in ("user_input", "token"):
                for _, name in references({"as_token": spec["arg"]} if kind == "token" else spec["arg"]):
                    yield Placeholder("input", name, self._values.type_of(name))

    def _state(self) -> list[Placeholder]:
        """Tied weights are one value, under the first of their names."""
        taken = _defined(self._module["graph"])
        sharing: dict[object, list[str]] = {}
        for key, contents in self._weights.items():
            sharing.setdefault(contents, []).append(key)
        found: dict[object, Placeholder] = {}
        for spec_kind, spec in self._input_specs:
            if spec_kind not in _STORED:
                continue
            kind, key = _STORED[spec_kind]
            placeholder, target = text(spec["arg"]["name"]), text(spec[key])
            of_type = self._values.type_of(placeholder)
            contents = self._weights.get(target, MISSING)
            # An empty storage stands for any number of tensors.
            is_shared = isinstance(contents, View) and contents.storage.size
            identity = (kind, contents, of_type) if is_shared else placeholder
            if identity not in found:
                # A parameter of the root module may be called like an input or a node.
                name = placeholder if target in taken else target
                aliases = tuple(
                    other for other in (sharing[contents] if is_shared else [target]) if other != name
                )
                constant = stored_tensor(of_type, contents)
                found[identity] = Placeholder(kind, name, of_type, constant=constant, aliases=aliases)
            self._renamed[placeholder] = found[identity].name
        return list(found.values())

    def _results(self) -> Iterator[Result]:
        keys = iter(calling.output_keys(self._module))
        for kind, spec in map(chosen, self._module["signature"]["output_specs"]):
            key = next(keys, "") if kind == "user_output" else ""
            updates = text(spec[_UPDATED[kind]]) if kind in _UPDATED else ""
            for _, name in references(spec["arg"] if kind == "user_output" else {"as_tensor": spec["arg"]}):
                of_type = self._values.type_of(name)
                yield Result(self._values.name(name), of_type, updates=updates, aliases=(key,) if key else ())

    def _subgraph(self, argument: Json, weights: Mapping[int, str], depth: int) -> GraphBody:
        """In place of the inputs at the positions of `weights`, it reads those of the module."""
        if depth > MAX_NESTING // 4:
            raise too_deep()
        graph = argument["graph"]
        inputs = _named(graph["inputs"])
        values = Values(graph, {inputs[position]: name for position, name in weights.items()})
        found: list[GraphMember] = [
            Placeholder("input", name, values.type_of(name)) for name in inputs if not values.is_state(name)
        ]
        found += self._calls(graph, values, depth)
        found += [Result(values.name(name), values.type_of(name)) for name in _named(graph["outputs"])]
        return subgraph(text(argument["name"]), found)

    def _calls(self, graph: Json, values: Values, depth: int) -> list[Call]:
        self._node_count += len(graph["nodes"])
        check_node_count(self._node_count)
        calls = [self._call(node, values, depth) for node in graph["nodes"]]
        _name_the_rest(calls)
        return calls

    def _call(self, node: Json, values: Values, depth: int) -> Call:
        op = text(node["target"]).removeprefix("torch.ops.")
        inputs: list[tuple[str, str]] = []
        literals: dict[str, Attribute] = {}
        held = []
        for position, named in enumerate(node["inputs"]):
            name, argument = text(named["name"]) or argument_name(op, position), named["arg"]
            key, value = chosen(argument)
            if key == "as_graph":
                held.append((name, value))
                literals[name] = Attribute("graph", text(value["name"]))
                continue
            inputs += references(argument, name)
            if literal := values.literal(argument):
                literals[name] = literal
        weights = _lent_weights(op, inputs, [value["graph"] for _, value in held], values) if held else {}
        graphs = [(name, self._subgraph(value, weights, depth + 1)) for name, value in held]
        if weights:
            first = len(inputs) - len(_named(held[0][1]["graph"]["inputs"]))
            inputs = [given for position, given in enumerate(inputs, -first) if position not in weights]
        outputs = tuple(_named(node["outputs"]))
        types: tuple[ValueType, ...] = tuple(map(values.type_of, outputs))
        metadata = node["metadata"]
        return Call(
            text(node.get("name") or (outputs[0] if len(outputs) == 1 else "")),
            op,
            tuple(values.name(name) for _, name in inputs),
            tuple(place for place, _ in inputs),
            self._literals.setdefault(repr(literals), literals),
            outputs,
            types,
            graphs,
            modules_of(text(metadata.get("nn_module_stack", ""))),
            text(metadata.get("stack_trace", "")),
        )


def _named(arguments: Json) -> list[str]:
    return [name for argument in arguments for _, name in references(argument)]


def _defined(graph: Json) -> set[str]:
    """In it or in a graph within it."""
    names = {*_named(graph["inputs"]), *(name for node in graph["nodes"] for name in _named(node["outputs"]))}
    arguments = (
        chosen(named["arg"]) for node in graph["nodes"] for named in node["inputs"] if not named["name"]
    )
    return names.union(*(_defined(value["graph"]) for key, value in arguments if key == "as_graph"))


def _lent_weights(
    op: str, inputs: list[tuple[str, str]], graphs: list[Json], values: Values
) -> dict[int, str]:
    """The weights that a node only hands on to its graphs, by their position among a graph's inputs.

    A graph cannot name the module's state, so torch passes it in. Here its layers read their weights by name.
    """
    passed = [(place, name) for place, name in inputs if place != "pred"]
    if not op_info(op).control or any(len(_named(graph["inputs"])) != len(passed) for graph in graphs):
        return {}
    return {
        position: values.name(name)
        for position, (place, name) in enumerate(passed)
        if values.is_state(name) and place.startswith(_UNCHANGED)
    }


def _name_the_rest(calls: list[Call]) -> None:
    """Earlier versions name only values. A node with none, or several, is numbered as torch would."""
    taken = {name for call in calls for name in (call.name, *call.defines)}
    counts: dict[str, int] = {}
    for call in calls:
        stem = short_name(call.op) or "node"
        while not call.name:
            count = counts[stem] = counts.get(stem, -1) + 1
            name = f"{stem}_{count}" if count else stem
            call.name = "" if name in taken else name
