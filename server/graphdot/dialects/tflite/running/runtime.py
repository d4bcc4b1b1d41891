"""LiteRT, as something that a worker hosts."""

from graphdot.runtimes.host import Runtime

LITERT = Runtime("LiteRT", "ai-edge-litert", "run", f"{__package__}.worker")
