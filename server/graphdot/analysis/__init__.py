"""Checks and other whole-model analyses."""
