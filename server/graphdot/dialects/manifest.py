"""What is known of a dialect without loading it: which files are its own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from graphdot.errors import UnreadableFile


@dataclass(frozen=True)
class Format:
    """A row of the manual's table."""

    # A model's `format`.
    name: str
    description: str
    forms: str
    # Which forms have lines to point to.
    positions: str = ""


@dataclass(frozen=True)
class BinaryClue:
    # What `Dialect.read_binary` is told. For protobuf it is the message's full name.
    form: str
    # From the open file and its size.
    fits: Callable[[BinaryIO, int], bool]
    # Whether it also fits other files, and so counts only after all else.
    is_weak: bool = False
    # Whether such a file is only ever appended to, and may still be growing.
    is_log: bool = False


@dataclass(frozen=True)
class TextClue:
    # A key of `Dialect.text_forms`.
    form: str
    # For a text that is not in protobuf's notation: how it starts.
    start: re.Pattern[str] | None = None
    # The paths of fields that only this form has. A path that opens a message ends in "{".
    telling: Sequence[str] = ()
    # With nothing telling, as in a file just begun: top-level fields of which it needs one, and
    # others that it may have.
    needed: Sequence[str] = ()
    allowed: Sequence[str] = ()
    # Whether an empty text is completed as this form.
    is_default: bool = False
    # The file names' endings for which it is, in place of that default.
    suffixes: Sequence[str] = ()


@dataclass(frozen=True)
class Manifest:
    # For messages and the manual.
    title: str
    formats: Sequence[Format]
    binary: Sequence[BinaryClue] = ()
    text: Sequence[TextClue] = ()
    # The files that make a folder a model, each of which holds its graph.
    folder_files: Sequence[str] = ()
    # For a folder with none of those: its model's file, if it has one. `UnreadableFile` says what else it is.
    find_in_folder: Callable[[Path], Path | None] = lambda folder: None
    # Content decides how a file is read. These only tell an editor which files to offer GraphDot for.
    binary_patterns: Sequence[str] = ()
    text_patterns: Sequence[str] = ()
    # Those of `binary_patterns` that mostly fit other files, which a click leaves to another editor.
    rare_patterns: Sequence[str] = ()
    # Names that mostly fit other texts. An editor takes such a file only if it starts as a text clue says.
    sniffed_patterns: Sequence[str] = ()
    # Those that also fit other files, which must not fail a commit.
    shared_patterns: Sequence[str] = ()
    # What `check --runtime` calls the runtime that loads its models, if the dialect has a `load_check`.
    runtime: str = ""


PROTOBUF_TEXT_SUFFIXES = (".pbtxt", ".textproto", ".txtpb", ".prototxt")
PROTOBUF_TEXT_PATTERNS = tuple(f"*{suffix}" for suffix in PROTOBUF_TEXT_SUFFIXES)


def archive_names(file: BinaryIO) -> list[str]:
    """For a clue: the members of a ZIP archive, and none of any other file."""
    file.seek(0)
    if file.read(2) != b"PK":
        return []
    from graphdot.storage.archives import member_names

    try:
        return member_names(file)
    except UnreadableFile:
        return []
