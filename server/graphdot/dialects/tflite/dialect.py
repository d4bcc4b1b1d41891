"""TensorFlow Lite, as a dialect."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from graphdot.caching import lazy
from graphdot.dialects.base import Checks, Dialect, LoadCheck, SpecialAttributes, Writer
from graphdot.dialects.naming import Naming
from graphdot.dialects.text_form import TextForm
from graphdot.dialects.tflite import reader, tensors
from graphdot.dialects.tflite.checks import check_calls, check_dtypes, check_order, check_tensors
from graphdot.dialects.tflite.signatures import find_signature, op_names
from graphdot.errors import Refused
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.storage.sources import Source

if TYPE_CHECKING:
    from graphdot.dialects.editor import Editor
    from graphdot.runtimes.runner import Runner


class Tflite(Dialect):
    def warm_up(self) -> None:
        super().warm_up()
        op_names()

    def read_binary(self, source: Source, form: str) -> Model:
        return reader.read_binary(source)

    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        from graphdot.dialects.tflite.text_reader import TEXT_FORM

        return {"text": TEXT_FORM}

    def as_text(self, model: Model) -> str:
        from graphdot.dialects.tflite import text

        return text.as_text(model)

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        return tensors.tensor_data(tensor, graph.model.source)

    @property
    def writer(self) -> Writer:
        from graphdot.dialects.tflite.writer import TfliteWriter

        return TfliteWriter()

    def check_editable(self, model: Model) -> None:
        if model.text:
            raise Refused("this text has no weights and cannot be written; edit the .tflite file")

    def editor(self, model: Model) -> "Editor":
        from graphdot.dialects.tflite.editor import TfliteEditor

        return TfliteEditor(model)

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        return {op: partial(find_signature, op) for op in op_names()}

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return OpText(signature.documentation if find_signature(signature.name) is signature else "")

    @property
    def load_check(self) -> LoadCheck:
        from graphdot.dialects.tflite.loading.check import LOAD_CHECK

        return LOAD_CHECK

    def runner(self, model: Model) -> "Runner":
        from graphdot.dialects.tflite.running.runner import TfliteRunner

        return TfliteRunner(model)

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        from graphdot.dialects.tflite.inference import TfliteEngine

        return TfliteEngine()


DIALECT = Tflite(
    naming=Naming(names_nodes=False),
    edits=("rename", "add-output", "drop-output"),
    expands_sparse=True,
    special_attributes=SpecialAttributes(implied={"op_version": Attribute("int", 1)}),
    checks=Checks([check_order, check_calls, check_dtypes, check_tensors]),
)
