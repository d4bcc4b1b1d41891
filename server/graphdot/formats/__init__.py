"""Detection by content, and one reader per dialect."""
