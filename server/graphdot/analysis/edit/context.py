"""What every edit works with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from graphdot.analysis.shapes import Inferrer
from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.editor import Editor
from graphdot.dialects.registry import dialect_of
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model


def editor_of(model: Model) -> Editor:
    dialect = dialect_of(model)
    dialect.check_editable(model)
    return dialect.editor(model)


@dataclass
class Context:
    """`model` is as the edits so far have left it."""

    model: Model
    inferrer: Inferrer
    cancel: CancelToken = NEVER
    notes: list[str] = field(default_factory=list)
    # Why the model would not run. An editor shows these, and the command line refuses.
    obstacles: list[str] = field(default_factory=list)

    @contextmanager
    def changing(self) -> Iterator[Editor]:
        """The editor's result becomes `model`."""
        self.cancel.check()
        editor = editor_of(self.model)
        yield editor
        self.model = editor.result()
        self.notes += editor.notes

    def infer(self, model: Model) -> Analysis:
        """With only the problems that inference finds."""
        found = self.inferrer.infer(model, cancel=self.cancel)
        return Analysis(model, found.types, found.problems, notes=found.notes)
