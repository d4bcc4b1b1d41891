"""MediaPipe and Triton: steps joined by named streams, read without a schema."""
