"""Makes a framework's documentation of an op fit for a hover."""

import re
import textwrap

# A picture in a hover would be fetched from the network.
_PICTURE = re.compile(r"!\[[^\]]*\]\([^)]*\)|<div\b.*?</div>|<img\b[^>]*>", re.S)
_RELATIVE_LINK = re.compile(r"(?<!!)\[([^\]]+)\]\((#[\w-]+|[\w./-]+\.(?:md|html)(?:#[\w-]+)?)\)")


def clean(text: str, home: str = "") -> str:
    """`home` is the address of the pages that it links to by name. Without one, only a link's words stay."""
    linked = _RELATIVE_LINK.sub(lambda link: f"[{link[1]}]({home}{link[2]})" if home else link[1], text)
    return textwrap.dedent(_PICTURE.sub("", linked)).strip()
