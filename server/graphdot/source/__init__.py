"""The link between a model and the Python that made it."""
