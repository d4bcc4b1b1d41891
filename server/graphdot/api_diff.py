"""The Python API that compares two models. Like `api`, it imports what it needs on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from graphdot.api import Picture, load
from graphdot.caching import lazy

if TYPE_CHECKING:
    from graphdot.analysis.diff.compare import Comparison
    from graphdot.view.diff.review import Review, ReviewJson


def diff(old: object, new: object) -> Diff:
    """What differs between two models, or anything that `load` takes."""
    from graphdot.analysis.diff.compare import compare

    return Diff(compare(load(old), load(new)))


class ChangedWeight(NamedTuple):
    """The errors are among the finite elements, and None where there is nothing to compare with."""

    name: str
    max_error: float | None
    relative_error: float | None
    non_finite: int


class Diff:
    """What `diff` gives. It is true if there is any difference, and prints as `graphdot diff` does."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.added = comparison.names("added")
        self.removed = comparison.names("removed")
        self.changed = comparison.names("changed")
        self.renamed = comparison.renamed
        self.header = [tuple(change) for change in comparison.header]
        self.signature = [change.text for change in comparison.signature]
        self.breaks_callers = any(change.breaks for change in comparison.signature)
        self.weights = [
            ChangedWeight(
                each.name, each.deviation.largest, each.deviation.relative, each.deviation.non_finite
            )
            for each in comparison.weights
        ]
        self.notes = list(comparison.notes)

    def __bool__(self) -> bool:
        return self._comparison.differs

    def __repr__(self) -> str:
        from graphdot.analysis.diff.listing import summary

        return f"<Diff: {summary(self._comparison)}>"

    def __str__(self) -> str:
        from graphdot.view.diff.text import review_lines

        return "\n".join(line for _, line in review_lines(self._review))

    def listing(self) -> str:
        """Every op and weight that differs, as `graphdot diff --all` prints them."""
        from graphdot.analysis.diff.listing import diff_lines

        return "\n".join(line for _, line in diff_lines(self._comparison))

    def markdown(self) -> str:
        """For a pull request."""
        from graphdot.ide.review_markdown import review_markdown

        return review_markdown(self._review)

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def json(self) -> ReviewJson:
        """What `graphdot diff --json` prints, with the summary."""
        return self._review.json()

    def reasons(self, name: str) -> list[str]:
        """How the node of this name in `changed` differs."""
        changes = (change for change in self._comparison.changes if change.name == name)
        return [reason.text for change in changes for reason in change.reasons]

    def render(self, **options: Any) -> Picture:
        """One picture of both. `theme`, `rankdir`, `collapse="none"`, `legend` and `deadline` apply."""
        from graphdot.drawing.diff import draw_diff
        from graphdot.drawing.options import RenderOptions

        checked = RenderOptions.from_python(**options)
        return Picture(
            draw_diff(self._comparison, checked),
            [self._comparison.old, self._comparison.new],
            checked.display_width,
            "of two compared models",
        )

    @lazy
    def _review(self) -> Review:
        from graphdot.analysis.analyse import analyse
        from graphdot.view.diff.review import Review

        return Review(self._comparison, analyse)
