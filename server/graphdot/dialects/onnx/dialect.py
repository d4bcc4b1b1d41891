"""ONNX, as a dialect."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from graphdot.caching import lazy
from graphdot.dialects.base import ALL_EDITS, Checks, Dialect, LoadCheck, Writer
from graphdot.dialects.onnx import catalogue, checks, documentation
from graphdot.dialects.onnx.external import external_files
from graphdot.dialects.onnx.external_checks import check_external_data
from graphdot.dialects.onnx.naming import NAMING
from graphdot.dialects.onnx.reader import READERS
from graphdot.dialects.onnx.signatures import newest_opset
from graphdot.dialects.text_form import TextForm
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.scaling import Scaling
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.protobuf import binary
from graphdot.storage.sources import Source

if TYPE_CHECKING:
    from graphdot.dialects.editor import Editor
    from graphdot.dialects.text_saver import TextSaver
    from graphdot.runtimes.runner import Runner


class Onnx(Dialect):
    def warm_up(self) -> None:
        super().warm_up()
        newest_opset("")

    def read_binary(self, source: Source, form: str) -> Model:
        return binary.read_message(source, form, READERS)

    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        from graphdot.dialects.onnx.syntax.form import OnnxSyntax
        from graphdot.dialects.onnx.text_forms import Json, ProtobufText

        return {
            "model": ProtobufText("onnx.ModelProto"),
            "graph": ProtobufText("onnx.GraphProto"),
            "syntax": OnnxSyntax(),
            "json": Json(),
        }

    def as_text(self, model: Model) -> str:
        from graphdot.dialects.onnx.tensor_fields import TENSOR_FIELDS
        from graphdot.protobuf import printing

        return printing.as_text(model, TENSOR_FIELDS)

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        from graphdot.dialects.onnx.tensor_data import tensor_data

        return tensor_data(graph, member, tensor)

    def scaling(self, graph: Graph, node: Node, slot: int) -> Scaling | None:
        from graphdot.dialects.onnx.scaling import scaling

        return scaling(graph, node, slot)

    @property
    def writer(self) -> Writer:
        from graphdot.dialects.onnx.writer import OnnxWriter

        return OnnxWriter()

    def editor(self, model: Model) -> "Editor":
        from graphdot.dialects.onnx.editing.editor import OnnxEditor

        return OnnxEditor(model)

    @property
    def text_saver(self) -> "TextSaver":
        from graphdot.dialects.onnx.tensor_fields import TENSOR_FIELDS
        from graphdot.dialects.text_saver import TextSaver

        return TextSaver(READERS, TENSOR_FIELDS)

    def weight_files(self, model: Model, *, thorough: bool = False) -> list[Path]:
        return external_files(model, in_any_op=thorough)

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        return catalogue.offered_ops(graph, domain) if graph else {}

    def attribute_choices(self, signature: OpSignature, name: str) -> Sequence[str]:
        return catalogue.attribute_choices(signature, name)

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return documentation.op_text(signature)

    @property
    def load_check(self) -> LoadCheck:
        from graphdot.dialects.onnx.loading.check import LOAD_CHECK

        return LOAD_CHECK

    def runner(self, model: Model) -> "Runner":
        from graphdot.dialects.onnx.running.runner import OnnxRunner

        return OnnxRunner(model)

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        from graphdot.dialects.onnx.inference.engine import OnnxEngine

        return OnnxEngine()


DIALECT = Onnx(
    naming=NAMING,
    edits=ALL_EDITS,
    checks=Checks(
        of_members=[
            check_external_data,
            checks.check_members,
            checks.check_removed_ops,
            checks.check_node_names,
            checks.check_recursion,
        ],
        of_whole_file=[checks.check_opsets, checks.check_scopes],
    ),
)
