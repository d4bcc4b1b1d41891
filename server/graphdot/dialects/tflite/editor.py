"""Changes the names and the outputs of a TensorFlow Lite model."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from graphdot.dialects.editor import Editor
from graphdot.dialects.tflite import appended
from graphdot.dialects.tflite.flatbuffer import Table
from graphdot.dialects.tflite.flatbuffer_writer import lay_out
from graphdot.dialects.tflite.manifest import IDENTIFIER
from graphdot.dialects.tflite.reader import DESCRIPTION, OMITTED, Stored, with_tables
from graphdot.dialects.tflite.writer import SIDES, chunks_of, scale_tensors, with_scale_tensors
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Member
from graphdot.ir.types import ValueType
from graphdot.storage.streams import Stream
from graphdot.text.wording import numbered

# It gives each tensor a place by its position, and by how long it lives.
_MEMORY_PLAN = "OfflineMemoryAllocation"
# It lists the ops that wait for others, by their positions.
_CONTROL_EDGES = "model_control_dependencies"


class TfliteEditor(Editor):
    """Tables are never changed, but replaced by copies."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        assert isinstance(model.stored, Stored)
        self._root = model.stored.root
        self._names = model.stored.tensor_names

    def result(self) -> Model:
        return with_tables(self.model, self._root)

    def rename_value(self, value: Value, name: str) -> None:
        tensors = list(self._subgraph(value.graph)["tensors"])
        tensors[self._index(value)] = tensors[self._index(value)].updated(name=name)
        self._update(value.graph, tensors=tensors)

    def rename_alias(self, old: str, new: str) -> None:
        def renamed(entries: list[Table]) -> list[Table]:
            return [entry.updated(name=new) if entry["name"] == old else entry for entry in entries]

        signatures = [
            signature.updated(inputs=renamed(signature["inputs"]), outputs=renamed(signature["outputs"]))
            for signature in self._root["signature_defs"]
        ]
        self._root = self._root.updated(signature_defs=signatures)

    def outputs(self) -> Mapping[str, Value]:
        graphs = [graph for graph in self.model.graphs if not graph.parent or graph.body.signature_keys]
        ends = ((end, graph.resolve(end.refs[0])) for graph in reversed(graphs) for end in graph.outputs)
        return {name: value for end, value in ends if value for name in (*end.aliases, end.name)}

    def add_output(self, value: Value, of_type: ValueType) -> None:
        index = self._index(value)
        self._set_outputs(value.graph, [*self._subgraph(value.graph).numbers("outputs"), index])
        for signature in self._signatures(value.graph):
            name = numbered([*(entry["name"] for entry in signature["outputs"]), value.name])[-1]
            entry = Table("TensorMap", {"name": name, "tensor_index": index})
            self._replace_signature(signature, outputs=[*signature["outputs"], entry])

    def drop_output(self, value: Value) -> Collection[Member]:
        index = self._index(value)
        self._set_outputs(
            value.graph, [n for n in self._subgraph(value.graph).numbers("outputs") if n != index]
        )
        for signature in self._signatures(value.graph):
            self._replace_signature(
                signature, outputs=[e for e in signature["outputs"] if e["tensor_index"] != index]
            )
        return [end for end in value.graph.outputs if end.name == value.name]

    def delete(self, graph: Graph, members: Collection[Member]) -> None:
        if not members:
            return
        table, gone = self._subgraph(graph), {name for member in members for name in member.defines}
        kept = [n for n, name in enumerate(self._names[self.model.graphs.index(graph)]) if name not in gone]
        kept = sorted(
            {*kept, *(n for at in kept for n in scale_tensors(table["tensors"][at]).values())} - {OMITTED}
        )
        numbers = {old: new for new, old in enumerate(kept)} | {OMITTED: OMITTED}

        def moved(owner: Table, *sides: str) -> Table:
            listed = (side for side in sides if side in owner.fields)
            return owner.updated(
                **{side: [numbers[n] for n in owner.numbers(side) if n in numbers] for side in listed}
            )

        operators = zip(graph.nodes, table["operators"], strict=True)
        self._update(
            graph,
            **moved(table, "inputs", "outputs").fields
            | {
                "tensors": [with_scale_tensors(table["tensors"][n], numbers) for n in kept],
                "operators": [moved(operator, *SIDES) for node, operator in operators if node not in members],
            },
        )
        for signature in self._signatures(graph):
            sides = {
                side: [
                    e.updated(tensor_index=numbers[e["tensor_index"]])
                    for e in signature[side]
                    if e["tensor_index"] in numbers
                ]
                for side in ("inputs", "outputs")
            }
            self._replace_signature(signature, **sides)
        self._drop_metadata(_CONTROL_EDGES)
        self._empty_buffers({tensor["buffer"] for tensor in table["tensors"]})

    def encoded(self, file: Path) -> Iterator[bytes]:
        assert self.model.source
        length = 0
        for chunk in chunks_of(lay_out(self._root, IDENTIFIER), Stream.whole(self.model.source)):
            length += len(chunk)
            yield chunk
        yield appended.moved(self.model.source, length)

    def _set_outputs(self, graph: Graph, outputs: list[int]) -> None:
        self._update(graph, outputs=outputs)
        self._drop_metadata(_MEMORY_PLAN)
        if any(entry["name"] == DESCRIPTION for entry in self._root["metadata"]):
            self.notes.append("Its metadata still describes the old outputs.")

    def _drop_metadata(self, name: str) -> None:
        kept = [entry for entry in self._root["metadata"] if entry["name"] != name]
        if len(kept) < len(self._root["metadata"]):
            self._root = self._root.updated(metadata=kept)
            self.notes.append(f"Its metadata {name} no longer holds, and is left out.")

    def _empty_buffers(self, candidates: set[int]) -> None:
        """Those that nothing uses. The others keep their numbers."""
        users = [*self._root["metadata"], *(t for graph in self._root["subgraphs"] for t in graph["tensors"])]
        unused = candidates - {user["buffer"] for user in users}
        buffers = [
            Table("Buffer") if n in unused else buffer for n, buffer in enumerate(self._root["buffers"])
        ]
        self._root = self._root.updated(buffers=buffers)

    def _index(self, value: Value) -> int:
        return self._names[self.model.graphs.index(value.graph)].index(value.name)

    def _subgraph(self, graph: Graph) -> Table:
        table: Table = self._root["subgraphs"][self.model.graphs.index(graph)]
        return table

    def _update(self, graph: Graph, **changes: object) -> None:
        subgraphs = list(self._root["subgraphs"])
        subgraphs[self.model.graphs.index(graph)] = self._subgraph(graph).updated(**changes)
        self._root = self._root.updated(subgraphs=subgraphs)

    def _signatures(self, graph: Graph) -> list[Table]:
        index = self.model.graphs.index(graph)
        return [
            signature for signature in self._root["signature_defs"] if signature["subgraph_index"] == index
        ]

    def _replace_signature(self, old: Table, **changes: object) -> None:
        signatures = [
            old.updated(**changes) if each is old else each for each in self._root["signature_defs"]
        ]
        self._root = self._root.updated(signature_defs=signatures)
