"""Error-tolerant parsers for text, and a wire reader that skips weights."""
