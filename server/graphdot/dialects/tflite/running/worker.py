"""What runs beside LiteRT, under the rules in workers/child.py."""

from __future__ import annotations

import ai_edge_litert


def version() -> str:
    return f"litert {ai_edge_litert.__version__}"
