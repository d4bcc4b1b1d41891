"""OpenVINO, as a dialect."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from graphdot.dialects.base import Checks, Dialect
from graphdot.dialects.openvino import compression
from graphdot.dialects.openvino.checks import check_constants, check_weights_file
from graphdot.dialects.openvino.signatures import find_signature, op_names
from graphdot.dialects.openvino.text_form import Xml
from graphdot.dialects.openvino.weights import weights_of, weights_path
from graphdot.dialects.text_form import TextForm
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.scaling import Scaling
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData

_FORMS = {"xml": Xml()}


class Openvino(Dialect):
    @property
    def text_forms(self) -> Mapping[str, TextForm]:
        return _FORMS

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        assert tensor.payload
        return weights_of(graph.model).data(tensor.type, tensor.payload)

    def scaling(self, graph: Graph, node: Node, slot: int) -> Scaling | None:
        return compression.scaling(graph, node)

    def weight_files(self, model: Model, *, thorough: bool = False) -> list[Path]:
        return [weights_path(model.path)] if model.path else []

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        return {op: partial(find_signature, op) for op in op_names()}

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return OpText(signature.documentation)

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        from graphdot.dialects.openvino.inference import OpenvinoEngine

        return OpenvinoEngine()


DIALECT = Openvino(checks=Checks([check_weights_file, check_constants]))
