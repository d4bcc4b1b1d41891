"""The TensorFlow worker. It may run in another interpreter, under the rules in workers/child.py."""
