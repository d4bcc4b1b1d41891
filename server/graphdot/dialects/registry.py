"""The one list of dialects. Each is loaded when a file first needs it."""

import functools
import importlib
from collections.abc import Mapping

from graphdot.dialects.base import Dialect
from graphdot.dialects.manifest import Manifest
from graphdot.ir.graph import Model

# The folders. Where the clues of two fit a file, the earlier one has it.
NAMES = (
    "tflite",
    "torch_export",
    "keras",
    "onnx",
    "tensorflow",
    "mediapipe",
    "triton",
    "openvino",
    "coreml",
)

MANIFESTS: Mapping[str, Manifest] = {
    name: importlib.import_module(f"graphdot.dialects.{name}.manifest").MANIFEST for name in NAMES
}


@functools.cache
def load(name: str) -> Dialect:
    dialect: Dialect = importlib.import_module(f"graphdot.dialects.{name}.dialect").DIALECT
    return dialect


def dialect_of(model: Model) -> Dialect:
    return load(model.dialect)
