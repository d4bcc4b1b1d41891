"""A part of a TensorFlow Lite model as a model of its own."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from graphdot.cancel import CancelToken
from graphdot.dialects.base import Writer, Written
from graphdot.dialects.manifest import PROTOBUF_TEXT_SUFFIXES
from graphdot.dialects.tflite.flatbuffer import Extent, Table
from graphdot.dialects.tflite.flatbuffer_writer import lay_out
from graphdot.dialects.tflite.manifest import IDENTIFIER
from graphdot.dialects.tflite.options import subgraph_indices
from graphdot.dialects.tflite.reader import DESCRIPTION, OMITTED, Stored
from graphdot.dialects.tflite.schema import SCALARS, TABLES
from graphdot.dialects.tflite.state import with_state
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.part import Part, called_functions
from graphdot.ir.types import ValueType
from graphdot.storage.streams import Stream
from graphdot.storage.writing import Transaction, save

_OPTIONS = ("builtin_options", "builtin_options2")
# The fields of an operator that list tensors.
SIDES = ("inputs", "outputs", "intermediates")
# The rest describes the whole model's inputs, outputs, memory or ops, and would be wrong for a part.
_KEPT_METADATA = ("min_runtime_version", "reduced_precision_support")
_FOREIGN_SUFFIXES = (*PROTOBUF_TEXT_SUFFIXES, ".json", ".onnx", ".onnxtxt", ".pb")


class TfliteWriter(Writer):
    cuts_any_graph = True

    def check_target(self, model: Model, target: Path) -> None:
        if not isinstance(model.stored, Stored):
            raise InvalidOption("this text has no weights; extract from the .tflite file")
        if target.suffix.lower() in _FOREIGN_SUFFIXES:
            raise InvalidOption(
                f"cannot write a TensorFlow Lite model as {target.suffix}; name a .tflite file"
            )

    def write(self, part: Part, target: Path, writing: Transaction, cancel: CancelToken) -> Written:
        model = part.graph.model
        assert isinstance(model.stored, Stored) and model.source
        builder = _PartBuilder(part, model.stored)
        file = Stream.whole(model.source)
        runs = lay_out(builder.model(), IDENTIFIER)
        save(writing.stage(target), chunks_of(runs, file), cancel)
        return Written(
            builder.inputs, [value.name for value in part.outputs], len(builder.nodes), builder.notes
        )


def chunks_of(runs: Sequence[bytes | Extent], file: Stream) -> Iterator[bytes]:
    for run in runs:
        yield from [run] if isinstance(run, bytes) else file.part(*run).chunks()


class _PartBuilder:
    """The tables of the new model. All that the file refers to by position is numbered anew."""

    def __init__(self, part: Part, stored: Stored) -> None:
        self._part = part
        self._root = stored.root
        self._graphs = part.graph.model.graphs
        self._index = self._graphs.index(part.graph)
        self._names = stored.tensor_names[self._index]
        self._positions = {name: index for index, name in enumerate(self._names)}
        self._buffers = [Table("Buffer")]
        self._buffer_numbers = {0: 0}
        self._code_numbers: dict[int, int] = {}
        self.notes: list[str] = []
        kept, lacks_updates = with_state(part)
        if lacks_updates:
            self.notes.append("Updates of its variables that need other inputs are left out.")
        # Both in file order, which for ops is the order of execution.
        given = [member.name for member in part.graph.inputs if member in kept]
        self.inputs = [*(value.name for value in part.cuts), *given]
        self.nodes = [node for node in part.graph.nodes if node in kept]
        called = called_functions(part.graph, self.nodes)
        self._subgraph_numbers = {
            self._graphs.index(graph): n for n, graph in enumerate([part.graph, *called])
        }

    def model(self) -> Table:
        main = self._main()
        others = [index for index in self._subgraph_numbers if index != self._index]
        called = [self._renumbered(self._root["subgraphs"][index]) for index in others]
        kept = [entry for entry in self._root["metadata"] if entry["name"] in _KEPT_METADATA]
        if any(entry["name"] == DESCRIPTION for entry in self._root["metadata"]):
            self.notes.append(
                "The metadata and the appended files describe the whole model, and are left out."
            )
        fields = {
            "version": self._root["version"],
            "description": self._root["description"],
            "operator_codes": [self._root["operator_codes"][index] for index in self._code_numbers],
            "subgraphs": [main, *called],
            "metadata": [entry.updated(buffer=self._buffer(entry["buffer"])) for entry in kept],
            "signature_defs": [self._signature(main)],
            "buffers": self._buffers,
        }
        return Table("Model", fields)

    def _main(self) -> Table:
        source, part = self._root["subgraphs"][self._index], self._part
        tensors = list(source["tensors"])
        for value, found in part.cuts.items():
            index = self._positions[value.name]
            tensors[index] = _as_input(tensors[index], value, found)
        cut = {self._positions[value.name] for value in part.cuts}
        operators = []
        for node in self.nodes:
            operator = source["operators"][part.graph.index(node)]
            outputs = list(operator.numbers("outputs"))
            for port in (port for port, index in enumerate(outputs) if index in cut):
                # An op that stays for one output must not write another that is now an input.
                index = outputs[port]
                tensors.append(source["tensors"][index].updated(name=f"{self._names[index]}_unused"))
                outputs[port] = len(tensors) - 1
            operators.append(operator.updated(outputs=outputs))
        inputs = [self._positions[name] for name in self.inputs]
        outputs = [self._positions[value.name] for value in part.outputs]
        for index in (*inputs, *outputs):
            tensors[index] = tensors[index].updated(name=self._names[index])
        return self._renumbered(
            source.updated(tensors=tensors, operators=operators, inputs=inputs, outputs=outputs)
        )

    def _renumbered(self, subgraph: Table) -> Table:
        """With only the tensors that it uses."""
        tensors, operators = subgraph["tensors"], subgraph["operators"]
        used = {*subgraph.numbers("inputs"), *subgraph.numbers("outputs")}
        for operator in operators:
            for side in SIDES:
                used.update(operator.numbers(side))
        for index in used.intersection(range(len(tensors))):
            used.update(scale_tensors(tensors[index]).values())
        used.discard(OMITTED)
        if not all(0 <= index < len(tensors) for index in used):
            raise InvalidOption("the model is damaged: it refers to a tensor that it lacks")
        numbers = {old: new for new, old in enumerate(sorted(used))}
        numbers[OMITTED] = OMITTED
        kept = [self._tensor(tensors[index], numbers) for index in sorted(used)]
        return _without_debugging(subgraph).updated(
            tensors=kept,
            operators=[self._operator(operator, numbers) for operator in operators],
            **{side: [numbers[index] for index in subgraph.numbers(side)] for side in ("inputs", "outputs")},
        )

    def _tensor(self, tensor: Table, numbers: Mapping[int, int]) -> Table:
        if tensor["external_buffer"]:
            raise InvalidOption(f"the values of {tensor['name']!r} are in another file, which is not read")
        return with_scale_tensors(tensor, numbers).updated(buffer=self._buffer(tensor["buffer"]))

    def _buffer(self, index: int) -> int:
        if index not in self._buffer_numbers:
            if index >= len(self._root["buffers"]):
                raise InvalidOption("the model is damaged: it refers to a buffer that it lacks")
            self._buffer_numbers[index] = len(self._buffers)
            self._buffers.append(self._root["buffers"][index])
        return self._buffer_numbers[index]

    def _operator(self, operator: Table, numbers: Mapping[int, int]) -> Table:
        changes: dict[str, object] = {
            side: [numbers[index] for index in operator.numbers(side)]
            for side in SIDES
            if side in operator.fields
        }
        changes["opcode_index"] = self._code_numbers.setdefault(
            operator["opcode_index"], len(self._code_numbers)
        )
        for name in (name for name in _OPTIONS if operator[name]):
            changes[name] = self._options(operator[name])
        return _without_debugging(operator).updated(**changes)

    def _options(self, options: Table) -> Table:
        for name, indices in subgraph_indices(options):
            numbers = [self._subgraph_numbers[index] for index in indices]
            is_list = TABLES[options.type][name].type not in SCALARS
            options = options.updated(**{name: numbers if is_list else numbers[0]})
        return options

    def _signature(self, main: Table) -> Table:
        """A tensor that the source's signature names keeps that name."""
        graph: Graph = self._part.graph
        fields: dict[str, object] = {
            "signature_key": next(iter(graph.body.signature_keys), "serving_default")
        }
        for side, ends in (("inputs", graph.inputs), ("outputs", graph.outputs)):
            aliases = {member.name: member.aliases[0] for member in ends if member.aliases}
            names = {index: main["tensors"][index]["name"] for index in main.numbers(side)}
            fields[side] = [
                Table("TensorMap", {"name": aliases.get(name, name), "tensor_index": index})
                for index, name in names.items()
            ]
        return Table("SignatureDef", fields)


def _as_input(tensor: Table, value: Value, found: ValueType) -> Table:
    if found.dtype in (None, "resource", "variant"):
        raise InvalidOption(
            f"{value.name!r} is {found.dtype or 'of no known type'}, so it cannot become an input"
        )
    tensor = tensor.updated(buffer=0, is_variable=False)
    if found.shape is None:
        return tensor
    signature = [size if isinstance(size, int) else -1 for size in found.shape]
    return tensor.updated(shape=[1 if size < 0 else size for size in signature], shape_signature=signature)


def scale_tensors(tensor: Table) -> dict[str, int]:
    """A tensor that is quantized in blocks has its scales and zero points in other tensors."""
    details = tensor["quantization"] and tensor["quantization"]["details"]
    if not details or "scales" not in TABLES[details.type]:
        return {}
    return {name: details[name] for name in ("scales", "zero_points")}


def with_scale_tensors(tensor: Table, numbers: Mapping[int, int]) -> Table:
    """`numbers` gives each tensor's new position."""
    if not (scales := scale_tensors(tensor)):
        return tensor
    details = tensor["quantization"]["details"].updated(**{name: numbers[n] for name, n in scales.items()})
    return tensor.updated(quantization=tensor["quantization"].updated(details=details))


def _without_debugging(table: Table) -> Table:
    return table.updated(debug_metadata_index=None) if "debug_metadata_index" in table.fields else table
