"""Interpreters and package indexes as users have them, each with its own shortcoming."""

import json
import shutil
import subprocess
import sys
import sysconfig
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version
from pathlib import Path

OUR_PACKAGES = Path(sysconfig.get_path("purelib"))


def bare_environment(folder):
    """A virtual environment without pip, as uv makes them. Gives its interpreter."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder / "bin" / "python"


def packages_of(python):
    return next(python.parents[1].glob("lib/*/site-packages"))


def environment_without(folder, *lacking):
    """One with all packages of the tests' own but those whose names start so. Gives its interpreter."""
    python = bare_environment(folder)
    for package in OUR_PACKAGES.iterdir():
        if package.name.removeprefix("_editable_impl_").startswith((*lacking, "__pycache__")):
            continue
        # uv does not see a package whose metadata is a link.
        if package.suffix == ".dist-info":
            shutil.copytree(package, packages_of(python) / package.name)
        else:
            (packages_of(python) / package.name).symlink_to(package)
    return python


def pretend_platform(python, platform):
    """Makes an environment's interpreter, and so its pip, report another platform."""
    line = f"import os; os.environ['_PYTHON_HOST_PLATFORM'] = {platform!r}\n"
    (packages_of(python) / "platform.pth").write_text(line)
    return python


def python_without_ensurepip(path):
    """Acts as Debian's does without python3-venv."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"""#!/bin/bash
case "$*" in
  *"-m venv"*--without-pip*) ;;
  *"-m venv"*) echo "ensurepip is not available" | tee "$0.asked"; exit 1 ;;
  -c*) set -- -c "import sys; sys.executable = '$0'$2" ;;
esac
exec "{sys.executable}" "$@"
"""
    )
    path.chmod(0o755)
    return path


def tensorflow_wheel(folder):
    """A wheel of a few bytes, in place of 2 GB, that makes the tests' own TensorFlow importable."""
    number = version("tensorflow")
    name = f"tensorflow-{number}"
    files = {
        "tensorflow.pth": f"{OUR_PACKAGES}\n",
        f"{name}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: tensorflow\nVersion: {number}\n",
        f"{name}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{name}.dist-info/RECORD": "",
    }
    return _zipped(folder / f"{name}-py3-none-any.whl", files)


@contextmanager
def package_index():
    """On the loopback address. It answers with its `status`, and if that is 200, offers its `wheels`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            files = {f"/{wheel.name}": wheel for wheel in index.wheels}
            links = "".join(f'<a href="{name}">{name[1:]}</a>' for name in files)
            body = files[self.path].read_bytes() if self.path in files else links.encode()
            self.send_response(index.status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as index:
        index.status, index.wheels = 200, []
        index.url = f"http://127.0.0.1:{index.server_port}/simple"
        threading.Thread(target=index.serve_forever).start()
        try:
            yield index
        finally:
            index.shutdown()


def python_extension(folder, chosen):
    """A stand-in for Microsoft's Python extension, with the parts of its interface that are used.

    Its command "Select Interpreter" asks for another path.
    """
    manifest = {
        "publisher": "ms-python",
        "name": "python",
        "version": "1.0.0",
        "engines": {"vscode": "^1.91.0"},
        "main": "main.js",
        "activationEvents": [],
        "capabilities": {"untrustedWorkspaces": {"supported": True}},
        "contributes": {"commands": [{"command": "python.setInterpreter", "title": "Select Interpreter"}]},
    }
    main = f"""const vscode = require("vscode");
    const changed = new vscode.EventEmitter();
    let path = {json.dumps(str(chosen))};
    exports.activate = () => {{
      vscode.commands.registerCommand("python.setInterpreter", async () => {{
        path = await vscode.window.showInputBox({{ title: "Interpreter" }});
        changed.fire({{ id: path, path }});
      }});
      const environments = {{
        getActiveEnvironmentPath: () => ({{ id: path, path }}),
        onDidChangeActiveEnvironmentPath: changed.event,
      }};
      return {{ ready: Promise.resolve(), environments }};
    }};"""
    files = {"extension/package.json": json.dumps(manifest), "extension/main.js": main}
    return _zipped(folder / "python.vsix", files)


def _zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path
