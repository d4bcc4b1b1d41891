"""The ONNX worker."""
