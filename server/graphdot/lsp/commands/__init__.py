"""GraphDot's own commands, for `workspace/executeCommand`."""
