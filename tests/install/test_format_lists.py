"""The lists of formats in the extension, the hook and the manual follow the registry."""

import json
import re

import pytest

from graphdot.dialects.manifest import Format, Manifest
from graphdot.dialects.registry import MANIFESTS
from scripts.generate_format_lists import FormatLists
from tests.support.files import ROOT


def test_no_list_is_stale():
    files = FormatLists(MANIFESTS).files()
    stale = [path.name for path, content in files.items() if path.read_text(encoding="utf-8") != content]
    assert not stale, "run scripts/generate_format_lists.py"


def test_a_new_dialect_reaches_every_list():
    novel = Manifest(
        "Novel",
        [Format("novel-graph", "A new kind", "binary")],
        binary_patterns=["*.novel"],
        text_patterns=["*.noveltxt"],
        folder_files=["novel.index"],
    )
    files = {path.name: text for path, text in FormatLists({**MANIFESTS, "novel": novel}).files().items()}
    offered = json.loads(files["package.json"])["contributes"]
    assert {"filenamePattern": "*.novel"} in offered["customEditors"][0]["selector"]
    assert all(r"\.novel$" in entry["when"] for entry in offered["menus"]["explorer/context"])
    assert r"\.noveltxt$" in offered["keybindings"][0]["when"]
    assert all(part in files["formats.ts"] for part in (r"\.novel$", '"*.noveltxt"', '"novel.index"'))
    assert "| `novel-graph` | A new kind | binary |" in files["formats.md"]
    assert is_checked("model/novel.index", files[".pre-commit-hooks.yaml"])


def is_checked(path, hooks):
    return bool(re.search(re.search(r"files: (.*)", hooks)[1], path))


@pytest.mark.parametrize(
    ("paths", "checked"),
    [
        ("a.pbtxt a.textproto a.txtpb a.prototxt a.onnxtxt a.onnxtext a.onnx a.tflite", True),
        ("saved_model.pb a/saved_model.pb", True),
        ("a/fingerprint.pb unsaved_model.pb a.meta events.out.tfevents.1 a.onnx.data", False),
    ],
)
def test_the_hook_takes_only_what_is_surely_a_graph(paths, checked):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")
    assert {path: is_checked(path, hooks) for path in paths.split()} == dict.fromkeys(paths.split(), checked)
