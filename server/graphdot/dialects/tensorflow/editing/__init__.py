"""Changing a TensorFlow model."""
