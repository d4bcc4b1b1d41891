import sys

import pytest

from tests.support.code_server import CodeServer
from tests.support.editors import ROOT, code_server_command, find_chromium, find_nvim, packaged_extension

pytest.register_assert_rewrite("tests.editors.vscode")


def pytest_runtest_makereport(item, call):
    """Keeps a failed test's last screen, before its fixtures tidy up."""
    if call.when == "call" and call.excinfo and (window := item.funcargs.get("shared_window")):
        window.page.screenshot(path=ROOT / ".cache" / "screenshots" / f"{item.name}.png")


@pytest.fixture(scope="session")
def nvim():
    """The path of Neovim."""
    return find_nvim()


@pytest.fixture(scope="session")
def vsix():
    # Without an editor to install it in, building it would be in vain.
    code_server_command()
    find_chromium()
    return packaged_extension()


@pytest.fixture(scope="module")
def code_server(vsix, tmp_path_factory):
    with CodeServer(tmp_path_factory.mktemp("vscode"), python=sys.executable).install(vsix) as server:
        yield server


@pytest.fixture(scope="module")
def shared_window(code_server, tmp_path_factory):
    with code_server.window(tmp_path_factory.mktemp("my modèles ")) as window:
        yield window


@pytest.fixture
def window(shared_window):
    """A window with no editor open."""
    yield shared_window
    shared_window.close_editors()
    shared_window.configure({})
