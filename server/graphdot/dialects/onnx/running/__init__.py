"""Runs an ONNX model in ONNX Runtime."""
