"""What a model's stored tensors hold, found by streaming them. These modules import NumPy."""
