"""Editor features, as plain functions of a model and an offset."""
