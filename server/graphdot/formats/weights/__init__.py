"""The contents of the tensors that reading leaves on disk."""
