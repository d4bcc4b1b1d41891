"""Runs a frozen graph in TensorFlow."""
