"""What is visible of a graph: groups, folded constants and focus."""
