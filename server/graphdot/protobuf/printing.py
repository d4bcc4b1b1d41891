"""A binary model as protobuf text, without its large tensors."""

import re

from google.protobuf import text_format

from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model

_OMITTED = re.compile(r'^( *)omitted \{\n *offset: \d+\n *length: (\d+)\n *field: "(\w+)"\n *\}$', re.M)


def as_text(model: Model) -> str:
    """Reads back as the same graph. It holds no offsets, so it stays the same while the graph does."""
    if model.proto is None:
        raise UnreadableFile(f"a {model.format} file is text already")
    unit = "characters" if model.text else "bytes"
    # `str` is quicker, but before protobuf 6.31 it leaves the backslashes in bytes unescaped.
    text = text_format.MessageToString(model.proto, as_utf8=True)
    return _OMITTED.sub(lambda match: f"{match[1]}# {match[3]}: {int(match[2]):,} {unit} left out", text)
