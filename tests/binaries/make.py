"""Writes the samples of the formats that are only binary: `python -m tests.binaries.make`."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

from tests.dialects.tflite.building import convnet, int8_dense

HERE = Path(__file__).parent


def dense():
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 4], "x")
        kernel = tf.constant(np.arange(12, dtype=np.float32).reshape(4, 3), name="dense/kernel")
        tf.nn.relu(tf.matmul(x, kernel, name="dense/MatMul"), "y")
    return graph


if __name__ == "__main__":
    convnet().save(HERE / "convnet.tflite")
    int8_dense().save(HERE / "int8_dense.tflite")
    with dense().as_default():
        tf.compat.v1.train.export_meta_graph(str(HERE / "dense.meta"))
    with tempfile.TemporaryDirectory() as logs:
        writer = tf.summary.create_file_writer(logs)
        with writer.as_default():
            tf.summary.graph(dense())
        writer.close()
        # TensorFlow names it after the time and the machine.
        shutil.copyfile(next(Path(logs).iterdir()), HERE / "events.out.tfevents.0.dense")
