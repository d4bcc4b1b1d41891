"""A TensorFlow Lite FlatBuffer as a model of the IR."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, Literal

from graphdot.dialects.tflite import appended
from graphdot.dialects.tflite.flatbuffer import Extent, Reader, Table, damaged
from graphdot.dialects.tflite.members import Operator, Subgraph, TensorValue, model_of
from graphdot.dialects.tflite.options import builtin_attributes, custom_attributes
from graphdot.dialects.tflite.schema import ENUMS
from graphdot.dialects.tflite.tensors import Contents, bytes_tensor, read_type, stored_tensor, with_blocks
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.limits import MAX_LOADED_TENSOR_BYTES
from graphdot.storage.sources import Source
from graphdot.text.wording import counted, first_few, numbered

# In place of a tensor's index, for an optional input that is left out.
OMITTED = -1
# The metadata that describes the inputs, the outputs and the appended files.
DESCRIPTION = "TFLITE_METADATA"
# A delegate's compiled program can be most of the file. Larger options stay on disk, like weights.
_MOST_DECODED_OPTION_BYTES = 1 << 20
_RUNTIME_VERSION = "min_runtime_version"
_MOST_VERSION_BYTES = 64
_SCHEMA_VERSION = 3


@dataclass(frozen=True)
class Stored:
    """What a binary model's `stored` is here: its tables, and the names that its tensors were given."""

    root: Table
    # For each subgraph.
    tensor_names: Sequence[Sequence[str]]


def read_binary(source: Source) -> Model:
    with source.open() as file:
        reader = Reader(file)
        root = reader.root("Model")
        if root["version"] != _SCHEMA_VERSION or not root["subgraphs"]:
            raise damaged(
                f"it has schema version {root['version']} and {counted(len(root['subgraphs']), 'subgraph')}"
            )
        _bring_inside(reader, root)
        return _read_tables(source, file, reader, root)


def with_tables(model: Model, root: Table) -> Model:
    """A binary model with changed tables, whose extents are still those of its file."""
    assert model.source
    with model.source.open() as file:
        return replace(_read_tables(model.source, file, Reader(file), root), path=model.path)


def _read_tables(source: Source, file: BinaryIO, reader: Reader, root: Table) -> Model:
    names = numbered([table["name"] or f"subgraph_{n}" for n, table in enumerate(root["subgraphs"])])
    readers = [_SubgraphReader(source, reader, root, index, names) for index in range(len(names))]
    subgraphs = [subgraph.read() for subgraph in readers]
    header = _header(reader, root, file)
    stored = Stored(root, [subgraph.tensor_names for subgraph in readers])
    return replace(model_of(subgraphs, header), source=source, stored=stored)


def _bring_inside(reader: Reader, root: Table) -> None:
    """Past 2 GB, buffers and custom options lie after the FlatBuffer. An offset of 1 only holds a place."""
    places = [(buffer, "data", "offset", "size") for buffer in root["buffers"]]
    large = ("custom_options", "large_custom_options_offset", "large_custom_options_size")
    places += [(operator, *large) for subgraph in root["subgraphs"] for operator in subgraph["operators"]]
    for table, name, offset, size in places:
        start = table.fields.pop(offset, 0)
        length = table.fields.pop(size, 0)
        if start > 1:
            table.fields[name] = reader.extent(start, length)


def _header(reader: Reader, root: Table, file: BinaryIO) -> dict[str, str]:
    entries = {
        entry["name"]: _at(root["buffers"], entry["buffer"], "buffer")["data"] for entry in root["metadata"]
    }
    version = entries.pop(_RUNTIME_VERSION, None) or Extent(0, 0)
    padded = reader.load(version.offset, min(version.length, _MOST_VERSION_BYTES))
    names = appended.names(file) if DESCRIPTION in entries else []
    return {
        "description": root["description"],
        _RUNTIME_VERSION: padded.rstrip(b"\0").decode(errors="replace"),
        "metadata": first_few(sorted(entries), 20) if entries else "",
        "appended_files": first_few(names, 20) if names else "",
    }


def _at(tables: Sequence[Table], index: int, what: str) -> Table:
    if not 0 <= index < len(tables):
        raise damaged(f"it refers to {what} {index:,}, and has {counted(len(tables), what)}")
    return tables[index]


class _SubgraphReader:
    def __init__(
        self, source: Source, reader: Reader, root: Table, index: int, subgraph_names: Sequence[str]
    ) -> None:
        self._source = source
        self._reader = reader
        self._root = root
        self._subgraph_names = subgraph_names
        self._name = subgraph_names[index]
        self._is_main = index == 0
        self._table = root["subgraphs"][index]
        self._tensors: Sequence[Table] = self._table["tensors"]
        self._signatures = [entry for entry in root["signature_defs"] if entry["subgraph_index"] == index]
        # Tensors are known by their positions, so their names may be missing or repeat.
        self.tensor_names = numbered(
            [table["name"] or f"tensor_{n}" for n, table in enumerate(self._tensors)]
        )
        # Converters from before `has_rank` wrote scalars and unknown ranks alike.
        self._marks_ranks = any(table["has_rank"] for table in self._tensors)

    def read(self) -> Subgraph:
        inputs = self._table.numbers("inputs")
        outputs = self._table.numbers("outputs")
        operators = [self._operator(table) for table in self._table["operators"]]
        members: list[Member] = [
            self._end("input", index) for index in dict.fromkeys(inputs) if index != OMITTED
        ]
        computed = {index for table in self._table["operators"] for index in table.numbers("outputs")}
        # To the runtime, an input with values is a constant. A callee's go by position, so they stay.
        computed.update(index for index in inputs if not (self._is_main and self._data(index)))
        members += self._stored(computed)
        members += operators
        members += [self._end("output", index) for index in outputs if index != OMITTED]
        return Subgraph(self._name, members, tuple(entry["signature_key"] for entry in self._signatures))

    def _tensor_name(self, index: int) -> str:
        if index == OMITTED:
            return ""
        _at(self._tensors, index, "tensor")
        return self.tensor_names[index]

    def _type(self, index: int, *, rank_is_known: bool) -> ValueType:
        if index == OMITTED:
            return UNKNOWN
        return read_type(_at(self._tensors, index, "tensor"), rank_is_known=rank_is_known)

    def _end(self, role: Literal["input", "output"], index: int) -> TensorValue:
        listed = (entry for signature in self._signatures for entry in signature[f"{role}s"])
        aliases = tuple(dict.fromkeys(entry["name"] for entry in listed if entry["tensor_index"] == index))
        of_type = self._type(index, rank_is_known=role == "input" and not self._marks_ranks)
        return TensorValue(role, self._tensor_name(index), of_type, aliases=aliases)

    def _stored(self, computed: set[int]) -> Iterator[TensorValue]:
        """The constants and variables. Any other tensor that nothing computes is not defined."""
        for index, table in enumerate(self._tensors):
            if index in computed:
                continue
            name = self.tensor_names[index]
            of_type = self._with_blocks(table, self._type(index, rank_is_known=True))
            if table["is_variable"]:
                yield TensorValue("variable", name, of_type)
            elif constant := self._constant(index, of_type):
                yield TensorValue("constant", name, of_type, constant=constant)

    def _with_blocks(self, table: Table, of_type: ValueType) -> ValueType:
        details = table["quantization"] and table["quantization"]["details"]
        if not details or details.type != "BlockwiseQuantization":
            return of_type
        scales = self._constant_at(details["scales"])
        zero_points = self._constant_at(details["zero_points"])
        if scales is None or (zero_points is None and details["zero_points"] != OMITTED):
            return of_type
        return with_blocks(of_type, details, scales, zero_points, self._source)

    def _constant_at(self, index: int) -> Tensor | None:
        if not 0 <= index < len(self._tensors):
            return None
        return self._constant(index, self._type(index, rank_is_known=True))

    def _data(self, index: int) -> Extent | None:
        # Buffer 0 is the empty one, which some files leave out.
        if index == OMITTED or not (buffer := self._tensors[index]["buffer"]):
            return None
        data: Extent | None = _at(self._root["buffers"], buffer, "buffer")["data"]
        return data if data and data.length else None

    def _constant(self, index: int, of_type: ValueType) -> Tensor | None:
        table, data = self._tensors[index], self._data(index)
        if data is None:
            if table["external_buffer"]:
                return stored_tensor(of_type, Contents(None))
            return stored_tensor(of_type, Contents(b"")) if of_type.size == 0 else None
        if data.length <= MAX_LOADED_TENSOR_BYTES and not table["sparsity"]:
            return stored_tensor(of_type, Contents(self._reader.load_shared(data)))
        return stored_tensor(of_type, Contents(data, table["sparsity"]))

    def _operator(self, table: Table) -> Operator:
        code = _at(self._root["operator_codes"], table["opcode_index"], "operator code")
        # The first field ran out at 127. Files have either, or both.
        number = max(code["builtin_code"], code["deprecated_builtin_code"])
        op = ENUMS["BuiltinOperator"].get(number, f"BUILTIN_{number}")
        is_custom = op == "CUSTOM"
        options: dict[str, Attribute] = {}
        for builtin in filter(None, (table["builtin_options"], table["builtin_options2"])):
            options |= builtin_attributes(builtin, self._subgraph_names)
        if is_custom:
            op = code["custom_code"]
            options |= self._custom_options(op, table["custom_options"])
        if code["version"] > 1:
            options["op_version"] = Attribute("int", code["version"])
        outputs = table.numbers("outputs")
        return Operator(
            op,
            is_custom,
            tuple(map(self._tensor_name, table.numbers("inputs"))),
            tuple(map(self._tensor_name, outputs)),
            tuple(self._type(index, rank_is_known=False) for index in outputs),
            options,
        )

    def _custom_options(self, op: str, extent: Extent | None) -> dict[str, Attribute]:
        if not (extent and extent.length):
            return {}
        if extent.length <= _MOST_DECODED_OPTION_BYTES:
            decoded = custom_attributes(op, self._reader.load(*extent))
            if decoded is not None:
                return dict(decoded)
        data = self._reader.load(*extent) if extent.length <= MAX_LOADED_TENSOR_BYTES else extent
        return {"custom_options": Attribute("tensor", bytes_tensor(data))}
