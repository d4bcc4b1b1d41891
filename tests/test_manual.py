"""The manual's commands and examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from graphdot.dialects.base import Dialect
from graphdot.dialects.registry import MANIFESTS, load
from tests.dialects.torch_export.support import EXPORTS
from tests.support.files import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# tests/install runs these.
INSTALLS = ("scripts/", "pip install")


def steps(page):
    """Each line of shell and each block of Python, which goes on from the page's earlier ones."""
    python = ""
    for language, block in re.findall(
        r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S
    ):
        if language == "python":
            python += block
        elif python:
            yield [sys.executable, "-c", python]
            python = ""
        if language == "sh":
            yield from (["bash", "-c", line] for line in block.splitlines() if not line.startswith(INSTALLS))
    if python:
        yield [sys.executable, "-c", python]


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(EXPORTS / "llama_2_13.pt2", tmp_path / "model.pt2")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for step in steps(page):
        result = subprocess.run(step, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
        status = re.search(r"# status (\d)", step[-1])
        assert result.returncode == (int(status[1]) if status else 0), (step[-1], result.stderr)


def test_no_command_hides_from_that_test():
    assert [page.name for page in PAGES if "```console" in page.read_text(encoding="utf-8")] == []


def test_the_table_of_abilities_says_what_each_dialect_has():
    text = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8").partition("## What works")[2]
    heading, _, *rows = (
        re.split(r" *\| *", line)[1:-1] for line in re.search(r"(\|.*\n)+", text)[0].splitlines()
    )
    table = {re.sub(r"\[|\].*", "", row[0]): dict(zip(heading, row, strict=True)) for row in rows}
    methods = {
        "Shapes": "shape_engine",
        "Weights": "tensor_data",
        "Op help": "op_text",
        "Extract": "writer",
        "Edit": "editor",
        "Will it load?": "load_check",
        "Run": "runner",
    }
    assert table.keys() == {manifest.title for manifest in MANIFESTS.values()}
    for name, manifest in MANIFESTS.items():
        has = {
            column: getattr(type(load(name)), method) is not getattr(Dialect, method)
            for column, method in methods.items()
        }
        assert {column: table[manifest.title][column] != "no" for column in methods} == has, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
        ], name
