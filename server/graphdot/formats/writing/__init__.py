"""A model, or a part of one, as a file or as text."""
