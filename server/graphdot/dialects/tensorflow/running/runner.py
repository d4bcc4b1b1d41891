"""The server's side of a run in TensorFlow."""

from graphdot.dialects.tensorflow.draft import loop_depths
from graphdot.dialects.tensorflow.running.hazards import hazard
from graphdot.dialects.tensorflow.running.program import Program
from graphdot.ir.graph import Value
from graphdot.ir.members import Node
from graphdot.protobuf.encoding import Encoder
from graphdot.protobuf.pieces import Piece, copied, function_piece
from graphdot.runtimes.host import Runtime
from graphdot.runtimes.runner import Port, Runner, chunks, stated_type
from graphdot.text.wording import quoted

TENSORFLOW = Runtime(
    "TensorFlow",
    "tensorflow",
    "tensorflow",
    f"{__package__}.worker",
    {"CUDA_VISIBLE_DEVICES": "-1", "TF_CPP_MIN_LOG_LEVEL": "2"},
)


class TensorflowRunner(Runner):
    runtime = TENSORFLOW

    def obstacle(self) -> str:
        if self.model.companion:
            return "its weights are in a companion file; run that one"
        for node in (node for graph in self.model.graphs for node in graph.nodes if node.info.is_variable):
            return f"it is not frozen: the value of the variable {quoted(node.label)} is not in the graph"
        return ""

    def hazard(self, node: Node) -> str:
        return "" if node.function(self.graph) else hazard(node.op)

    def inputs(self) -> list[Port]:
        aliases = {member.refs[0].symbol: (member.name,) for member in self.graph.inputs if member.refs}
        placeholders = (node for node in self.graph.nodes if node.info.is_input)
        return [
            self._port(node, aliases.get(node.name, ()))._replace(
                optional=not all(r.control for r in node.refs)
            )
            for node in placeholders
        ]

    def outputs(self) -> list[Port]:
        """Where the file declares none, the values that nothing reads."""
        ends = (n for n in self.graph.output_nodes() if n.inputs and n.output_count(self.graph) != 0)
        return super().outputs() or [self._port(node, ()) for node in ends]

    def program(self) -> Program:
        graph = self.graph
        functions = [("function", function_piece(function, "node_def")) for function in graph.functions]
        children = [("node", Piece(node.proto, graph, node)) for node in graph.nodes]
        children.append(("library", Piece(copied(graph.proto.library, "function"), graph, None, functions)))
        root = Piece(copied(graph.proto, "node", "library", "debug_info"), graph, None, children)
        depth = loop_depths(graph)
        outside = [at for at in graph.wiring.acyclic_order if at < len(graph.nodes) and depth[at] <= 0]
        return {
            "graph": chunks(Encoder().binary(root)),
            "steps": [(at, graph.nodes[at].name) for at in outside],
            "outputs": [port.value.name for port in self.outputs()],
        }

    def _port(self, node: Node, aliases: tuple[str, ...]) -> Port:
        value = Value(self.graph, node, 0)
        return Port(value, stated_type(value), (*aliases, node.name, value.name))
