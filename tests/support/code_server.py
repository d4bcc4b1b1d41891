"""A real VS Code, served by code-server on the loopback address and shown in a headless Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.parse import quote

from playwright.sync_api import expect, sync_playwright

from tests.support.editors import builtin_extension, code_server_command, find_chromium
from tests.support.window import PATIENCE, Window

QUIET_SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.autoClosingBrackets": "never",
    "editor.autoClosingQuotes": "never",
    "editor.autoSurround": "never",
    "editor.cursorBlinking": "solid",
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off", "strings": "off"},
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.enabled": False,
    "telemetry.telemetryLevel": "off",
    "workbench.colorTheme": "Default Light Modern",
    "workbench.editor.enablePreview": False,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
}

# If its owner is killed, a code-server ends itself after this long without a window.
_ORPHAN_SECONDS = 1800
# The other ninety would only slow down each start.
_BUILTIN_EXTENSIONS = ("theme-defaults", "theme-seti")
# Without a bytecode cache, each server and each worker would compile all that it imports.
_NOT_INHERITED = re.compile("VSCODE_|PYTHONDONTWRITEBYTECODE")


class CodeServer:
    """One profile, kept in `home`. It serves while it is entered as a context manager."""

    def __init__(self, home, python=None, settings=None, environment=None, builtins=()):
        """`python` is the interpreter with the language server. Without one, the profile is a new user's."""
        self.home = home
        self._command = [
            *code_server_command(),
            *("--config", str(home / "config.yaml")),
            *("--user-data-dir", str(home / "data")),
            *("--extensions-dir", str(home / "extensions")),
            *("--builtin-extensions-dir", str(home / "builtin")),
        ]
        self._environment = {
            **{name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)},
            "EXTENSIONS_GALLERY": "{}",
            # Or else VS Code would take PATH from a login shell.
            "VSCODE_CLI": "1",
            "XDG_DATA_HOME": str(home),
            "XDG_CACHE_HOME": str(home / "cache"),
            **(environment or {}),
        }
        for name in (*_BUILTIN_EXTENSIONS, *builtins):
            shutil.copytree(builtin_extension(name), home / "builtin" / name)
        self._write_settings("User", {**QUIET_SETTINGS, **(settings or {})})
        self._write_settings("Machine", {"graphdot.python": str(python)} if python else {})

    def install(self, *packages):
        command = [*self._command, *(f"--install-extension={vsix}" for vsix in packages)]
        subprocess.run(command, env=self._environment, check=True, capture_output=True)
        return self

    def __enter__(self):
        log = self.home / "code-server.log"
        flags = (
            "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy"
        )
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [*self._command, *flags.split(), "--idle-timeout-seconds", str(_ORPHAN_SECONDS)],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + PATIENCE
        while not (listening := re.search(r"listening on (http://127\.0\.0\.1:\d+)/", log.read_text())):
            if time.monotonic() > deadline or self._process.poll() is not None:
                self.__exit__()
                raise RuntimeError(f"code-server did not start:\n{log.read_text()}")
            time.sleep(0.05)
        self.url = listening[1]
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    @contextmanager
    def window(self, folder, size=(1440, 900), scale=1):
        """A window on `folder`. Playwright runs an event loop meanwhile, so no asyncio test can."""
        expect.set_options(timeout=PATIENCE * 1000)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=find_chromium(),
                # An emulated GPU takes more of the processor than drawing without one.
                args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            )
            page = browser.new_page(
                viewport={"width": size[0], "height": size[1]}, device_scale_factor=scale, locale="en-US"
            )
            # Compressing VS Code's script takes longer than sending it.
            page.set_extra_http_headers({"Accept-Encoding": "identity"})
            page.set_default_timeout(PATIENCE * 1000)
            window = Window(page, folder)
            try:
                earlier = len(self._logs())
                page.goto(f"{self.url}/?folder={quote(str(folder))}")
                # Until the extension runs, VS Code may open a model in the text editor.
                window.until(lambda: len(self._logs()) > earlier)
                yield window
            except Exception:
                page.screenshot(path=self.home / "failure.png")
                raise
            finally:
                # Leaving the page ends its extension host, and with it the language server.
                page.goto("about:blank")
                browser.close()

    def language_servers(self):
        """The id of this editor's newest language server, as a list. One from before a reload may linger."""
        found = subprocess.run(
            ["pgrep", "-n", "-g", str(self._process.pid), "-f", "graphdot serve"], capture_output=True
        )
        return [int(pid) for pid in found.stdout.split()]

    def log(self):
        """All that the extension has written to its output."""
        return "".join(path.read_text() for path in self._logs())

    def machine_settings(self):
        return json.loads((self.home / "data" / "Machine" / "settings.json").read_text())

    def _logs(self):
        return sorted(self.home.glob("data/logs/**/GraphDot.log"))

    def _write_settings(self, scope, settings):
        folder = self.home / "data" / scope
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "settings.json").write_text(json.dumps(settings))
