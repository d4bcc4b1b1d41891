"""Where in its author's Python a node was made."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SourceFrame:
    """One frame of a stack trace, as the model records it. The file is usually another machine's."""

    file: str
    # From 1.
    line: int
    function: str = ""
    # The line as it read at the export; empty if the model does not record it.
    text: str = ""
    # How many of the node's scopes, outermost first, name the module whose code this is. None if not known.
    depth: int | None = None

    @property
    def file_name(self) -> str:
        return self.file.replace("\\", "/").rpartition("/")[2]
