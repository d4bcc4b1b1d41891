"""TensorFlow Lite, as a dialect."""

from collections.abc import Callable, Mapping
from functools import partial

from graphdot.dialects.base import Checks, Dialect
from graphdot.dialects.text_form import SchemalessForm
from graphdot.dialects.tflite import reader, tensors, text, text_reader
from graphdot.dialects.tflite.checks import check_calls, check_dtypes, check_order, check_tensors
from graphdot.dialects.tflite.inference import TfliteEngine
from graphdot.dialects.tflite.signatures import find_signature, signatures
from graphdot.dialects.tflite.writer import TfliteWriter
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.model import Model
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.protobuf.completion import CompletionRules
from graphdot.storage.sources import Source


class Tflite(Dialect):
    def read_binary(self, source: Source, form: str) -> Model:
        return reader.read_binary(source)

    def as_text(self, model: Model) -> str:
        return text.as_text(model)

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        return tensors.tensor_data(tensor, graph.model.source)

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        return {op: partial(find_signature, op) for op in signatures()}

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return OpText(signature.documentation if find_signature(signature.name) is signature else "")

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        return TfliteEngine()


_RULES = CompletionRules(
    wanted={("operator", "op"): "op", ("operator", "input"): "input", ("option", "function"): "function"},
    node_fields=["operator"],
    fields=text_reader.FIELDS,
)

DIALECT = Tflite(
    text_forms={"text": SchemalessForm(text_reader.read_text, _RULES)},
    checks=Checks([check_order, check_calls, check_dtypes, check_tensors]),
    writer=TfliteWriter(),
)
