"""Shape rules of the TensorFlow functions and ops that Keras 2 wraps, and that Keras 3 has no twin of.

A table lists a function by its last name, and an op by its own. A rule gives an argument's names in the
functions, and its position in the ops. Keras 2 saves every argument but the first under its name.
"""
