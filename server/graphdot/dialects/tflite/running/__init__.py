"""Runs a TensorFlow Lite model in LiteRT."""
