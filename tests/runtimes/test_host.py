import subprocess
import sys
from dataclasses import replace

import pytest

from graphdot.dialects.onnx.running.runtime import ONNX_RUNTIME
from graphdot.dialects.tflite.running.runtime import LITERT
from graphdot.errors import Cancelled
from graphdot.runtimes.host import Host, OutOfMemory, RuntimeMissing
from graphdot.workers.supervisor import WorkerCrash, WorkerTimeout
from tests.support.clock import CancelledOnceSent

MISBEHAVING = """
import os, threading
from graphdot.workers.steps import STEPS

def crash(counter):
    with open(counter, "a") as file:
        file.write("x")
    STEPS.announce(b"7")
    os._exit(3)

def wait(megabytes=0):
    held = b"x" * (megabytes << 20)
    threading.Event().wait()

def answer():
    return 42
"""


@pytest.fixture
def misbehaving(tmp_path):
    (tmp_path / "misbehaving.py").write_text(MISBEHAVING)
    runtime = replace(ONNX_RUNTIME, module="misbehaving", environment={"PYTHONPATH": str(tmp_path)})
    with Host(runtime, max_memory=100_000_000) as host:
        yield host


@pytest.mark.parametrize(("runtime", "name"), [(ONNX_RUNTIME, "onnxruntime 1."), (LITERT, "litert 2.")])
def test_a_runtime_answers_from_a_named_interpreter(runtime, name):
    with Host(runtime, sys.executable) as host:
        assert host.call("version").startswith(name)


def test_an_interpreter_without_the_runtime_is_named(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    python = str(tmp_path / "bare" / "bin" / "python")
    with Host(ONNX_RUNTIME, python) as host, pytest.raises(RuntimeMissing) as raised:
        host.call("version")
    assert f"install onnxruntime for {python}" in str(raised.value)


def test_a_crash_is_not_tried_again_and_its_step_is_known(misbehaving, tmp_path):
    with pytest.raises(WorkerCrash, match="status 3"):
        misbehaving.call("crash", str(tmp_path / "tries"))
    assert (misbehaving.step, (tmp_path / "tries").read_text()) == (b"7", "x")
    assert misbehaving.call("answer") == 42


def test_the_limits_and_a_cancellation_end_the_worker(misbehaving):
    with pytest.raises(OutOfMemory, match=r"memory limit of 0\.1 GB"):
        misbehaving.call("wait", 200)
    with pytest.raises(WorkerTimeout):
        misbehaving.call("wait", deadline=0.2)
    with pytest.raises(Cancelled):
        misbehaving.call("wait", cancel=CancelledOnceSent())
    assert misbehaving.call("answer") == 42
