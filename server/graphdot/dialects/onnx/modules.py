"""The PyTorch modules that a node was made in, as each exporter and optimizer records them."""

import functools
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# PyTorch's exporter lists a node's modules here, each by its full path, and the node's own name last.
SCOPES_KEY = "pkg.torch.onnx.name_scopes"
CLASSES_KEY = "pkg.torch.onnx.class_hierarchy"
TRACE_KEY = "pkg.torch.onnx.stack_trace"
# What it records for a node that one of its own passes made.
_NO_MODULE = "_empty_nn_module_stack"

_QUOTED = re.compile(r"'([^']*)'")
# ONNX Runtime names a fused op after one of its parts and the pass: `/norm/Mul/LayerNormFusion/`.
_PASS = re.compile(r"(/\w+(Fusion|Transformer|Optimizer)\w*)+/?(_token_\d+)?$")
# The older exporter names a tensor after its node, and that name outlasts a fusion.
_TRACED_OUTPUT = re.compile(r"(/.*)_output_\d+")
_MADE_UP = re.compile(r"node_|.*_(AddBias|token)_\d+$")
_TRACED_OP = re.compile(r"[A-Z][A-Za-z]*(_\d+)?(_quant\w*|_output_\d+\w*)?")
_WEIGHT = re.compile(r"(.+)\.weight")


class Modules(NamedTuple):
    """Outermost first."""

    scope: tuple[str, ...]
    classes: tuple[str, ...] = ()


def recorded(scopes: str, classes: str) -> Modules:
    # Without the node's own name, neighbours have the same text.
    return _recorded(scopes.rpartition(",")[0], classes.rpartition(",")[0])


@functools.lru_cache(maxsize=256)
def _recorded(scopes: str, classes: str) -> Modules:
    paths = _QUOTED.findall(scopes)
    names = [name.rpartition(".")[2] for name in _QUOTED.findall(classes)]
    names = names if len(names) == len(paths) else [""] * len(paths)
    kept = [(path, name) for path, name in zip(paths, names, strict=True) if _is_module(path)]
    nested = pairwise(["", *(path for path, _ in kept)])
    scope = tuple(path.removeprefix(f"{outer}.") for outer, path in nested)
    return Modules(scope, tuple(name for _, name in kept))


def before_folding(modules: Modules, weight: str) -> Modules:
    """A layer with a BatchNorm folded into it has that one's module, and its own in its weight's name."""
    if not modules.classes or "BatchNorm" not in modules.classes[-1]:
        return modules
    outer = modules.scope[:-1]
    match = _WEIGHT.match(weight)
    path = match[1] if match else ""
    while path and outer and not path.startswith(".".join(outer) + "."):
        outer = outer[:-1]
    own = path.removeprefix(".".join(outer) + ".")
    return Modules((*outer, own) if own else outer, modules.classes[: len(outer)])


def named(name: str, outputs: Sequence[str]) -> tuple[str, ...] | None:
    """The scope that a node's name, or else its output's, gives. None if neither has one."""
    path = _PASS.sub("", name) if "/" in name else ""
    if "/" not in path and outputs:
        traced = _TRACED_OUTPUT.match(outputs[0])
        path = traced[1] if traced else "" if name else outputs[0]
    return tuple(filter(None, path.split("/")[:-1])) if "/" in path else None


def given_name(name: str) -> str:
    """Empty for a name that an exporter made of the op's type and a counter."""
    last = _PASS.sub("", name).rpartition("/")[2]
    is_traced = name.startswith("/") and _TRACED_OP.fullmatch(last)
    return "" if is_traced or _MADE_UP.match(last) else last


def _is_module(path: str) -> bool:
    return bool(path) and not path.startswith(_NO_MODULE)
