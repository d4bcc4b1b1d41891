"""The server's side of a run in LiteRT."""

from graphdot.dialects.tflite import flex
from graphdot.dialects.tflite.reader import Stored
from graphdot.dialects.tflite.running.program import Program
from graphdot.dialects.tflite.running.runtime import LITERT
from graphdot.ir.members import Node
from graphdot.runtimes.runner import Runner, chunks
from graphdot.storage.streams import Stream
from graphdot.text.wording import quoted


class TfliteRunner(Runner):
    runtime = LITERT

    def obstacle(self) -> str:
        return (
            "" if isinstance(self.model.stored, Stored) else "this text has no weights; run the .tflite file"
        )

    def hazard(self, node: Node) -> str:
        return flex.hazard(node.op) if flex.is_flex(node.op) else ""

    def notes(self) -> list[str]:
        own = self.graph.body.signature_keys
        has_others = any(function.body.signature_keys for function in self.graph.functions)
        return [f"Of its signatures, only {quoted(own[0])} is run."] if own and has_others else []

    def program(self) -> Program:
        model, nodes = self.model, self.graph.nodes
        assert isinstance(model.stored, Stored) and model.source
        return {
            "file": chunks([Stream.whole(model.source)]),
            "tensors": list(model.stored.tensor_names[0]),
            "operators": [node.name for node in nodes],
            "callers": [at for at, node in enumerate(nodes) if node.callees(self.graph)],
        }
