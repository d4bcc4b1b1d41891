"""What `edit` and `extract` say of the model that they wrote."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from graphdot.cli.terminal import report_note
from graphdot.text.wording import counted, printable

if TYPE_CHECKING:
    from graphdot.analysis.edit.run import Edited
    from graphdot.analysis.extract.run import Extracted


def print_written(
    target: Path, written: "Edited | Extracted", listing: Callable[[Sequence[str]], str]
) -> None:
    for note in written.notes:
        report_note(target, note)
    print(printable(f"{target}: {counted(written.nodes, 'node')}"))
    for title, names in (("Inputs", written.inputs), ("Outputs", written.outputs)):
        print(printable(f"  {title:8} {listing(names) or 'none'}"))
