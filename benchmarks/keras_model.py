"""ResNet50 with random weights, as Keras saves it."""

import tempfile
from pathlib import Path


def resnet50(suffix: str) -> bytes:
    """`suffix` is `.keras` or `.h5`."""
    import keras

    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"resnet50{suffix}")
        keras.applications.ResNet50(weights=None).save(path)
        return path.read_bytes()
