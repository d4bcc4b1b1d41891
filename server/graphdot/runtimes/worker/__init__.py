"""What the workers of all runtimes share. It needs NumPy, and keeps to the rules in workers/child.py."""
