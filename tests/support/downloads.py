"""Public models that tests fetch once, into .cache/workloads."""

import subprocess

import pytest

from benchmarks.workloads import workload


def minilm():
    """Without a network, the test skips."""
    try:
        return workload("minilm.onnx")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"MiniLM cannot be downloaded: {error}")
