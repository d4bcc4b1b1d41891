"""The package's version. Asking importlib.metadata for it would add a tenth to every start."""

VERSION = "0.1.0"
