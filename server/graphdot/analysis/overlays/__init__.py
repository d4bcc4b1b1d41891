"""Numbers that were measured elsewhere, laid over a model by the names of its nodes and tensors."""
