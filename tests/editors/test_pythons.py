"""Interpreters that lack something. The only index is a local one. code-server's window is remote."""

import os
import shutil
import signal
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.code_server import CodeServer
from tests.support.editors import ROOT
from tests.support.pythons import (
    bare_environment,
    environment_without,
    package_index,
    packages_of,
    pretend_platform,
    python_extension,
    tensorflow_wheel,
)
from tests.support.window import position_of

CONVNET = (ROOT / "examples" / "convnet.pbtxt").read_text()
INFERRED = "14×14×8"
needs_tensorflow = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")


@pytest.fixture(scope="module")
def index():
    with package_index() as server:
        yield server


@pytest.fixture(scope="module")
def code_server(vsix, index, tmp_path_factory):
    home = tmp_path_factory.mktemp("vscode")
    # The one Python on PATH claims to be for Windows on ARM.
    arm = pretend_platform(bare_environment(home / "arm"), "win-arm64")
    for program in ("sh", "bash"):
        (arm.parent / program).symlink_to(shutil.which(program))
    environment = {
        "PATH": str(arm.parent),
        # The extension also looks for uv under the home folder.
        "HOME": str(home),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": index.url,
        "PIP_EXTRA_INDEX_URL": "",
        "PIP_FIND_LINKS": "",
        "PIP_NO_CACHE_DIR": "true",
        "UV_NO_CONFIG": "true",
        "UV_DEFAULT_INDEX": index.url,
    }
    editor = CodeServer(home, environment=environment)
    with editor.install(vsix, python_extension(home, chosen=arm)):
        yield editor


@pytest.fixture
def model(window):
    yield window.write("convnet.pbtxt", CONVNET)
    window.clear_notifications()


@contextmanager
def on_path(code_server, name, program):
    """By a script, since a link to an environment's interpreter would lose the environment."""
    script = code_server.home / "arm" / "bin" / name
    script.write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
    script.chmod(0o755)
    try:
        yield
    finally:
        script.unlink()


def click(window, text, button):
    window.notification(text).get_by_role("button", name=button, exact=True).click()


def enter(window, title, text):
    expect(window.page.locator(".quick-input-title")).to_contain_text(title)
    window.quick_input.fill(str(text))
    window.quick_input.press("Enter")


def test_windows_on_arm_then_a_chosen_uv_environment(window, code_server, model):
    window.open(model)
    click(window, "needs its language server", "Install")
    failure = "pygraphviz has no wheel for Python"
    expect(window.notification(failure)).to_contain_text("on win-arm64. Install an x64 Python")

    python = environment_without(window.folder / ".venv", "pip", "graphdot", "tensorflow")
    click(window, failure, "Choose Python")
    row = window.page.locator(".quick-input-list .monaco-list-row", has_text=str(python))
    expect(row).to_contain_text("Does not have the language server")
    window.page.screenshot(path=ROOT / ".cache" / "screenshots" / "choose_python.png")
    row.click()
    with on_path(code_server, "uv", Path(sys.executable).with_name("uv")):
        click(window, f"is not installed in {python}", "Install")
        expect(window.notification("needs TensorFlow")).to_be_visible()
    assert code_server.machine_settings() == {"graphdot.python": str(python)}
    assert next(packages_of(python).glob("graphdot_lsp-*/INSTALLER")).read_text().strip() == "uv"
    assert not (packages_of(python) / "pip").exists()


def test_open_settings_finds_the_remote_machines_setting(window, model):
    """Before the Python extension has a usable interpreter, so that the install fails at once."""
    window.open(model)
    window.command("GraphDot: Choose Python…")
    window.pick("The language server")
    window.pick("Use the Default")
    window.wait_for_server("missing")
    window.clear_notifications()
    window.command("GraphDot: Install Language Server")
    click(window, "could not install", "Open Settings")
    expect(window.page.locator('.settings-editor [data-key="graphdot.python"]')).to_be_visible()
    window.page.get_by_role("button", name="Close Modal Editor").click()


@needs_tensorflow
def test_tensorflow_is_installed_without_pip_once_the_index_allows_it(
    window, code_server, model, index, tmp_path
):
    python = environment_without(tmp_path / "server", "pip", "tensorflow")
    window.configure({"graphdot.python": str(python)})
    preview = window.preview(model)
    index.status = 403
    with on_path(code_server, "python3.14", sys.executable):
        click(window, f"(about 2 GB) in {python}", "Install TensorFlow")
        expect(window.notification("could not install")).to_contain_text("refused the request (HTTP 403)")
    assert f"{sys.executable} -P -m pip --python {python} install" in code_server.log()
    assert not (packages_of(python) / "pip").exists()
    window.clear_notifications()
    window.wait_for_server()

    preview.settled().go_to("pool")
    expect(preview.details).to_contain_text("shape not known without TensorFlow")
    expect(window.hover(*position_of(CONVNET, 'name: "po|ol"'))).to_contain_text("without TensorFlow")
    index.status, index.wheels = 200, [tensorflow_wheel(tmp_path)]
    window.command("GraphDot: Install TensorFlow")
    expect(preview.box("pool")).to_contain_text(INFERRED)
    # With no other pip left, ensurepip has made one.
    assert (packages_of(python) / "pip").is_dir()


@needs_tensorflow
def test_without_a_wheel_the_python_extensions_tensorflow_is_borrowed(window, code_server, model, tmp_path):
    python = pretend_platform(environment_without(tmp_path / "server", "tensorflow"), "linux-ppc64le")
    window.configure({"graphdot.python": str(python)})
    preview = window.preview(model)
    notice = window.notification("It has no wheel for Python")
    expect(notice.locator(".monaco-button")).to_have_text(["Choose Python"])
    expect(preview.settled().box("pool")).not_to_contain_text(INFERRED)
    window.command("Select Interpreter")
    enter(window, "Interpreter", sys.prefix)
    expect(preview.box("pool")).to_contain_text(INFERRED)
    assert f"Using the TensorFlow of {sys.prefix}" in code_server.log()


@needs_tensorflow
def test_a_setting_that_names_no_python_says_so_and_a_folder_will_do(window, model, tmp_path):
    settings = {"graphdot.python": sys.prefix, "graphdot.tensorflow.python": str(model)}
    window.configure(settings)
    preview = window.preview(model)
    click(window, "convnet.pbtxt, which does not run as Python", "Choose Python")
    window.pick("Enter a Path…")
    prompt = window.page.locator(".quick-input-message")
    expect(prompt).to_contain_text("an environment's folder")
    enter(window, "TensorFlow", tmp_path / "nowhere")
    expect(prompt).to_contain_text("nowhere does not exist")
    enter(window, "TensorFlow", bare_environment(tmp_path / "bare").parents[1])
    expect(prompt).to_contain_text("bare does not have TensorFlow")
    enter(window, "TensorFlow", sys.prefix)
    expect(preview.box("pool")).to_contain_text(INFERRED)
    assert str(model) not in (window.folder / ".vscode" / "settings.json").read_text()


def test_an_environment_that_kept_the_command_but_lost_the_server_is_offered_it(window, model, tmp_path):
    python = bare_environment(tmp_path / "upgraded")
    python.with_name("graphdot").touch()
    window.configure({"graphdot.python": str(python)})
    window.open(model)
    expect(window.notification(f"language server is not installed in {python}")).to_be_visible()


def test_five_crashes_stop_the_server_though_some_come_while_it_starts(window, code_server, tmp_path):
    python = environment_without(tmp_path / "server")
    doomed = tmp_path / "doomed"
    doomed.mkdir()
    # Each file in that folder ends one start of the server.
    (packages_of(python) / "sitecustomize.py").write_text(
        f"""import os, sys
for file in os.scandir({str(doomed)!r}) if "serve" in sys.orig_argv else ():
    os.remove(file)
    os._exit(1)
"""
    )
    window.configure({"graphdot.python": str(python)})
    preview = window.preview(window.write("crash.onnx", (ROOT / "examples" / "convnet.onnx").read_bytes()))

    def crash(failing_starts):
        for number in range(failing_starts):
            (doomed / str(number)).touch()
        preview.settled().box("/stem/Relu").evaluate("box => box.classList.add('before-crash')")
        [server] = code_server.language_servers()
        os.kill(server, signal.SIGKILL)

    crash(failing_starts=3)
    expect(preview.frame.locator(".before-crash")).to_have_count(0)
    window.wait_for_server()
    assert not any(doomed.iterdir())
    crash(failing_starts=0)
    expect(window.notification("keeps stopping")).to_be_visible()
    window.clear_notifications()
    preview.button("Restart").click()
    expect(preview.frame.locator(".before-crash")).to_have_count(0)
