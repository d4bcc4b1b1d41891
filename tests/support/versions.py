"""For tests whose oracle, or whose way of making a model, is newer than GraphDot's lowest dependencies."""

import re
from importlib.metadata import version

import pytest
from packaging.version import Version

from tests.support.files import ROOT


def needs_pinned(package, lack):
    """A mark that skips where `package` is older than in constraints.txt. `lack` says what it cannot do."""
    pinned = re.search(rf"^{package}==(.*)", (ROOT / "constraints.txt").read_text("utf-8"), re.M)[1]
    is_older = Version(version(package)) < Version(pinned)
    return pytest.mark.skipif(is_older, reason=f"an older {package} {lack}")
