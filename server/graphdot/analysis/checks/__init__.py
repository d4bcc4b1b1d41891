"""The checks that need no inference. `run.check` runs them all."""
