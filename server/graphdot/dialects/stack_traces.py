"""The user's part of the stack traces that exporters record."""

import functools
import re
from collections.abc import Iterable
from dataclasses import replace

from graphdot.ir.source import SourceFrame

# As Python prints a frame. The line's text is missing where Python could not read the file.
_PRINTED = re.compile(
    r'^ *File "(?P<file>.+)", line (?P<line>\d{1,9}), in (?P<function>\S+)\r?$'
    r'(?:\n(?! *File ") +(?P<text>\S.*))?',
    re.MULTILINE,
)
# As TorchScript prints one, innermost first.
_TRACED = re.compile(r"^(?P<file>.+\.py)\((?P<line>\d{1,9})\): (?P<function>\S+)\r?$", re.MULTILINE)

_FRAMEWORK = re.compile(
    r"""
    (site|dist)-packages/(torch|onnxscript|tensorflow|keras|tf_keras|absl|IPython|ipykernel|_pytest|pluggy)/
    # A framework that runs from its own checkout.
    | (^|/)torch/(nn/modules/|nn/functional\.py|_dynamo/|_export/|_ops\.py|_higher_order_ops/|fx/|jit/)
    | (^|/)(tensorflow/python|keras/src|tf_keras/src)/
    # Python's own library.
    | /lib/python\d\.\d+/(?!(site|dist)-packages/) | /Python\d+/Lib/(?!site-packages/)
    # Generated code.
    | ^<(?!ipython-input) | /__autograph_generated_file
    """,
    re.VERBOSE,
)


@functools.lru_cache(maxsize=4096)
def user_frames(trace: str) -> tuple[SourceFrame, ...]:
    """Innermost first, from a PyTorch trace in either form. Other text gives none."""
    found = list(_PRINTED.finditer(trace)) or list(_TRACED.finditer(trace))[::-1]
    frames = []
    forwards = 0
    for match in found:
        # Each module that is called adds a `forward` to the stack, and all but the outermost a scope.
        forwards += match["function"] == "forward"
        text = (match.groupdict().get("text") or "").strip()
        frame = SourceFrame(match["file"], int(match["line"]), match["function"], text)
        frames.append(replace(frame, depth=max(forwards - 1, 0)))
    return without_framework(reversed(frames))


def without_framework(frames: Iterable[SourceFrame]) -> tuple[SourceFrame, ...]:
    return tuple(frame for frame in frames if frame.line > 0 and not _is_framework(frame.file))


@functools.lru_cache(maxsize=256)
def _is_framework(file: str) -> bool:
    return _FRAMEWORK.search(file.replace("\\", "/")) is not None
