"""What the system refuses a worker is said as it is."""

import os
import subprocess
import sys

import pytest

from tests.support.files import ROOT


def test_graphviz_without_room_for_its_file_gives_no_advice_to_collapse():
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-c", "import graphdot, sys; graphdot.render(sys.argv[1]).svg", "convnet.onnx"],
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        cwd=ROOT / "examples",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
    )
    message = done.stderr.splitlines()[-1]
    assert "File too large" in message
    assert "collapse" not in message
