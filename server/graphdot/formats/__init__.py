"""From a file to a model: detection by content, and a reader for each dialect. `read` is the way in."""
