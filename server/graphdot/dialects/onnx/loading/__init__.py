"""Asks ONNX Runtime whether it would load a model, and why not."""
