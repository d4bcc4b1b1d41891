"""The small cases, and the corpus of real files, which lives beside the checkout."""

import functools
import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CORPUS = SHARED / "corpus"
CASES = ROOT / "tests" / "cases"


def unavailable(reason):
    """Skips the test, or in CI fails it: there nothing may go untested."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def shared(folder):
    """A folder of other projects' files."""
    if not (SHARED / folder).is_dir():
        unavailable(f"../shared/{folder} is absent")
    return SHARED / folder


def corpus(name):
    return shared("corpus") / name


def case(name):
    return CASES / name


@functools.cache
def expected():
    """What TensorFlow and ONNX say of each corpus file."""
    listing = CORPUS / "expected.json"
    return json.loads(listing.read_text(encoding="utf-8")) if listing.exists() else {}


def graph_files(*prefixes):
    """Names of corpus files that hold a graph, for `parametrize`. Without any, one case that says so."""
    names = [name for name, analysis in expected().items() if analysis["format"]]
    absent = pytest.param(
        "", marks=pytest.mark.unavailable("../shared/corpus is absent, or lacks these files")
    )
    return [name for name in names if name.startswith(prefixes or "")] or [absent]
