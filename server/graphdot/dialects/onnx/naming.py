"""The places outside its graphs where ONNX repeats names, and what a graph may give as its output."""

from collections.abc import Mapping, Sequence

from graphdot.dialects.naming import Naming
from graphdot.dialects.onnx.signatures import first_opset
from graphdot.errors import Refused
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Node
from graphdot.text.wording import quoted


class _OnnxNaming(Naming):
    def is_built_in(self, function: Graph, name: str) -> bool:
        is_in_default_domain = function.body.call_name == function.name
        return is_in_default_domain and first_opset("", name) is not None

    def serialized_mentions(self, graph: Graph) -> Mapping[str, Sequence[bytes]]:
        holders = {
            "the model's training_info": list(getattr(graph.model.proto, "training_info", ())),
            "a node's sharding spec": [c for node in graph.nodes for c in node.proto.device_configurations],
        }
        return {where: [message.SerializeToString() for message in held] for where, held in holders.items()}

    def check_returnable(self, graph: Graph, value: Value) -> None:
        is_argument = graph.kind == "function" and not isinstance(value.producer, Node)
        if graph.kind != "main" and (value.graph is not graph or is_argument):
            raise Refused(f"a {graph.kind} must compute its output, and cannot pass on {quoted(value.name)}")


NAMING = _OnnxNaming(
    value_places={("quantization_annotation", "tensor_name"), ("quant_parameter_tensor_names", "value")}
)
