"""Keras, as a dialect."""

from collections.abc import Callable, Mapping
from functools import partial

from graphdot.caching import lazy
from graphdot.dialects.base import Checks, Dialect
from graphdot.dialects.keras import catalogue, reader, tensors
from graphdot.dialects.keras.checks import check_weights
from graphdot.dialects.text_form import TextForm
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.storage.sources import Source


class Keras(Dialect):
    def warm_up(self) -> None:
        super().warm_up()
        catalogue.names("layer")

    def read_binary(self, source: Source, form: str) -> Model:
        return reader.read_archive(source) if form == "archive" else reader.read_hdf5(source)

    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        from graphdot.dialects.keras.text_reader import TEXT_FORM

        return {"text": TEXT_FORM}

    def as_text(self, model: Model) -> str:
        from graphdot.dialects.keras import text

        return text.as_text(model)

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        return tensors.tensor_data(tensor)

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        families = reversed(catalogue.FAMILIES)
        return {
            op: partial(catalogue.signature, kind, op) for kind in families for op in catalogue.names(kind)
        }

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return OpText(signature.documentation)

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        from graphdot.dialects.keras.inference import KerasEngine

        return KerasEngine()


DIALECT = Keras(checks=Checks([check_weights]))
