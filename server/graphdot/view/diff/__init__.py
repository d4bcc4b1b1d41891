"""What is visible of two compared models."""
