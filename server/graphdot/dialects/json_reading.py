"""For a reader that takes the JSON in a model's file at its word, and tells afterwards what was wrong."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from graphdot.errors import GraphDotError, UnreadableFile
from graphdot.limits import too_deep
from graphdot.text.wording import cut, printable

# What JSON of another form than the expected one raises.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LONGEST_CAUSE = 120


def parse_json(written: str | bytes) -> Any:
    """JSON can spell half a character, which no file or terminal takes. That becomes U+FFFD."""
    text = written if isinstance(written, str) else written.decode("utf-8-sig")
    value = json.loads(text)
    if not _SURROGATE.search(text):
        return value
    units = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return json.loads(units.decode("utf-16", "replace"))


@contextmanager
def as_damage(part: str, advice: str) -> Iterator[None]:
    """Turns a failure to read into one line: `PART is damaged (CAUSE); ADVICE`."""
    try:
        yield
    except GraphDotError:
        raise
    except RecursionError:
        raise too_deep() from None
    except _MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UnreadableFile(
            f"{part} is damaged ({cut(printable(cause), _LONGEST_CAUSE)}); {advice}"
        ) from None
