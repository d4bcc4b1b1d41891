"""Cutting a part out of a model."""
