"""Triton model configurations."""
