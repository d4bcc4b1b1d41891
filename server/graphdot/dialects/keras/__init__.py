"""Keras: `.keras` archives, and the HDF5 files of Keras 2 and 3."""
