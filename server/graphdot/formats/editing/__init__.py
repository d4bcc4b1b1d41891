"""What the editor features need to know of how each dialect is written."""
