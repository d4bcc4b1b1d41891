"""Rules that a project holds its models to: a baseline, budgets, allowed ops and sound weights."""
