"""ONNX's own textual syntax."""
