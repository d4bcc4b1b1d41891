"""The standard language features. Each handler converts, calls a function of `ide`, and converts back."""
