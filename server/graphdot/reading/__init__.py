"""Finds the dialect of a file, a text or a message by its content, and has that dialect read it."""
