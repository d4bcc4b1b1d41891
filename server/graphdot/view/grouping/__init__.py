"""How the default style groups a graph: the author's modules, stacks of repeats, bundles and sections."""
