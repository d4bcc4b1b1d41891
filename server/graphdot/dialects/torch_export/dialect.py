"""PyTorch's exported programs, as a dialect."""

from collections.abc import Callable, Mapping
from functools import partial

from graphdot.caching import lazy
from graphdot.dialects.base import Checks, Dialect
from graphdot.dialects.text_form import TextForm
from graphdot.dialects.torch_export import reader, signatures, tensors
from graphdot.dialects.torch_export.checks import check_calls, check_tensors
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.storage.sources import Source


class TorchExport(Dialect):
    def warm_up(self) -> None:
        super().warm_up()
        signatures.op_names()

    def read_binary(self, source: Source, form: str) -> Model:
        return reader.read_archive(source)

    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        from graphdot.dialects.torch_export.text_reader import TEXT_FORM

        return {"text": TEXT_FORM}

    def as_text(self, model: Model) -> str:
        from graphdot.dialects.torch_export import text

        return text.as_text(model)

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        return tensors.tensor_data(tensor)

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        return {op: partial(signatures.find_signature, op) for op in signatures.op_names()}

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return OpText(signatures.description(signature.name))

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        from graphdot.dialects.torch_export.inference import TorchEngine

        return TorchEngine()


DIALECT = TorchExport(checks=Checks([check_calls, check_tensors]))
