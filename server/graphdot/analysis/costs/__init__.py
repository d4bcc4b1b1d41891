"""What a model costs: parameters, bytes and FLOPs."""
