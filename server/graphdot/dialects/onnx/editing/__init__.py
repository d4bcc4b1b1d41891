"""Changing an ONNX model."""
