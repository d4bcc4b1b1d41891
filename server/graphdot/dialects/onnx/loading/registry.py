"""The ops and CPU kernels of the installed ONNX Runtime, and what a node lacks among them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from graphdot.dialects.onnx.values import numpy_name
from graphdot.ir.members import Node
from graphdot.ir.types import dtype_bits

_OPEN = 2**31 - 1


class Kernel(NamedTuple):
    domain: str
    op: str
    first: int
    last: int
    types: Mapping[str, Sequence[str]]

    def last_among(self, versions: Iterable[int]) -> int:
        """Without a last version, it serves only the version of the op that it was written for."""
        later = [version - 1 for version in versions if version > self.first]
        return min(later) if later and self.last == _OPEN else self.last


class Registry:
    def __init__(self, schemas: Iterable[tuple[str, str, int]], kernels: Iterable[Kernel]) -> None:
        self._versions: dict[tuple[str, str], list[int]] = {}
        self._kernels: dict[tuple[str, str], list[Kernel]] = {}
        for domain, op, version in schemas:
            self._versions.setdefault((domain, op), []).append(version)
        for kernel in map(Kernel._make, kernels):
            self._kernels.setdefault((kernel.domain, kernel.op), []).append(kernel)

    def missing_op(self, node: Node, opset: int | None) -> str:
        """What follows the runtime's name; empty if it has the op."""
        versions = self._versions.get((node.domain, node.op))
        if not versions:
            is_custom = all(domain != node.domain for domain, _ in self._versions)
            return f"has no op {_name(node)}" + "; register the library that provides it" * is_custom
        if opset is not None and opset < min(versions):
            return f"has {_name(node)} only from opset {min(versions)}, and the model imports {opset}"
        return ""

    def has_kernel(self, node: Node) -> bool:
        return (node.domain, node.op) in self._kernels

    def missing_kernel(self, node: Node, opset: int | None, dtypes: Sequence[str]) -> str:
        """For a node that the runtime found none for."""
        kernels = self._kernels.get((node.domain, node.op))
        if not kernels:
            return f"has no CPU kernel for {_name(node)}; it takes another execution provider or build"
        versions = self._versions.get((node.domain, node.op), ())
        since = max((version for version in versions if opset is None or version <= opset), default=0)
        ends = [kernel.last_among(versions) for kernel in kernels]
        fitting = [k for k, last in zip(kernels, ends, strict=True) if k.first <= since <= last]
        if not fitting:
            first, last = min(kernel.first for kernel in kernels), max(ends)
            known = f", only from opset {first}" * (since < first) + f", only up to {last}" * (since > last)
            return f"has no CPU kernel for {_name(node)} in opset {opset}{known}"
        taken = {text for kernel in fitting for texts in kernel.types.values() for text in texts}
        names = sorted(numpy_name(text[len("tensor(") : -1]) for text in taken if text.startswith("tensor("))
        if lacking := next((dtype for dtype in dtypes if dtype_bits(dtype) and dtype not in names), None):
            return f"has no CPU kernel for {_name(node)} with {lacking}; it has {', '.join(names)}"
        return f"has no CPU kernel for {_name(node)} with {' and '.join(dtypes)}"


def _name(node: Node) -> str:
    return f"{node.domain}.{node.op}" if node.domain else node.op
