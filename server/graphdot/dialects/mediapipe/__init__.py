"""MediaPipe calculator graphs."""
