"""Which files are torch.export's."""

import re
from typing import BinaryIO

from graphdot.dialects.manifest import BinaryClue, Format, Manifest, TextClue, archive_names

# The member with a program's graph: since torch 2.8, and before.
PROGRAM = re.compile(r"(?P<root>(?:.*/)?)(?:models/(?P<name>[^/.][^/]*)|serialized_exported_program)\.json")
# The field that opens the text of a model.
TEXT_HEADER = "torch_export"


def programs(names: list[str]) -> list[re.Match[str]]:
    """The one that `torch.export.load` gives comes first."""
    listed = set(names)
    found = filter(None, map(PROGRAM.fullmatch, names))
    kept = [match for match in found if not match["name"] or f"{match['root']}archive_format" in listed]
    return sorted(kept, key=lambda match: match["name"] != "model")


def _has_program(file: BinaryIO, size: int) -> bool:
    return bool(programs(archive_names(file)))


MANIFEST = Manifest(
    "PyTorch",
    formats=[
        Format(
            "torch-export",
            "A [PyTorch](pytorch.md) program that `torch.export.save` wrote",
            "a `.pt2` archive, and the text that `graphdot text` prints",
            "text",
        )
    ],
    binary=[BinaryClue("archive", _has_program)],
    text=[TextClue("text", telling=[f"{TEXT_HEADER}{{", "program{call{"])],
    binary_patterns=["*.pt2"],
)
