"""What a dialect is asked. Only reading is a must; each other ability defaults to none."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graphdot.cancel import CancelToken
from graphdot.dialects.naming import Naming
from graphdot.dialects.text_form import TextForm
from graphdot.errors import Refused, UnreadableFile
from graphdot.inference.engine import Frameworks, ShapeEngine
from graphdot.ir.analysis import Analysis
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.part import Body, Part
from graphdot.ir.problems import Problem
from graphdot.ir.scaling import Scaling
from graphdot.ir.signature import OpSignature, OpText
from graphdot.ir.tensor_data import TensorData
from graphdot.storage.sources import Source
from graphdot.storage.versions import FileVersion
from graphdot.storage.writing import Transaction
from graphdot.text.wording import with_article

if TYPE_CHECKING:
    from graphdot.dialects.editor import Editor
    from graphdot.dialects.text_saver import TextSaver
    from graphdot.runtimes.host import Host, Runtime
    from graphdot.runtimes.runner import Runner

Check = Callable[[Model, CancelToken], Iterator[Problem]]

ALL_EDITS = ("rename", "set-shape", "set-attr", "remove", "add-output", "drop-output", "from-text")


class Checks(NamedTuple):
    """A dialect's own rules, which run after those that all dialects share."""

    of_members: Sequence[Check] = ()
    # These judge by what a file lacks, so they wait until no syntax error can be hiding it.
    of_whole_file: Sequence[Check] = ()


class LoadCheck(NamedTuple):
    """Asks the runtime that the manifest names, in a host, for all its reasons to refuse a model."""

    runtime: "Runtime"
    refusals: Callable[[Analysis, "Host", CancelToken], Iterator[Problem]]


class SpecialAttributes(NamedTuple):
    """The attributes that say something about a node other than what it computes."""

    # It repeats the shapes of the outputs.
    stated_shapes: str = ""
    # It holds the node's `mentions`.
    mentions: str = ""
    # They only repeat a name or a generated number, which a new export changes.
    names: frozenset[str] = frozenset()
    # Any op may have them, and its reader leaves them out where they have these values.
    implied: Mapping[str, Attribute] = {}


class Variable(NamedTuple):
    """A value in a checkpoint. Its `key` is unique there, and its `name` is what its author knows."""

    key: str
    name: str
    data: TensorData


@dataclass
class Written:
    """`inputs` and `outputs` are the names of tensors in the new model."""

    inputs: list[str]
    outputs: list[str]
    nodes: int
    notes: list[str] = field(default_factory=list)


class Writer(ABC):
    # Whether `write` takes a part of a function too. If not, `lift` first makes that the main graph.
    cuts_any_graph = False

    @abstractmethod
    def check_target(self, model: Model, target: Path) -> None:
        """Raises `InvalidOption` if a part of the model cannot be written under such a name."""

    def takes_folder(self, model: Model, target: Path) -> bool:
        """Whether a part may be written into this folder, which exists."""
        return False

    @abstractmethod
    def write(self, part: Part, target: Path, writing: Transaction, cancel: CancelToken) -> Written:
        """Stages the part as a model of its own."""

    def lift(self, body: Body) -> Model:
        """A model with the body's nodes in its main graph. What they are given is an input, or its weight."""
        raise Refused(
            f"{with_article(body.graph.model.format)} model cannot be cut inside a {body.graph.kind}"
        )


@dataclass(frozen=True)
class Dialect:
    """Each dialect's `dialect.py` has one, named `DIALECT`. What an op is, its nodes say themselves.

    A method imports what only it needs, so that a file's first picture does not wait for that.
    """

    naming: Naming = field(default_factory=Naming)
    checks: Checks = field(default_factory=Checks)
    special_attributes: SpecialAttributes = field(default_factory=SpecialAttributes)
    # Whether `tensor_data` gives the first elements of a sparse tensor, zeros included.
    expands_sparse: bool = False
    # Whether a caller may go by the positions of a graph's inputs and outputs, and not only by their names.
    calls_by_position: bool = True
    # The edits of `graphdot edit` that its `editor` can make. With "from-text" it has a `text_saver` too.
    edits: Collection[str] = ()

    def warm_up(self) -> None:
        """Does ahead what the first file would wait for. A dialect adds the loading of its table of ops."""
        for form in self.text_forms.values():
            if form.root:
                form.root.compile()

    # Reading

    @property
    def text_forms(self) -> Mapping[str, TextForm]:
        """By the `form` of each of the manifest's text clues. They must be the same objects each time."""
        return {}

    def read_binary(self, source: Source, form: str) -> Model:
        """`form` is that of the manifest's clue that fits. Raises `UnreadableFile`."""
        raise UnreadableFile(f"{form} has no binary form")

    def as_text(self, model: Model) -> str:
        """Without its large tensors. It reads back as the same graph."""
        raise UnreadableFile(f"{with_article(model.format)} file is text already")

    def tensor_data(self, graph: Graph, member: Member, tensor: Tensor) -> TensorData:
        """`member` is the one that holds the tensor."""
        raise UnreadableFile("the file does not hold this tensor's values")

    def scaling(self, graph: Graph, node: Node, slot: int) -> Scaling | None:
        """How a node makes real numbers of the integers at an input, where their type does not say."""
        return None

    @property
    def writer(self) -> Writer | None:
        return None

    def check_editable(self, model: Model) -> None:
        """Raises `Refused` for a model that cannot be written. It tells that without loading the editor."""
        if not self.edits:
            raise Refused(
                f"{with_article(model.format)} model cannot be edited, since GraphDot only reads that format"
            )

    def editor(self, model: Model) -> "Editor":
        """A new one, for a model that passes `check_editable`."""
        raise NotImplementedError

    @property
    def text_saver(self) -> "TextSaver | None":
        """Where an edited copy of `as_text` can be saved with the weights that it leaves out."""
        return None

    @property
    def load_check(self) -> LoadCheck | None:
        return None

    # The model's other files

    def weight_files(self, model: Model, *, thorough: bool = False) -> list[Path]:
        """Those that its tensors name, there or not. `thorough` also tries rare places, which is slow."""
        return []

    def state_files(self, model: Model) -> list[FileVersion]:
        """Those with the values of its variables."""
        return []

    def variables(self, model: Model) -> list[Variable]:
        """What its `state_files` hold. Where this raises `UnreadableFile`, they are compared as a whole."""
        raise UnreadableFile("the checkpoint's format is not known")

    def other_files(self, model: Model) -> list[Path]:
        """Any further files or folders that are part of it."""
        return []

    def find_companion(self, model: Model, setting: str, read: Callable[[Path], Model]) -> Model | None:
        """Another model that defines the weights which this text leaves out. `setting` may name its file."""
        return None

    def lacks_companion(self, model: Model) -> bool:
        """Whether its weights were left out on purpose, and no file was found that has them."""
        return False

    def may_be_weight(self, member: Member, slot: int) -> bool:
        """Whether this input could be a constant in a companion."""
        return False

    # Ops

    def offered_ops(
        self, graph: Graph | None, domain: str | None
    ) -> Mapping[str, Callable[[], OpSignature | None]]:
        """The ops that may be written, each made on demand. No `domain` means all that the graph imports."""
        return {}

    def attribute_choices(self, signature: OpSignature, name: str) -> Sequence[str]:
        spec = signature.attributes.get(name)
        return spec.allowed if spec else ()

    def op_text(self, signature: OpSignature, frameworks: Frameworks) -> OpText:
        return OpText()

    def runner(self, model: Model) -> "Runner | None":
        """What runs the model in its runtime."""
        return None

    def shape_engine(self, frameworks: Frameworks) -> ShapeEngine | None:
        """A new one."""
        return None

    @property
    def infers_shapes(self) -> bool:
        """Tells that without loading the engine."""
        return type(self).shape_engine is not Dialect.shape_engine
