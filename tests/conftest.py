import os

from tests.support.files import unavailable

# ONNX Runtime is the tests' oracle, and must not report on them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# These take minutes. Started last, one would keep a single process busy while the others have nothing to do.
LONGEST_FIRST = ("tests/install/", "tests/editors/", "tests/lsp/test_robustness.py", "tests/test_manual.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in LONGEST_FIRST])


def pytest_runtest_setup(item):
    if mark := item.get_closest_marker("unavailable"):
        unavailable(*mark.args)
