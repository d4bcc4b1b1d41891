"""The language server: convert, call a feature, convert back."""
