"""Open documents, watched files and their background analysis."""
