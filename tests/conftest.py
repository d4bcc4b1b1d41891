import os

import pytest

from tests.support.files import ROOT, unavailable

# ONNX Runtime is the tests' oracle, and must not report on them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# These take minutes. Started last, one would keep a single process busy while the others have nothing to do.
LONGEST_FIRST = ("tests/install/", "tests/editors/", "tests/lsp/test_robustness.py", "tests/test_manual.py")

TESTS = ROOT / "tests"
FAST = {TESTS / line for line in (TESTS / "fast.txt").read_text("utf-8").splitlines() if line[:1] != "#"}


def pytest_configure(config):
    if config.option.markexpr == "fast" and (gone := [str(path) for path in FAST if not path.exists()]):
        raise pytest.UsageError(f"tests/fast.txt lists what does not exist: {', '.join(gone)}")


def pytest_ignore_collect(collection_path, config):
    # Merely importing the other files takes seconds.
    if config.option.markexpr == "fast" and not any(path.is_relative_to(collection_path) for path in FAST):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in LONGEST_FIRST])
    for item in items:
        if item.path in FAST and not item.get_closest_marker("slow"):
            item.add_marker("fast")


def pytest_runtest_setup(item):
    if mark := item.get_closest_marker("unavailable"):
        unavailable(*mark.args)
