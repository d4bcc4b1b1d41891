"""Draws the pictures in docs/pictures.md from the example models."""

from pathlib import Path
from typing import Any

import graphdot

ROOT = Path(__file__).resolve().parents[1]

PICTURES: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("convnet.onnx", {"collapse": "conv2|head"}),
    "stack": ("decoder.onnx", {}),
    "default-dark": ("recurrent.onnx", {"theme": "dark"}),
    "scopes": ("convnet.pbtxt", {"style": "scopes"}),
    "devices": ("convnet.pbtxt", {"style": "devices", "collapse": "stem|block", "edge_cost": "bytes"}),
    "tensors": ("recurrent.onnx", {"style": "tensors", "recursive": True, "size": 12}),
}

if __name__ == "__main__":
    for name, (example, options) in PICTURES.items():
        graphdot.render(ROOT / "examples" / example, **options).save(
            ROOT / "docs" / "gallery" / f"{name}.svg"
        )
