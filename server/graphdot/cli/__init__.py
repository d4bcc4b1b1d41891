"""The `graphdot` command."""
