"""What the runtimes that run a model share: the worker that hosts one, and the measuring done in there."""
