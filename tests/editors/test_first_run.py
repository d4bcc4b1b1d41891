"""A new user, who has the .vsix and a Python, and opens a stranger's folder."""

import json
import os
import re
import shutil
import sys
from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from tests.support.code_server import CodeServer
from tests.support.editors import ROOT
from tests.support.pythons import python_extension, python_without_ensurepip
from tests.support.runs import WITH_NAN, model_of

# Seconds. The server's dependencies are downloaded.
INSTALL_PATIENCE = 300
UNTRUSTED = {"security.workspace.trust.enabled": True, "security.workspace.trust.startupPrompt": "never"}


def test_from_an_empty_profile_to_inferred_shapes(vsix, tmp_path):
    """One story, since each of its steps needs a new editor and a real install before it."""
    constraints = tmp_path / "constraints.txt"
    pip = {"PIP_CONSTRAINT": str(constraints), "PIP_COMPILE": "false", "PIP_USER": "true"}
    first = python_without_ensurepip(tmp_path / "bin" / "python3.13")
    path = {"PATH": os.pathsep.join([str(first.parent), os.environ["PATH"]])}
    editor = CodeServer(tmp_path / "my profilé", settings=UNTRUSTED, environment=pip | path)
    editor.install(vsix, python_extension(tmp_path, chosen=sys.executable))
    model = _strangers_model(tmp_path / "models")

    with editor, editor.window(model.parent) as window:
        constraints.write_text("graphviz==0.1")
        _an_install_that_fails_says_why(window, model)
        assert first.with_name("python3.13.asked").exists()
        shutil.copy(ROOT / "constraints.txt", constraints)
        preview = _one_click_installs_the_server(window, model)
        _tensorflow_is_a_separate_offer(window, preview)
        _git_runs_and_the_workspaces_interpreter_need_trust(window)
        if not find_spec("tensorflow"):
            pytest.skip("the rest needs an interpreter with TensorFlow")
        _the_python_extensions_tensorflow_is_used(window, model)
        _the_first_run_installs_its_runtime(window)


def _an_install_that_fails_says_why(window, model):
    window.open(model)
    window.wait_for_server("missing")
    window.notification("needs its language server").get_by_role("button", name="Install", exact=True).click()
    failure = window.notification("could not install")
    expect(window.notification("installing the language server")).to_be_visible()
    expect(failure).to_contain_text("conflicting dependencies", timeout=INSTALL_PATIENCE * 1000)
    window.clear_notifications()


def _one_click_installs_the_server(window, model):
    window.command("GraphDot: Preview")
    preview = window.preview_of(model)
    preview.button("Install").click()
    window.wait_for_server(timeout=INSTALL_PATIENCE)
    return preview


def _tensorflow_is_a_separate_offer(window, preview):
    """The Python extension's interpreter has it, but without trust that is not asked."""
    offer = window.notification("needs TensorFlow")
    expect(offer.get_by_role("button", name="Install TensorFlow")).to_be_visible()
    expect(preview.settled().box("pool")).to_have_count(1)
    expect(preview.box("pool")).not_to_contain_text("14×14×8")


def _git_runs_and_the_workspaces_interpreter_need_trust(window):
    for title in ("Compare with Git HEAD", "Run Model"):
        window.command(f"GraphDot: {title}")
        expect(window.notification("needs a trusted workspace")).to_be_visible()
        window.clear_notifications()
    window.command("Workspaces: Manage Workspace Trust")
    window.page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
    # Now the workspace's setting counts, and it names nothing that runs.
    expect(window.notification("tools/python, which does not exist")).to_be_visible()
    window.page.get_by_role("button", name=re.compile("^Close Modal Editor")).click()


def _the_python_extensions_tensorflow_is_used(window, model):
    window.write(".vscode/settings.json", "{}")
    expect(window.preview_of(model).box("pool")).to_contain_text("14×14×8")
    expect(window.notification("TensorFlow")).to_have_count(0)


def _the_first_run_installs_its_runtime(window):
    preview = window.preview(window.write("nan.onnx", model_of(WITH_NAN).SerializeToString()))
    window.command("GraphDot: Run Model")
    window.notification("needs ONNX Runtime").get_by_role("button", name="Install and Run").click()
    expect(preview.banners).to_contain_text("NaN is born here", timeout=INSTALL_PATIENCE * 1000)


def _strangers_model(folder):
    (folder / ".vscode").mkdir(parents=True)
    (folder / ".vscode" / "settings.json").write_text(json.dumps({"graphdot.python": "tools/python"}))
    # Python must not find these in place of the real thing.
    for module in ("graphdot", "venv", "pip", "json"):
        (folder / f"{module}.py").write_text("raise SystemExit('imported from the workspace')")
    return shutil.copyfile(ROOT / "examples" / "convnet.pbtxt", folder / "convnet.pbtxt")
