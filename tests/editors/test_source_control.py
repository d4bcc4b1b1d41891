"""Changed models in VS Code's Source Control. The window has Git turned on, and shows a repository."""

import re
import shutil
import sys
from contextlib import suppress

import pytest
from playwright.sync_api import expect

import graphdot
from graphdot.dialects.registry import MANIFESTS, dialect_of
from graphdot.errors import UnreadableFile
from graphdot.reading.read import read_path
from tests.editors.vscode.analysis import CONVNET, edited
from tests.support.code_server import CodeServer
from tests.support.editors import ROOT
from tests.support.files import SHARED
from tests.support.git import ALONE, commit, git, to_lfs
from tests.support.samples import placeholder

BINARY = [(name, pattern) for name, manifest in MANIFESTS.items() for pattern in manifest.binary_patterns]
SETTINGS = {"git.enabled": True, "workbench.editor.enablePreview": True}


@pytest.fixture(scope="module")
def shared_window(vsix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my repositöry ")
    commit(folder)
    home = tmp_path_factory.mktemp("vscode")
    editor = CodeServer(home, sys.executable, SETTINGS, ALONE, builtins=("git", "git-base"))
    with editor.install(vsix), editor.window(folder) as window:
        window.page.keyboard.press("Control+Shift+G")
        yield window


def change(window, name, status):
    """The row of a file in the list of changes, once Git has looked again."""
    row = window.page.locator(".scm-view").get_by_role("treeitem", name=re.compile(f"^{name}, {status}"))

    def listed():
        window.page.locator(".scm-viewlet .pane-header").first.hover()
        window.page.locator(".scm-viewlet").get_by_role("button", name="Refresh").first.click()
        return row.count()

    window.until(listed)
    return row.locator(".label-name")


def comparison(window, path, title):
    """The one tab that is left."""
    expect(window.page.locator(".tab .label-name")).to_have_text([title])
    return window.preview_of(path, "Changes in").drawn()


def headline(changes):
    return changes.frame.locator(".breadcrumbs")


def samples(dialect, pattern):
    """The smallest files of this kind that are whole by themselves."""
    folders = (ROOT / "examples", ROOT / "tests", SHARED / "corpus", SHARED / "models")
    files = (path for folder in folders for path in folder.rglob(pattern) if path.is_file())
    for path in sorted(files, key=lambda path: (path.stat().st_size, path)):
        with suppress(UnreadableFile):
            model = read_path(path)
            is_whole = not dialect_of(model).weight_files(model) and len(model.main) > 1
            if model.dialect == dialect and model.text is None and is_whole:
                yield path


@pytest.mark.parametrize(("dialect", "pattern"), BINARY)
def test_a_changed_model_of_each_kind_opens_as_a_comparison(window, dialect, pattern):
    found = samples(dialect, pattern.replace(".hdf5", ".h5"))
    old = next(found, None) or pytest.skip(f"only the corpus has a {pattern} file")
    new = next((other for other in found if graphdot.diff(old, other)), old)
    path = shutil.copyfile(old, window.folder / pattern.replace("*", dialect))
    commit(window.folder)
    shutil.copyfile(new, path)
    # With only one sample, this is what makes it a change.
    path.chmod(0o755)
    change(window, path.name, "Modified").click()
    changes = comparison(window, path, f"Index → {path.name}")
    expect(headline(changes)).to_contain_text("No differences" if new == old else re.compile(r"\d+ \w+"))
    expect(changes.boxes.first).to_be_visible()


def test_a_staged_model_in_lfs_and_then_its_commits(window):
    storage = window.folder / ".git" / "lfs"
    path = window.write("large.onnx", CONVNET)
    to_lfs(path, storage)
    first = commit(window.folder, "Add the model")
    path.write_bytes(edited())
    to_lfs(path, storage)
    git(window.folder, "add", ".")
    change(window, path.name, "Index Modified").click()
    changes = comparison(window, path, "HEAD → large.onnx (Index)")
    expect(changes.box("/pool/Tanh")).to_contain_text("+ Tanh")
    changes.go_to("/pool/MaxPool")
    expect(changes.details.get_by_role("region", name="Changes")).to_contain_text("→ squashed")
    window.page.screenshot(path=ROOT / ".cache" / "screenshots" / "source_control.png")
    window.reload()
    expect(window.preview_of(path, "Changes in").box("/pool/Tanh")).to_contain_text("+ Tanh")
    window.close_editors()

    second = commit(window.folder, "Squash before pooling")
    window.command("Git: Refresh")
    history = window.page.locator(".scm-history-view")

    def open_from(message):
        entry = history.get_by_role("treeitem", name=re.compile(f"^{message}")).locator(".label-name")
        entry.click()
        history.locator(".label-name", has_text=path.name).click()
        return entry

    entry = open_from("Squash before pooling")
    changes = comparison(window, path, f"{first[:7]} → large.onnx ({second[:7]})")
    expect(changes.box("/pool/Tanh")).to_contain_text("+ Tanh")
    entry.click()
    window.close_editors()
    open_from("Add the model")
    expect(window.preview_of(path).drawn().box("/pool/MaxPool")).to_have_count(1)


def test_a_moved_and_a_deleted_model(window):
    window.write("before.onnx", CONVNET)
    gone = window.write("gone.onnx", (ROOT / "examples" / "recurrent.onnx").read_bytes())
    commit(window.folder)
    gone.unlink()
    change(window, gone.name, "Deleted").click()
    expect(window.preview_of(gone).drawn().boxes.first).to_be_visible()
    window.close_editors()

    git(window.folder, "mv", "before.onnx", "after.onnx")
    path = window.folder / "after.onnx"
    change(window, path.name, "Index Renamed").click()
    changes = comparison(window, path, "before.onnx (HEAD) → after.onnx (Index)")
    expect(headline(changes)).to_have_text("No differences")
    window.close_editors()
    path.write_bytes(edited())
    window.preview(path)
    window.command("GraphDot: Compare with Git HEAD")
    expect(window.preview_of(path, "Changes in").box("/pool/Tanh")).to_contain_text("+ Tanh")


def test_an_open_model_keeps_its_tab_and_its_comparison_follows_the_index(window):
    path = window.write("open.onnx", CONVNET)
    commit(window.folder)
    path.write_bytes(edited())
    window.preview(path)
    window.command("View: Keep Editor")
    for _ in range(2):
        change(window, path.name, "Modified").click()
        expect(window.preview_of(path, "Changes in").box("/pool/Tanh")).to_contain_text("+ Tanh")
        expect(window.page.locator(".tab .label-name")).to_have_text(["open.onnx", "Index → open.onnx"])
    git(window.folder, "add", path.name)
    expect(headline(window.preview_of(path, "Changes in"))).to_have_text("No differences")


def test_a_staged_text_model_has_a_preview(window):
    path = window.write("staged.pbtxt", placeholder("committed", 1))
    commit(window.folder)
    path.write_text(placeholder("staged", 1))
    git(window.folder, "add", path.name)
    path.write_text(placeholder("on_disk", 1))
    change(window, path.name, "Index Modified").click()
    window.page.locator(".editor-actions").get_by_role("button", name=re.compile("^Preview")).click()
    expect(window.preview_of(path).box("staged")).to_be_visible()


def test_a_text_with_a_models_suffix_keeps_its_text_diff(window):
    path = window.write("scene.meta", "guid: 1\n")
    commit(window.folder)
    path.write_text("guid: 2\n")
    change(window, path.name, "Modified").click()
    expect(window.page.locator(".monaco-diff-editor")).to_contain_text("guid: 2")
    expect(window.page.locator(".tab .label-name")).to_have_text(["scene.meta (Working Tree)"])


def test_the_timeline_compares_a_commit_with_its_parent(window):
    path = window.write("timed.onnx", CONVNET)
    first = commit(window.folder)[:7]
    path.write_bytes(edited())
    latest = commit(window.folder, "Bound the activations")[:7]
    window.preview(path)
    window.command("Explorer: Focus on Timeline View")
    window.page.locator(".timeline-tree-view .label-name", has_text="Bound the activations").click()
    expect(window.preview_of(path, "Changes in").box("/pool/Tanh")).to_contain_text("+ Tanh")
    expect(window.active_tab).to_contain_text(f"{first} → timed.onnx ({latest})")
    window.page.keyboard.press("Control+Shift+G")
