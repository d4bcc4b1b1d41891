"""The Python API that compares two models. Like `api`, it imports what it needs on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from graphdot.api import Picture, load

if TYPE_CHECKING:
    from graphdot.analysis.diff.compare import Comparison


def diff(old: object, new: object) -> Diff:
    """What differs between two models, or anything that `load` takes."""
    from graphdot.analysis.diff.compare import compare

    return Diff(compare(load(old), load(new)))


class Diff:
    """What `diff` gives. It is true if there is any difference, and prints as `graphdot diff` does."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.added = comparison.names("added")
        self.removed = comparison.names("removed")
        self.changed = comparison.names("changed")
        self.renamed = comparison.renamed
        self.header = [tuple(change) for change in comparison.header]
        self.notes = list(comparison.notes)

    def __bool__(self) -> bool:
        return self._comparison.differs

    def __repr__(self) -> str:
        from graphdot.analysis.diff.listing import summary

        return f"<Diff: {summary(self._comparison)}>"

    def __str__(self) -> str:
        from graphdot.analysis.diff.listing import diff_lines

        return "\n".join(line for _, line in diff_lines(self._comparison))

    def reasons(self, name: str) -> list[str]:
        """How the node of this name in `changed` differs."""
        changes = (change for change in self._comparison.changes if change.name == name)
        return [reason.text for change in changes for reason in change.reasons]

    def render(self, **options: Any) -> Picture:
        """Both models as one picture. `theme`, `rankdir`, `collapse="none"` and `deadline` apply."""
        from graphdot.drawing.diff import draw_diff
        from graphdot.drawing.options import RenderOptions

        checked = RenderOptions.from_python(**options)
        return Picture(
            draw_diff(self._comparison, checked),
            [self._comparison.old, self._comparison.new],
            checked.display_width,
            "of two compared models",
        )
