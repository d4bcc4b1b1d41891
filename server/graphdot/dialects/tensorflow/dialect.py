"""TensorFlow, as a dialect."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from graphdot.caching import lazy
from graphdot.dialects.base import ALL_EDITS, Checks, Dialect, SpecialAttributes, Variable, Writer
from graphdot.dialects.tensorflow import companion, documentation, saved_model
from graphdot.dialects.tensorflow.checks import check_nodes, check_result_types
from graphdot.dialects.tensorflow.debug_info import attach_frames
from graphdot.dialects.tensorflow.manifest import EVENTS
from graphdot.dialects.tensorflow.naming import NAMING
from graphdot.dialects.tensorflow.reader import READERS
from graphdot.dialects.tensorflow.signatures import find_signature, op_names
from graphdot.dialects.text_form import TextForm
from graphdot.errors import Refused
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.protobuf import binary
from graphdot.storage.sources import Source
from graphdot.storage.versions import FileVersion

if TYPE_CHECKING:
    from graphdot.dialects.editor import Editor
    from graphdot.dialects.text_saver import TextSaver
    from graphdot.runtimes.runner import Runner


class Tensorflow(Dialect):
    def warm_up(self) -> None:
        super().warm_up()
        op_names()

    def read_binary(self, source: Source, form: str) -> Model:
        if form == EVENTS:
            from graphdot.dialects.tensorflow.events import read_logged_graph

            return replace(binary.read_decoded(source, read_logged_graph, READERS), format="tf-events")
        model = binary.read_message(source, form, READERS)
        attach_frames(model, source.path if isinstance(source, FileVersion) else None)
        return model

    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        from graphdot.dialects.tensorflow.text_form import TensorflowText

        return {type_name: TensorflowText(type_name) for type_name in READERS}

    def as_text(self, model: Model) -> str:
        from graphdot.dialects.tensorflow.tensor_fields import TENSOR_FIELDS
        from graphdot.protobuf import printing

        return printing.as_text(model, TENSOR_FIELDS)

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        from graphdot.protobuf.tensor_data import MessageData

        return MessageData(tensor.type, tensor.stored, graph, member)

    @property
    def writer(self) -> Writer:
        from graphdot.dialects.tensorflow.writer import TensorflowWriter

        return TensorflowWriter()

    def check_editable(self, model: Model) -> None:
        if model.format == "tf-events":
            raise Refused("an event file cannot be edited; `graphdot extract` writes its graph as a .pb")

    def editor(self, model: Model) -> "Editor":
        from graphdot.dialects.tensorflow.editing.editor import TensorflowEditor

        return TensorflowEditor(model)

    @property
    def text_saver(self) -> "TextSaver":
        from graphdot.dialects.tensorflow.tensor_fields import TENSOR_FIELDS
        from graphdot.dialects.text_saver import TextSaver

        return TextSaver(READERS, TENSOR_FIELDS)

    def state_files(self, model: Model) -> list[FileVersion]:
        return saved_model.checkpoint_files(model)

    def variables(self, model: Model) -> list[Variable]:
        from graphdot.dialects.tensorflow.checkpoint import read_variables

        return read_variables(model)

    def other_files(self, model: Model) -> list[Path]:
        return saved_model.files_around(model)

    def find_companion(self, model: Model, setting: str, read: Callable[[Path], Model]) -> Model | None:
        return companion.find_companion(model, setting, read)

    def lacks_companion(self, model: Model) -> bool:
        return companion.lacks_companion(model)

    def may_be_weight(self, member: Member, slot: int) -> bool:
        return companion.may_be_weight(member, slot)

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        return {op: partial(find_signature, op) for op in op_names() if not op.startswith("_")}

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return documentation.op_text(signature, frameworks.python)

    def runner(self, model: Model) -> "Runner":
        from graphdot.dialects.tensorflow.running.runner import TensorflowRunner

        return TensorflowRunner(model)

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine:
        from graphdot.dialects.tensorflow.inference.engine import TensorflowEngine

        return TensorflowEngine(frameworks)


DIALECT = Tensorflow(
    naming=NAMING,
    edits=ALL_EDITS,
    checks=Checks([check_nodes, check_result_types]),
    special_attributes=SpecialAttributes(
        stated_shapes="_output_shapes",
        mentions="_class",
        names=frozenset(
            {"shared_name", "debug_name", "frame_name", "_user_specified_name", "_gradient_op_type"}
        ),
    ),
)
