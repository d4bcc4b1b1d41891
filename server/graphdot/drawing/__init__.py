"""From a view to DOT, and from DOT to a picture."""
