"""Runs a model on the user's command, and makes sense of what was measured."""
