"""A folder for each family of model files, and what they share. No layer above imports a folder."""
