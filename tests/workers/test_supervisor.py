"""Standard modules stand in for the heavy ones: what matters here is the process around them."""

import hashlib

import pytest

from graphdot.errors import Cancelled
from graphdot.workers.supervisor import Worker, WorkerError, WorkerTimeout, WorkerUnavailable
from tests.support.clock import LONG, CancelledOnceSent, expire_at_step

ATTEMPT = "__import__('graphdot.workers.steps').workers.steps.STEPS.attempt"
SLEEP = "__import__('time').sleep(600)"
KILL = "__import__('signal').raise_signal(9)"


@pytest.fixture
def worker():
    worker = Worker("the worker", "builtins")
    yield worker
    worker.stop()


def pid(worker):
    return worker.call("eval", "__import__('os').getpid()", {}, deadline=60)


def test_printing_and_raising_leave_the_process_usable(worker):
    first = pid(worker)
    assert worker.call("print", "noise", deadline=60) is None
    with pytest.raises(WorkerError, match="the worker failed: ZeroDivisionError"):
        worker.call("divmod", 1, 0, deadline=60)
    assert pid(worker) == first


def test_a_hang_ends_at_the_deadline_and_the_next_call_works(worker):
    first = pid(worker)
    with pytest.raises(WorkerTimeout, match=r"within 0\.2 s"):
        worker.call("exec", "while True: pass", {}, deadline=0.2)
    assert pid(worker) != first


def test_a_cancelled_call_ends_its_process(worker):
    with pytest.raises(Cancelled):
        worker.call("exec", "while True: pass", {}, deadline=600, cancel=CancelledOnceSent())
    assert worker.call("abs", -3, deadline=60) == 3


def test_a_cancelled_call_stops_at_a_checkpoint_and_keeps_its_process():
    worker = Worker("the worker", "builtins", patience=600)
    first = pid(worker)
    with pytest.raises(Cancelled):
        worker.call("exec", f"while True: {ATTEMPT}(1, int)", {}, deadline=600, cancel=CancelledOnceSent())
    assert pid(worker) == first
    worker.stop()


def test_input_that_always_crashes_is_soon_refused(worker):
    for says in ("ended with status 7", "not tried again"):
        with pytest.raises(WorkerError, match=says):
            worker.call("exec", "__import__('os')._exit(7)", {}, deadline=60)
    assert worker.call("abs", -3, deadline=60) == 3


def dying(folder, times, how):
    """An expression that ends its process the first `times` that it runs, and then gives 2."""
    for number in range(times):
        (folder / str(number)).touch()
    lives = f"list(__import__('pathlib').Path({str(folder)!r}).iterdir())"
    return f"({lives}[0].unlink(), {how}) if {lives} else 2"


@pytest.mark.parametrize(("how", "times"), [(KILL, 1), (KILL, 2), ("__import__('os')._exit(7)", 1)])
def test_a_step_is_tried_again_before_it_is_blamed(worker, tmp_path, how, times):
    program = f"{ATTEMPT}('step', lambda: {dying(tmp_path, times, how)})"
    assert worker.call("eval", program, {}, deadline=60) == 2


def test_no_number_of_kills_from_outside_bans_an_input(worker, tmp_path):
    program = f"{ATTEMPT}('step', lambda: {dying(tmp_path, 7, KILL)})"
    for _ in range(2):
        with pytest.raises(WorkerError, match="ended from outside"):
            worker.call("eval", program, {}, deadline=60)
    assert worker.call("eval", program, {}, deadline=60) == 2


@pytest.mark.parametrize(
    ("python", "module", "says"),
    [("no-such-python", "os", "cannot start"), (None, "no_such_module", "No module")],
)
def test_what_is_not_installed_is_told_apart(python, module, says):
    worker = Worker("the worker", module, python=python)
    with pytest.raises(WorkerUnavailable, match=says):
        worker.call("f", deadline=60)
    worker.stop()


@pytest.mark.parametrize("fatal", ["__import__('os')._exit(7)", SLEEP])
def test_a_step_that_crashes_or_hangs_is_left_out(worker, fatal, monkeypatch):
    # The supervisor knows a step only by its digest.
    endless = hashlib.blake2s(repr(SLEEP).encode()).digest()
    expire_at_step(monkeypatch, endless.__eq__)
    program = f"[{ATTEMPT}(step, lambda: eval(step)) for step in ['1', {fatal!r}, '3']]"
    assert worker.call("eval", program, {}, deadline=LONG) == [1, None, 3]
    survivor = pid(worker)
    assert worker.call("eval", program, {}, deadline=60) == [1, None, 3]
    assert pid(worker) == survivor


def test_a_call_gives_up_after_several_fatal_steps(worker):
    with pytest.raises(WorkerError, match="ended with status 7"):
        worker.call(
            "eval", f"[{ATTEMPT}(n, lambda: __import__('os')._exit(7)) for n in range(99)]", {}, deadline=60
        )
