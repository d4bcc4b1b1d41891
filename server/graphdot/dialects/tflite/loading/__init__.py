"""Asks LiteRT whether it has the ops of a model."""
