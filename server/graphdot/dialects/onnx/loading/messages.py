"""Reads ONNX Runtime's own messages."""

import re

from graphdot.text.wording import cut

_LONGEST = 400
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Failed to load model with error: |This is an invalid model\. "
    r"|Exception during (initialization|loading): |In Node, \(.*?\) , Error "
    # The place in its source, with the function's signature or name.
    r"|\S+\.(cc|cpp|h):\d+ ([^()]*::[^()]*\(.*?\)(::<lambda\(.*?\)>)?( const)?( \[with .*?\])?|[\w:~]+) "
)
_NODE = re.compile(r"""[Nn]ode(?: with)? name:? '(.+?)'|In Node, \("(.+?)",|[Nn]ode \((.+?)\)|Node:(\S+)""")


def is_missing_kernel(said: str) -> bool:
    return "NOT_IMPLEMENTED" in said or "Failed to find kernel" in said


def needs_more_than_types(said: str) -> bool:
    """A node alone has neither its inputs' shapes nor their values, which is no fault of the model's."""
    return bool(
        re.search(r"ShapeInferenceError|inference failed|[Cc]onstant|[Ii]nitializer|[Ss]hape|rank", said)
    )


def needs_external_values(said: str) -> bool:
    return "Cannot parse data from external tensors" in said


def named_node(said: str) -> str:
    found = _NODE.search(said)
    return next(filter(None, found.groups())) if found else ""


def cause(said: str) -> str:
    return cut(_NOISE.sub("", " ".join(said.split())).strip().rstrip("."), _LONGEST)
