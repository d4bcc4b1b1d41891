"""The prose that describes each op."""

from graphdot.dialects.registry import load
from graphdot.inference.engine import Frameworks
from graphdot.ir.signature import OpSignature, OpText


class Documentation:
    def __init__(self, python: str | None = None) -> None:
        """`python` is another interpreter, in whose environment to look for a framework."""
        self._frameworks = Frameworks(python)

    def of(self, dialect: str, signature: OpSignature) -> OpText:
        """Empty for a function, and where the framework is not installed."""
        return load(dialect).op_text(signature, self._frameworks)
