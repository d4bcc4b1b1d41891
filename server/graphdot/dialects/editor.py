"""What a dialect is asked in order to change a model. `analysis/edit` decides what to change."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from graphdot.errors import Refused
from graphdot.ir.attributes import Plain
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import Shape, ValueType
from graphdot.storage.versions import FileVersion
from graphdot.text.wording import with_article


class Statement(NamedTuple):
    """A place where the file says what a value's type is, or that of the tensors which it holds."""

    value: Value
    stated: ValueType
    write: Callable[[ValueType], None]


class Destination(NamedTuple):
    """Where an edited model goes."""

    # The file that holds the graph.
    file: Path
    # The other files to put with it, each under its new path.
    copies: Mapping[Path, FileVersion] = {}
    # Set if all of them lie in a folder that is the model, with those files in it that must go.
    folder: Path | None = None
    obsolete: Sequence[Path] = ()
    # Whether the editor's result names other files for its weights than its model does.
    is_relocated: bool = False


class Editor(ABC):
    """Changes a copy of one model. Its methods take the graphs and members of its own `model`.

    That `model` does not follow the changes, so an editor makes one edit and then gives its `result`.
    A method raises `Refused` for what the dialect cannot do.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.notes: list[str] = []

    @abstractmethod
    def result(self) -> Model:
        """The changed model. Its weights are still where they were read from."""

    # Names

    @abstractmethod
    def rename_value(self, value: Value, name: str) -> None:
        """With every use."""

    def rename_node(self, graph: Graph, node: Node, name: str) -> None:
        """Only asked of a node that inputs do not read by its name."""
        raise self._unable("rename a node, whose name is made from its output's")

    def rename_alias(self, old: str, new: str) -> None:
        """The name by which signatures know an input or an output."""
        raise self._unable("rename a signature's value")

    # Nodes

    def set_attribute(self, graph: Graph, node: Node, name: str, value: Plain) -> None:
        """None removes it."""
        raise self._unable("set an attribute")

    def bypass(self, graph: Graph, node: Node, source: Value) -> None:
        """Removes the node, whose readers then read `source`. Only its first output has any."""
        raise self._unable("remove a node")

    @abstractmethod
    def delete(self, graph: Graph, members: Collection[Member]) -> None:
        """With all that only describes them. Nothing else reads them."""

    def pinned(self, graph: Graph, members: Collection[Member]) -> Collection[Member]:
        """Those that must stay though nothing reads them."""
        return ()

    # Outputs

    def outputs(self) -> Mapping[str, Value]:
        """What `drop_output` takes, by each name that a user may give."""
        main = self.model.main
        values = ((end, main.resolve(end.refs[0])) for end in main.outputs)
        return {
            name: value for end, value in values if value for name in (value.name, *end.aliases, end.name)
        }

    @abstractmethod
    def add_output(self, value: Value, of_type: ValueType) -> None: ...

    @abstractmethod
    def drop_output(self, value: Value) -> Collection[Member]:
        """Gives the members that stood for the output, which are then gone."""

    # Shapes

    def set_input_shape(self, member: Member, shape: Shape) -> None:
        raise self._unable("change a shape")

    def statements(self) -> Iterator[Statement]:
        """All but those that give the main graph's inputs their shapes."""
        return iter(())

    def is_reshape(self, node: Node) -> bool:
        """Whether it gives its first input the sizes in its second, of which a -1 stands for what is left."""
        return False

    def copies_sizes(self, node: Node) -> bool:
        """Whether a 0 among a Reshape's sizes stands for the input's size on that axis."""
        return False

    # Whether `set_sizes` takes such a 0.
    can_copy_sizes = False

    def set_sizes(self, graph: Graph, node: Node, sizes: Sequence[int]) -> None:
        """Gives a Reshape these as a constant. Other readers of its old sizes keep them."""
        raise self._unable("change a shape")

    def fixed_sizes(self, node: Node) -> int | None:
        """The input that holds the whole shape of the output, for an op that scales its first input to it."""
        return None

    # Files

    def destination(self, target: Path) -> Destination:
        """For a target other than the model's own file. It may change where the model finds its weights."""
        return Destination(target)

    def check_weights(self, known: Model | None = None) -> None:
        """Raises `UnreadableFile` for a weight that its file lacks, unless `known` lacks it too."""
        return

    @abstractmethod
    def encoded(self, file: Path) -> Iterator[bytes]:
        """The changed model with its weights, in the form that the file's name asks for."""

    def _unable(self, action: str) -> Refused:
        return Refused(f"in {with_article(self.model.format)} model, GraphDot cannot {action}")
