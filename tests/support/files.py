"""The corpus of real files and the small cases, which live beside the checkout."""

import functools
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"
CASES = ROOT / "tests" / "cases"


def corpus(name):
    if not CORPUS.is_dir():
        pytest.skip("the corpus is not at ../shared/corpus")
    return CORPUS / name


def case(name):
    return CASES / name


@functools.cache
def expected():
    """What TensorFlow and ONNX say of each corpus file."""
    listing = CORPUS / "expected.json"
    return json.loads(listing.read_text(encoding="utf-8")) if listing.exists() else {}


def graph_files(*prefixes):
    """Names of corpus files that hold a graph, for `parametrize`. Without the corpus, one skip."""
    names = [name for name, facts in expected().items() if facts["format"]]
    absent = pytest.param("", marks=pytest.mark.skip(reason="the corpus is not at ../shared/corpus"))
    return [name for name in names if name.startswith(prefixes or "")] or [absent]
