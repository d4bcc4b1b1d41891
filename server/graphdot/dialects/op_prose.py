"""Makes a framework's documentation of an op fit for a hover."""

import re
import textwrap

# A picture in a hover would be fetched from the network.
_PICTURE = re.compile(r"!\[[^\]]*\]\([^)]*\)|<div\b.*?</div>|<img\b[^>]*>", re.S)


def clean(text: str) -> str:
    return textwrap.dedent(_PICTURE.sub("", text)).strip()
