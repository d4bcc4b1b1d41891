"""What runs beside ONNX Runtime, under the rules in workers/child.py."""

from __future__ import annotations

import onnxruntime


def version() -> str:
    return f"onnxruntime {onnxruntime.__version__}"
