"""Finds the real editors and the packaged extension. Without them a test skips, except in CI."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.files import ROOT, unavailable

EDITORS = Path(os.environ.get("GRAPHDOT_EDITORS") or ROOT / ".cache" / "editors")

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


def code_server_command():
    # Its wrapper script would take the Node on PATH, which may be too old for it.
    entry = EDITORS / "share" / "code-server" / "out" / "node" / "entry.js"
    if not entry.exists():
        unavailable(f"code-server is not in {EDITORS}; scripts/test installs it with micromamba")
    return [str(EDITORS / "bin" / "node"), str(entry)]


def builtin_extension(name):
    return EDITORS / "share" / "code-server" / "lib" / "vscode" / "extensions" / name


def find_nvim():
    return shutil.which("nvim", path=EDITORS / "bin") or unavailable(
        f"Neovim is not in {EDITORS}; scripts/test installs it with micromamba"
    )


def find_chromium():
    return next(filter(None, map(shutil.which, _BROWSERS)), None) or unavailable(
        "no Chromium or Chrome is installed to show code-server in"
    )


def packaged_extension():
    """The .vsix of the checkout as it is now, or the one that GRAPHDOT_VSIX names."""
    if named := os.environ.get("GRAPHDOT_VSIX"):
        return Path(named)
    built = subprocess.run([ROOT / "scripts" / "package"], check=True, stdout=subprocess.PIPE, text=True)
    return Path(built.stdout.splitlines()[-1])
