"""Finding a recorded file on this machine, and a recorded line in it."""

import os
import random

import onnx
import pytest
from onnx import helper

import graphdot
from graphdot.source.alignment import align
from graphdot.source.finder import SearchPlaces
from graphdot.source.locator import Locator
from graphdot.source.python_text import PythonText
from graphdot.source.records import recorded_files
from tests.support.files import ROOT

SOURCE = (ROOT / "examples" / "decoder.py").read_text(encoding="utf-8")
RECORDED = "/home/user/project/decoder.py"


def decoder(recorded=RECORDED):
    model = onnx.load(ROOT / "examples" / "decoder.onnx")
    for entry in (entry for node in model.graph.node for entry in node.metadata_props):
        entry.value = entry.value.replace(RECORDED, recorded)
    return graphdot.load(model)


def write(path, content=SOURCE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def locate(model, root, *, anywhere=False, path_map=None):
    """Of line 41."""
    frame = model.main.node("node_embedding").source[0]
    return Locator(SearchPlaces((root,), path_map or {})).locate(model, frame, anywhere=anywhere)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (SOURCE.replace("\n", "\r\n"), 41),
        (SOURCE.replace("\n", "\r"), 41),
        (SOURCE.encode("utf-8-sig"), 41),
        (("# coding: latin-1\n# \xe9\n" + SOURCE).encode("latin-1"), 43),
        (SOURCE.replace("    ", "\t"), 41),
        (SOURCE.replace("x = self.embed(tokens)", "x=self.embed( tokens )  # 'words'"), 41),
        ("\f\n\u2028 = 1\n" + SOURCE, 43),
        ('"""\ndef forward(self):\n    x = self.embed(tokens)\n"""\n' + SOURCE, 45),
        (SOURCE.replace("self.heads = heads", "self.heads = (heads"), 41),
        (
            SOURCE.replace(
                "        x = self.embed", '        print("""\nat the margin""")\n        x = self.embed'
            ),
            43,
        ),
    ],
    ids=range(10),
)
def test_a_file_as_people_save_it(tmp_path, content, line):
    write(tmp_path / "mön dossier" / "decoder.py", content)
    assert locate(decoder(), tmp_path).line == line


@pytest.mark.parametrize(
    "content",
    [
        SOURCE.replace("x = self.embed(tokens)", "x = self.embed(tokens) * 2"),
        SOURCE.replace("x = self.embed(tokens)", "# x = self.embed(tokens)"),
        SOURCE.replace("x = self.embed(tokens)", "x = self.embed(tokens)\n        x = self.embed(tokens)"),
        SOURCE.replace("(tokens)\n", "(words)\n")
        + "\nclass Other:\n    def forward(self):\n        x = self.embed(tokens)\n",
        "\n" * 39 + "def forward(self):\n    x = self.embed(tokens)\n",
    ],
    ids=["changed", "commented", "doubled", "in another class", "another file"],
)
def test_a_line_that_is_not_certain_is_out_of_date(tmp_path, content):
    write(tmp_path / "decoder.py", content)
    found = locate(decoder(), tmp_path)
    assert (found.state, found.line) == ("outdated", None)


def test_the_longest_end_of_the_path_wins_and_equals_are_left_to_the_user(tmp_path):
    files = [write(tmp_path / folder / "decoder.py") for folder in ("a", "b")]
    write(tmp_path / ".history" / "project" / "decoder.py")
    write(tmp_path / "user" / "project" / "decoder.py", "import json\n")
    found = locate(decoder(), tmp_path)
    assert (found.state, found.candidates) == ("ambiguous", files)
    assert locate(decoder(), tmp_path, path_map={"/home/user/project/": tmp_path / "b"}).path == files[1]
    closer = write(tmp_path / "project" / "decoder.py")
    assert locate(decoder(), tmp_path).path == closer
    assert locate(decoder("D:\\work\\a\\decoder.py"), tmp_path).path == files[0]


def test_a_packages_file_is_found_in_an_environment_by_its_whole_path(tmp_path, monkeypatch):
    model = decoder("/opt/conda/lib/python3.10/site-packages/zoo/text/decoder.py")
    write(tmp_path / "work" / "decoder.py")
    installed = write(
        tmp_path / "env" / "lib" / "python3.12" / "site-packages" / "zoo" / "text" / "decoder.py"
    )
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    assert locate(model, tmp_path / "work").state == "missing"
    assert locate(model, tmp_path / "work", anywhere=True).path == installed
    write(tmp_path / "env" / "pyvenv.cfg", "")
    (tmp_path / "env").rename(tmp_path / "work" / ".venv")
    assert locate(model, tmp_path / "work").line == 41


def test_outside_the_workspace_only_a_gesture_reads_and_only_python(tmp_path):
    outside = write(tmp_path / "outside" / "decoder.py")
    (work := tmp_path / "work").mkdir()
    (work / "decoder.py").symlink_to(outside)
    model = decoder(str(outside))
    assert locate(model, work).state == "missing"
    assert locate(model, work, path_map={str(outside.parent): outside.parent}).state == "missing"
    assert locate(model, work, anywhere=True).path == outside

    notes = write(tmp_path / "notes.txt")
    (tmp_path / "link.py").symlink_to(notes)
    os.mkfifo(tmp_path / "pipe.py")
    large = write(tmp_path / "large.py", SOURCE + "#" * (4 << 20))
    for recorded in (notes, tmp_path / "link.py", tmp_path / "pipe.py", large, "/a\0b.py", "/", "x" * 5000):
        assert locate(decoder(str(recorded)), tmp_path, anywhere=True).state == "missing"


def look_alike_classes(rng):
    """A source whose classes share lines, and a model that ran each `forward` but the last."""
    lines, nodes = [], []
    for number in range(5):
        lines += [f"class C{number}:", "    def forward(self, x):"]
        for _ in range(rng.randint(1, 6)):
            lines.append(f"        x = self.{rng.choice('abcdefgh')}(x)")
            node = helper.make_node("Relu", ["x"], [f"y{len(lines)}"])
            trace = 'File "/p/main.py", line 1, in forward\n    return run(x)\n'
            trace += f'  File "/p/m.py", line {len(lines)}, in forward\n  {lines[-1]}\n'
            metadata = {"stack_trace": trace, "name_scopes": f"['', 'c{number}', 'relu']"}
            metadata["class_hierarchy"] = f"['Root', 'm.C{number}', 'aten.relu']"
            helper.set_metadata_props(node, {f"pkg.torch.onnx.{key}": text for key, text in metadata.items()})
            nodes += [node] * (number < 4)
    return lines, graphdot.load(helper.make_model(helper.make_graph(nodes, "g", [], [])))


def test_after_random_edits_no_line_is_misplaced_and_most_are_found():
    rng = random.Random(17)
    kept = found = 0
    for _ in range(300):
        lines, model = look_alike_classes(rng)
        numbered = list(enumerate(lines, 1))
        for edit in range(rng.randint(1, 5)):
            at = rng.choice([at for at, (_, line) in enumerate(numbered) if "x = " in line] or [2])
            kind = rng.choice(["insert", "delete", "change", "move"])
            starts = [at for at, (_, line) in enumerate(numbered) if line.startswith("class")]
            if kind == "move":
                cut = rng.choice(starts)
                numbered = numbered[cut:] + numbered[:cut]
            else:
                numbered[at : at + (kind != "insert")] = [(0, f"        x = new{edit}(x)")] * (
                    kind != "delete"
                )
        now = {old: new for new, (old, _) in enumerate(numbered, 1)}
        recorded = recorded_files(model)["/p/m.py"]
        places = align(recorded, PythonText("\n".join(line for _, line in numbered))).places
        assert {old: now.get(old) for old in places} == places
        kept += len(recorded.lines.keys() & now.keys())
        found += len(places)
    assert found > 0.9 * kept
