"""ONNX models, in each of their forms."""
