"""The one representation of a model, whatever its dialect. It is immutable and knows no file format."""
