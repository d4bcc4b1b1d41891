"""The modules that a layer's name tells of, as each of OpenVINO's front ends writes them."""

import functools
import re

# From PyTorch: `__module.encoder.layer.0.dense/aten::linear/MatMul`.
_MODULE = re.compile(r"__module\.([^/]+)(?:/__module\.([^/]+))*")
_MEMBER = re.compile(r"[^.]+(?:\.[0-9]+(?![^.]))*")
_MADE_UP = re.compile(r"node_.*|[A-Z]\w*_[0-9]+(_\w+)?|[A-Z][A-Za-z]*")


def scope_of(name: str) -> tuple[str, ...]:
    if found := _MODULE.match(name):
        return _modules(found[2] or found[1])
    # An op of the framework's that became several layers is no scope, nor is a front end's suffix.
    path = name.partition(";")[0].split("/")[:-1]
    return tuple(part for part in path if part and "::" not in part and not part.startswith("node_"))


def given_name(name: str) -> str:
    last = name.partition(";")[0].rpartition("/")[2]
    return "" if "::" in name or _MADE_UP.fullmatch(last) else last


@functools.lru_cache(maxsize=1024)
def _modules(path: str) -> tuple[str, ...]:
    """A list's index stays with the list, as in `layer.0`."""
    return tuple(_MEMBER.findall(path))
