"""What is known about each op: signatures, documentation and traits."""
