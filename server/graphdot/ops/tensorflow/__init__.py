"""TensorFlow's ops and values."""
