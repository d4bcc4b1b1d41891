"""Core ML: ML programs, neural networks, pipelines and the other kinds of model."""
