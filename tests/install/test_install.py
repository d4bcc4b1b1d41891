"""Each way of installing works outside the checkout, on the oldest and a recent Python, with no Graphviz."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from graphdot.dialects.registry import MANIFESTS
from tests.support.files import ROOT, case, unavailable
from tests.support.own_models import own_sample

PYTHONS = ["3.11", "3.13"]
EXTRAS = ["", "run", "tensorflow", "run,tensorflow"]
SOURCES = ["wheel", "sdist", "git"]
# Each Python, choice of extras and source at least once. GRAPHDOT_EVERY_INSTALL=1 tries all 24.
SOME = [
    ("3.11", "", "git"),
    ("3.11", "run", "wheel"),
    ("3.11", "tensorflow", "sdist"),
    ("3.13", "", "wheel"),
    ("3.13", "run,tensorflow", "git"),
]
EVERY = list(itertools.product(PYTHONS, EXTRAS, SOURCES))
PIP = ["-m", "pip", "--disable-pip-version-check", "--quiet"]
UV = [sys.executable, "-m", "uv", "--quiet", "pip"]

# One process for all, since each would start Graphviz and TensorFlow anew.
DRAW = """
import sys
from pathlib import Path
import graphdot

assert Path(graphdot.__file__).is_relative_to(sys.prefix), graphdot.__file__
for path in sys.argv[1:]:
    assert 'class="node' in graphdot.render(path, shapes="wait").svg, path
"""
# A model that each extra's runtimes run.
RUNS = {
    "run": ["examples/convnet.onnx", "tests/binaries/convnet.tflite"],
    "tensorflow": ["tests/binaries/dense.meta"],
}


def run(*command, **settings):
    result = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **settings)
    assert "Traceback" not in result.stderr, result.stderr
    return result


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # This builds the wheel from the sdist, so a file that the sdist lacks is missed by both.
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, ROOT, check=True)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


@pytest.fixture(scope="module")
def environments(tmp_path_factory):
    """Holds one virtual environment for each Python."""
    folder = tmp_path_factory.mktemp("environments")
    yield folder
    shutil.rmtree(folder)


def programs_of(environments, version):
    name = f"python{version}"
    if not (environments / name).exists():
        found = [shutil.which(name, path=ROOT / ".cache" / name / "bin"), shutil.which(name)]
        python = next((python for python in found if python and run(python, "-V").returncode == 0), None)
        run(python or unavailable(f"{name} is not installed"), "-m", "venv", environments / name, check=True)
    return environments / name / ("Scripts" if sys.platform == "win32" else "bin")


def test_the_wheel_has_every_file_of_the_server(built):
    server = ROOT / "server"
    files = (path for path in (server / "graphdot").rglob("*") if path.is_file() and path.suffix != ".pyc")
    with zipfile.ZipFile(built["wheel"]) as wheel:
        packed = {name for name in wheel.namelist() if name.startswith("graphdot/")}
    assert packed == {path.relative_to(server).as_posix() for path in files if path.name != ".DS_Store"}


@pytest.mark.parametrize(
    ("version", "extras", "source"), EVERY if os.environ.get("GRAPHDOT_EVERY_INSTALL") else SOME
)
def test_install(environments, built, version, extras, source, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is no Git checkout")
    programs = programs_of(environments, version)
    python, graphdot = programs / "python", programs / "graphdot"
    package = f"graphdot-lsp[{extras}]" if extras else "graphdot-lsp"
    # Older versions of pip take a URL after `name @` only if it has a host.
    url = (
        built[source].as_uri()
        if source in built
        else "git+" + ROOT.as_uri().replace("://", "://localhost", 1)
    )
    # uv leaves just the declared dependencies, and links them from its cache instead of unpacking 2 GB.
    wheel = f"{package} @ {built['wheel'].as_uri()}"
    run(*UV, "install", "--python", python, "--exact", "pip", wheel, check=True)
    run(*UV, "uninstall", "--python", python, "graphdot-lsp", check=True)
    installed = run(python, *PIP, "install", "--no-compile", f"{package} @ {url}")
    assert installed.returncode == 0, installed.stderr

    alone = {"cwd": tmp_path, "env": {**os.environ, "PATH": str(programs)}}
    run(graphdot, "render", ROOT / "examples" / "convnet.onnx", "-o", "m.png", **alone, check=True)
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    samples = [own_sample(row.name).path for manifest in MANIFESTS.values() for row in manifest.formats]
    run(python, "-c", DRAW, *samples, **alone, check=True)
    assert run(graphdot, "serve", input="", **alone).stderr == ""

    checked = run(graphdot, "check", "--json", case("shape_mismatch.pbtxt"), **alone)
    codes = [found["code"] for found in json.loads(checked.stdout)["diagnostics"]]
    assert codes == (["shape-mismatch"] if "tensorflow" in extras else [])
    assert ("extra `tensorflow`" in checked.stderr) == ("tensorflow" not in extras)
    abilities = [(extra, ["run", ROOT / model]) for extra, models in RUNS.items() for model in models]
    abilities.append(("run", ["check", ROOT / "examples" / "convnet.onnx", "--runtime", "onnxruntime"]))
    for extra, words in abilities:
        done = run(graphdot, *words, **alone)
        has_it = extra in extras
        assert (done.returncode == 0, f"extra `{extra}`" in done.stderr) == (has_it, not has_it), done.stderr
