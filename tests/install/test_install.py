"""Each way of installing works outside the checkout, on the oldest and a recent Python, with no Graphviz."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.files import ROOT, case

SOURCES = ["wheel", "sdist", "git"]
PIP = ["-m", "pip", "--disable-pip-version-check", "--quiet"]
UV = [sys.executable, "-m", "uv", "--quiet", "pip"]


def run(*command, **settings):
    result = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **settings)
    assert "Traceback" not in result.stderr, result.stderr
    return result


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # This builds the wheel from the sdist, so a file that the sdist lacks is missed by both.
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, ROOT, check=True)
    built = {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}
    # Older versions of pip take a URL after `name @` only if it has a host.
    return {name: path.as_uri() for name, path in built.items()} | {
        "git": "git+" + ROOT.as_uri().replace("://", "://localhost", 1)
    }


@pytest.fixture(scope="module", params=["3.11", "3.13"])
def environment(request, tmp_path_factory):
    """The programs' folder of a new virtual environment."""
    name = f"python{request.param}"
    candidates = filter(None, [shutil.which(name, path=ROOT / ".cache" / name / "bin"), shutil.which(name)])
    python = next((python for python in candidates if run(python, "-V").returncode == 0), None)
    if python is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    folder = tmp_path_factory.mktemp("environment")
    run(python, "-m", "venv", folder, check=True)
    yield folder / ("Scripts" if sys.platform == "win32" else "bin")
    shutil.rmtree(folder)


# One environment serves all six, so those without TensorFlow must come first.
@pytest.mark.parametrize(
    ("extra", "source"), [(extra, source) for extra in ("", "[tensorflow]") for source in SOURCES]
)
def test_install(environment, sources, extra, source, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is no Git checkout")
    python, graphdot = environment / "python", environment / "graphdot"
    # uv finds the declared dependencies, and links them from its cache instead of unpacking 2 GB.
    run(*UV, "install", "--python", python, f"graphdot-lsp{extra} @ {sources['wheel']}", check=True)
    run(*UV, "uninstall", "--python", python, "graphdot-lsp", check=True)
    installed = run(python, *PIP, "install", "--no-compile", f"graphdot-lsp{extra} @ {sources[source]}")
    assert installed.returncode == 0, installed.stderr

    alone = {"cwd": tmp_path, "env": {**os.environ, "PATH": str(environment)}}
    run(graphdot, "render", ROOT / "examples" / "convnet.onnx", "-o", "m.png", **alone, check=True)
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    checked = run(graphdot, "check", "--json", case("shape_mismatch.pbtxt"), **alone)
    codes = [found["code"] for found in json.loads(checked.stdout)["diagnostics"]]
    assert (codes, "needs TensorFlow" in checked.stderr) == (["shape-mismatch"] if extra else [], not extra)
    assert run(graphdot, "serve", input="", **alone).stderr == ""
