"""A new user, who has the .vsix and a Python, and nothing else."""

import json
import re
import shutil
import sys
import zipfile
from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from tests.support.code_server import CodeServer
from tests.support.editors import ROOT

# Seconds. The server's dependencies are downloaded.
INSTALL_PATIENCE = 300


def test_one_click_installs_the_server_and_tensorflow_is_a_separate_offer(vsix, tmp_path):
    constraints = tmp_path / "constraints.txt"
    constraints.write_text("graphviz==0.1")
    pip = {"PIP_CONSTRAINT": str(constraints), "PIP_COMPILE": "false"}
    editor = CodeServer(tmp_path / "profile", environment=pip).install(vsix)
    folder = tmp_path / "models"
    shutil.copytree(ROOT / "examples", folder)
    # Python must not find this in place of the real thing.
    for module in ("graphdot", "venv", "pip", "json"):
        (folder / f"{module}.py").write_text("raise SystemExit('imported from the workspace')")
    model = folder / "convnet.pbtxt"

    with editor, editor.window(folder) as window:
        window.open(model)
        window.wait_for_server("missing")
        window.notifications.get_by_role("button", name="Install", exact=True).click()
        expect(window.notifications.filter(has_text="installing the language server")).to_be_visible()
        failure = window.notifications.filter(has_text="could not install")
        expect(failure).to_contain_text("conflicting dependencies", timeout=INSTALL_PATIENCE * 1000)

        shutil.copy(ROOT / "constraints.txt", constraints)
        window.command("Notifications: Clear All Notifications")
        window.command("GraphDot: Preview")
        preview = window.preview_of(model)
        preview.button("Install").click()
        window.wait_for_server(timeout=INSTALL_PATIENCE)
        expect(preview.box("pool")).to_have_count(1)
        expect(window.notifications.get_by_role("button", name="Install TensorFlow")).to_be_visible()
        expect(preview.box("pool")).not_to_contain_text("14×14×8")

        if not find_spec("tensorflow"):
            pytest.skip("the rest needs an interpreter with TensorFlow")
        editor.install(_python_extension(tmp_path, chosen=sys.executable))
        window.reload()
        expect(window.preview_of(model).box("pool")).to_contain_text("14×14×8")
        expect(window.notifications.filter(has_text="TensorFlow")).to_have_count(0)


def test_an_untrusted_workspace_cannot_choose_the_interpreter(vsix, tmp_path):
    folder = tmp_path / "models"
    trust = {"security.workspace.trust.enabled": True, "security.workspace.trust.startupPrompt": "never"}
    editor = CodeServer(tmp_path / "profile", python=sys.executable, settings=trust).install(vsix)
    (folder / ".vscode").mkdir(parents=True)
    (folder / ".vscode" / "settings.json").write_text(json.dumps({"graphdot.python": "tools/python"}))
    shutil.copy(ROOT / "examples" / "convnet.onnx", folder)

    with editor, editor.window(folder) as window:
        preview = window.preview(folder / "convnet.onnx")
        expect(preview.box("image")).to_be_visible()
        window.command("GraphDot: Compare with Git HEAD")
        expect(window.notifications.first).to_contain_text("needs a trusted workspace")
        window.command("Notifications: Clear All Notifications")

        window.command("Workspaces: Manage Workspace Trust")
        window.page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
        # Now the workspace's setting counts, and it names nothing that runs.
        expect(window.notifications.first).to_contain_text("tools/python, which does not run as Python")


def _python_extension(folder, chosen):
    """A stand-in for Microsoft's Python extension, with the one call of its interface that is used."""
    manifest = {
        "publisher": "ms-python",
        "name": "python",
        "version": "1.0.0",
        "engines": {"vscode": "^1.91.0"},
        "main": "main.js",
        "activationEvents": [],
    }
    environments = f"{{ getActiveEnvironmentPath: () => ({json.dumps({'path': chosen})}) }}"
    with zipfile.ZipFile(folder / "python.vsix", "w") as package:
        package.writestr("extension/package.json", json.dumps(manifest))
        package.writestr(
            "extension/main.js", f"exports.activate = () => ({{ environments: {environments} }});"
        )
    return folder / "python.vsix"
