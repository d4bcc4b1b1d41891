"""What all dialects' shape inference shares: pins, the batch, and the way to and from a worker."""
