"""The server's side of a run in ONNX Runtime."""

from collections import Counter
from pathlib import Path

from graphdot.caching import lazy
from graphdot.dialects.onnx.external import external_stream, external_tensors
from graphdot.dialects.onnx.reader import READERS
from graphdot.dialects.onnx.running.program import Program, Step
from graphdot.dialects.onnx.running.quantized import output_quantizations
from graphdot.dialects.onnx.running.runtime import ONNX_RUNTIME
from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.values import DTYPES, dtype_name
from graphdot.dialects.onnx.writer import OnnxEncoder
from graphdot.ir.graph import Value
from graphdot.ir.members import Node
from graphdot.ir.part import called_functions
from graphdot.ir.quantization import Quantization
from graphdot.protobuf import binary, encoding, wire
from graphdot.protobuf.pieces import Piece, copied, function_piece
from graphdot.runtimes import runner
from graphdot.runtimes.messages import Chunk, Kernel
from graphdot.runtimes.runner import Runner, chunks
from graphdot.storage.versions import FileVersion

_HAZARDS = {
    **dict.fromkeys(("PyOp", "PythonOp", "PythonOpGrad", "ATen", "TritonOp"), runner.CALLS_PYTHON),
    **dict.fromkeys(("SaveCheckpoint", "Save", "WriteFile"), runner.WRITES_FILES),
    "ImageReader": runner.READS_FILES,
    **dict.fromkeys(("EPContext", "Snpe"), runner.LOADS_CODE),
    **dict.fromkeys(
        ("Send", "Recv", "AllReduce", "AllGather", "AllToAll", "NcclAllReduce", "NcclAllGather"),
        runner.USES_NETWORK,
    ),
    **dict.fromkeys(
        ("AzureTextToText", "AzureTritonInvoker", "AzureAudioToText", "OpenAIAudioToText"),
        runner.USES_NETWORK,
    ),
}
# With more in external files, the whole model might not fit one message, so the runtime reads them itself.
_MOST_TAKEN_INSIDE = 1 << 30
_ELEMENT_TYPES = {
    name.lower(): (number, dtype_name(number) or "")
    for name, number in message_type("onnx.TensorProto").new.DataType.items()
}


class OnnxRunner(Runner):
    runtime = ONNX_RUNTIME
    channel_axis = 1

    def obstacle(self) -> str:
        is_model = self.model.proto.DESCRIPTOR.name == "ModelProto"
        return "" if is_model else "it is a bare graph, which names no opset"

    def hazard(self, node: Node) -> str:
        return "" if node.callees(self.graph) else _HAZARDS.get(node.op, "")

    def quantization(self, value: Value) -> Quantization | None:
        return self._quantizations.get(value.name)

    def program(self) -> Program:
        graph = self.graph
        order = graph.topological_order()
        nodes = {node: self._node(node) for node in order}
        weights = {
            member.name: self._field(
                "GraphProto",
                "sparse_initializer" if member.constant and member.constant.sparse else "initializer",
                Piece(member.proto, graph, member),
            )
            for member in graph.initializers
        }
        constants = weights | {
            node.defines[0]: nodes[node] for node in order if node.constant and node.defines
        }
        interface = copied(graph.proto, "node", "initializer", "sparse_initializer")
        functions = [
            self._field("ModelProto", "functions", function_piece(f, "node")) for f in graph.functions
        ]
        return {
            "header": copied(self.model.proto, "graph", "functions", "training_info").SerializeToString(),
            "functions": functions,
            "interface": [interface.SerializeToString()],
            "steps": [self._step(node, nodes[node], constants) for node in order],
            "constants": constants,
            "initializers": list(weights),
            "element_types": _ELEMENT_TYPES,
            "folder": str(self.model.path.absolute().parent) if self.model.path else "",
        }

    def completed(self, kernels: list[Kernel], folder: Path) -> list[Kernel]:
        """A profile names no tensors, but the graph that was optimized does."""
        saved = folder / "optimized.onnx"
        if not saved.exists():
            return kernels
        nodes = binary.read_message(FileVersion(saved), "onnx.ModelProto", READERS).main.nodes
        named = {node.name: node for node in nodes}
        # The kernels of a subgraph are left out, since their owner's time includes theirs.
        has_bodies = any(node.bodies for node in nodes)
        return [
            {**kernel, "inputs": list(node.uses), "outputs": list(node.defines)} if node else kernel
            for kernel in kernels
            if (node := named.get(kernel["name"])) or not has_bodies
        ]

    def _step(self, node: Node, encoded: list[Chunk], constants: dict[str, list[Chunk]]) -> Step:
        graph = self.graph
        uses = [name for name in dict.fromkeys(node.uses) if name]
        stated = zip(node.defines, node.declared_types(graph), strict=False)
        numbers = {name: DTYPES.get(found.dtype, 0) for name, found in stated if found.dtype}
        return {
            "position": graph.index(node),
            "node": encoded,
            "reads": [name for name in uses if name not in constants],
            "constants": [name for name in uses if name in constants],
            "writes": {name: numbers.get(name, 0) for name in node.defines if name},
            "functions": [graph.functions.index(function) for function in called_functions(graph, [node])],
        }

    def _node(self, node: Node) -> list[Chunk]:
        message = node.proto
        # A profile tells nodes by their names.
        if not node.name and self._labels[node.label] == 1:
            message = copied(message)
            message.name = node.label
        return self._field("GraphProto", "node", Piece(message, self.graph, node))

    def _field(self, of: str, name: str, piece: Piece) -> list[Chunk]:
        runs = self._encoder.binary(piece)
        number = message_type(f"onnx.{of}").fields[name].number
        return chunks([wire.delimiter(number, encoding.length(runs)), *runs])

    @lazy
    def _encoder(self) -> encoding.Encoder:
        held = external_tensors(self.model, in_any_op=True).values()
        size = sum(external_stream(self.model, payload).length for found in held for *_, payload in found)
        return OnnxEncoder() if size <= _MOST_TAKEN_INSIDE else encoding.Encoder()

    @lazy
    def _labels(self) -> Counter[str]:
        return Counter(node.label for node in self.graph.nodes)

    @lazy
    def _quantizations(self) -> dict[str, Quantization]:
        return output_quantizations(self.graph)
