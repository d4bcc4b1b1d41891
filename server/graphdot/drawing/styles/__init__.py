"""One module of choices for each kind of picture."""
