"""No command loses a file, whatever goes wrong while it writes."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

import graphdot
from graphdot.storage.writing import save, transaction
from tests.support.client import ResponseError, running_server
from tests.support.files import ROOT
from tests.support.samples import SAMPLES

CONVNET = ROOT / "examples" / "convnet.onnx"
RECURRENT = ROOT / "examples" / "recurrent.onnx"
WRITERS = {
    "render": ["render", CONVNET, "--shapes", "off", "-o", "out.dot"],
    "diff": ["diff", CONVNET, RECURRENT, "-o", "out.dot"],
    "extract": [
        "extract",
        CONVNET,
        "--shapes",
        "off",
        "--outputs",
        "probabilities",
        "--force",
        "-o",
        "out.onnx",
    ],
}
# Runs the command, and sends it a signal once the new file is written and not yet in place.
SIGNALLED = """
import os, sys
from graphdot.cli.main import main
os.fsync = lambda descriptor: os.kill(os.getpid(), int(sys.argv[1]))
sys.exit(main(sys.argv[2:]))
"""


def run(folder, *words, start=("-m", "graphdot"), **settings):
    command = [sys.executable, *start, *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", **settings)


def contents(folder):
    """Hidden folders too."""
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"the earlier {name}")


@pytest.mark.parametrize("command", WRITERS)
def test_a_write_that_fails_midway_leaves_the_earlier_file(tmp_path, command):
    fill(tmp_path, WRITERS[command][-1])
    before = contents(tmp_path)
    limit = (resource.RLIMIT_FSIZE, (1024, 1024))
    done = run(
        tmp_path, *WRITERS[command], start=("-Bm", "graphdot"), preexec_fn=lambda: resource.setrlimit(*limit)
    )
    assert done.returncode == 2 and f"cannot write {WRITERS[command][-1]}: File too large" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("command", "number", "status"),
    [("extract", signal.SIGTERM, -15), ("render", signal.SIGHUP, -1), ("diff", signal.SIGINT, 130)],
)
def test_a_signal_leaves_nothing_behind(tmp_path, command, number, status):
    fill(tmp_path, WRITERS[command][-1])
    before = contents(tmp_path)

    def unignored():
        signal.signal(number, signal.SIG_DFL)

    done = run(tmp_path, int(number), *WRITERS[command], start=("-c", SIGNALLED), preexec_fn=unignored)
    assert done.returncode == status
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", WRITERS)
def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path, command):
    name = WRITERS[command][-1]
    fill(tmp_path, f"store/{name}")
    real = tmp_path / "store" / name
    real.chmod(0o640)
    (tmp_path / name).symlink_to(f"store/{name}")
    assert run(tmp_path, *WRITERS[command]).stderr == ""
    assert (tmp_path / name).is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert real.stat().st_size > 1024 and len(contents(tmp_path)) == 3


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    graphdot.render(CONVNET, shapes="off").save(tmp_path / "new.dot")
    assert (tmp_path / "new.dot").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_picture_goes_to_a_device_as_it_is(tmp_path):
    words = ["render", CONVNET, "--shapes", "off", "--format", "dot", "-o"]
    assert run(tmp_path, *words, "/dev/stdout").stdout.startswith("digraph")
    assert run(tmp_path, *words, os.devnull).returncode == 0 and Path(os.devnull).is_char_device()


@pytest.mark.parametrize("name", ["other.onnx", "other.svg", "weights.data", "config.pbtxt", "train.py"])
def test_a_picture_replaces_no_other_kind_of_file_unasked(tmp_path, name):
    sources = {"other": RECURRENT, "config": SAMPLES / "triton.pbtxt", "train": Path(__file__)}
    target = tmp_path / name
    earlier = sources[target.stem].read_bytes() if target.stem in sources else bytes(range(256))
    target.write_bytes(earlier)
    picture = graphdot.render(CONVNET, shapes="off")
    with pytest.raises(graphdot.OutputExists, match="is no picture"):
        picture.save(target)
    assert target.read_bytes() == earlier
    picture.save(target, force=True)
    assert target.read_text() == picture.svg


@pytest.mark.parametrize("format", ["svg", "png", "pdf", "dot"])
def test_a_picture_replaces_a_picture_of_any_name(tmp_path, format):
    graphdot.render(RECURRENT, shapes="off").save(tmp_path / "picture", format)
    picture = graphdot.render(CONVNET, shapes="off")
    picture.save(tmp_path / "picture", "dot")
    assert (tmp_path / "picture").read_text() == picture.dot


async def test_the_shell_and_the_server_spare_another_model(tmp_path):
    other = tmp_path / "other.onnx"
    other.write_bytes(RECURRENT.read_bytes())
    for words in (["render", CONVNET], ["diff", CONVNET, RECURRENT]):
        done = run(tmp_path, *words, "-o", other.name)
        assert done.returncode == 2 and "other.onnx exists and is no picture" in done.stderr
    async with running_server() as client:
        for command in ("graphdot.renderGraph", "graphdot.renderDiff"):
            argument = {"uri": CONVNET.as_uri(), "old": RECURRENT.as_uri(), "format": "svg"}
            with pytest.raises(ResponseError, match="is no picture"):
                await client.command(command, **argument, target=other.as_uri())
            drawn = await client.command(command, **argument, target=(tmp_path / "p.svg").as_uri())
            assert (tmp_path / "p.svg").read_text() == drawn["content"]
    assert onnx.load(other) == onnx.load(RECURRENT)


def test_extract_replaces_only_the_saved_model_in_a_folder(tmp_path):
    mine = ["train.py", "data/images.npy", "assets/logo.png", "variables/notes.txt", "assets.extra/warmup"]
    stale = [
        "saved_model.pb",
        "fingerprint.pb",
        "variables/variables.index",
        "variables/variables.data-0-of-1",
    ]
    fill(tmp_path, *mine, *stale)
    before = contents(tmp_path)
    graphdot.extract(SAMPLES / "saved_model.pbtxt", tmp_path, outputs="y", force=True)
    after = contents(tmp_path)
    assert after.pop("saved_model.pbtxt") and graphdot.load(tmp_path).main.outputs
    assert after == {name: data for name, data in before.items() if name not in stale}


@pytest.mark.parametrize("failing", range(6))
def test_a_folder_is_put_back_if_any_rename_fails(tmp_path, monkeypatch, failing):
    fill(tmp_path, "model", "stale", "weights/index", "mine")
    before, renames, rename = contents(tmp_path), [], Path.replace

    def fail_once(source, target):
        renames.append(source)
        if len(renames) == failing + 1:
            raise OSError("the disk is gone")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(OSError, match="the disk is gone"), transaction() as writing:
        staged = writing.stage(tmp_path)
        (staged / "weights").mkdir(parents=True)
        for name in ("model", "weights/index", "weights/more", "extra"):
            save(staged / name, [b"new"])
        writing.remove(tmp_path / "stale")
    assert contents(tmp_path) == before
