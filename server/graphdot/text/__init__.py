"""Text buffers, spans and position encodings."""
