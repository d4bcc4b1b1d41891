"""The picture that is made for reading."""
