"""The server's side of TensorFlow's shape inference."""

from collections.abc import Mapping

from graphdot.inference.engine import Frameworks, Inference
from graphdot.inference.remote import PATIENCE_SECONDS, RemoteEngine, plain_type
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.signature import Parameter
from graphdot.workers.supervisor import Worker, WorkerError, WorkerUnavailable

_ENVIRONMENT = {"CUDA_VISIBLE_DEVICES": "-1", "TF_CPP_MIN_LOG_LEVEL": "2", "TF_ENABLE_ONEDNN_OPTS": "0"}
_ADVICE = (
    "Install GraphDot's extra `tensorflow` (or `pip install tensorflow`),"
    " or name a Python interpreter that has it."
)


class TensorflowEngine(RemoteEngine):
    def __init__(self, frameworks: Frameworks) -> None:
        worker = Worker(
            "TensorFlow's shape inference",
            f"{__package__}.worker",
            python=frameworks.python,
            environment=_ENVIRONMENT,
            patience=PATIENCE_SECONDS,
        )
        super().__init__(worker)
        self._libraries = list(frameworks.op_libraries)

    def pinnable_inputs(self, graph: Graph) -> dict[str, Member]:
        """A SavedModel's input goes by its name in a signature, and by its placeholder's."""
        placeholders: dict[str, Member] = {node.name: node for node in graph.nodes if node.info.is_input}
        aliases = {
            alias.name: placeholders[alias.refs[0].symbol]
            for signature in reversed(graph.signatures)
            for alias in graph.declared
            if alias.role == "input" and alias.signature == signature and alias.refs[0].symbol in placeholders
        }
        return aliases | placeholders

    def argument(self, dims: Mapping[str, int]) -> object:
        return self._libraries, dict(dims)

    def signature(self, function: Graph) -> object:
        signature = function.signature
        assert signature
        stated = [plain_type(p.stated._replace(dtype=p.dtype)) for p in signature.inputs]
        inputs, outputs = (list(map(_argument, side)) for side in (signature.inputs, signature.outputs))
        return inputs, outputs, list(signature.attributes), stated

    def failure(self, error: WorkerError) -> Inference:
        if not isinstance(error, WorkerUnavailable):
            return super().failure(error)
        cause = str(error).partition(" failed: ")[2]
        return Inference(
            notes=[f"Inferring shapes needs TensorFlow ({cause}). {_ADVICE}"], framework_missing=True
        )


def _argument(parameter: Parameter) -> tuple[str, str | None, str, str]:
    is_list = parameter.type_variable == parameter.count_attribute
    return (
        parameter.name,
        parameter.dtype,
        "" if is_list else parameter.type_variable,
        parameter.count_attribute,
    )
