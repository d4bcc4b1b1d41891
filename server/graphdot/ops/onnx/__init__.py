"""ONNX's ops and values."""
