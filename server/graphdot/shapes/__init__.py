"""Shape inference, each dialect's in its own worker."""
