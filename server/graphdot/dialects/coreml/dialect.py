"""Core ML, as a dialect."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import get_args

from graphdot.caching import kept_on, lazy
from graphdot.dialects.base import Checks, Dialect
from graphdot.dialects.coreml import reader, tensors
from graphdot.dialects.coreml.checks import blobs_by_file, check_tensors, check_weight_files
from graphdot.dialects.coreml.members import Operation
from graphdot.dialects.coreml.signatures import Family, find_signature, op_names
from graphdot.dialects.text_form import TextForm
from graphdot.errors import UnreadableFile
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.storage.sources import Source


class CoreMl(Dialect):
    def read_binary(self, source: Source, form: str) -> Model:
        return reader.read_binary(source)

    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        from graphdot.dialects.coreml.text_reader import TEXT_FORM

        return {"text": TEXT_FORM}

    def as_text(self, model: Model) -> str:
        from graphdot.dialects.coreml import text

        return text.as_text(model)

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        if tensor.stored is None:
            raise UnreadableFile("its elements are no numbers")
        return tensors.data_of(graph.model, tensor)

    def weight_files(self, model: Model, *, thorough: bool = False) -> list[Path]:
        paths = (tensors.weights_path(model, location) for location in kept_on(model, blobs_by_file))
        return list(filter(None, paths))

    def other_files(self, model: Model) -> list[Path]:
        folders = model.path.parents[1:3] if model.path else ()
        is_package = len(folders) == 2 and folders[0].name == "Data"
        return [folders[1]] if is_package and (folders[1] / "Manifest.json").is_file() else []

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        used = {node.family for node in graph.nodes if isinstance(node, Operation)} if graph else ()
        families = [family for family in reversed(get_args(Family)) if family in used or not used]
        return {op: partial(find_signature, family, op) for family in families for op in op_names(family)}

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return OpText(signature.documentation)

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        from graphdot.dialects.coreml.inference import CoreMlEngine

        return CoreMlEngine()


DIALECT = CoreMl(checks=Checks([check_weight_files, check_tensors]), calls_by_position=False)
