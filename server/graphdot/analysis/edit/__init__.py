"""Changing a model, and saving it with its weights."""
