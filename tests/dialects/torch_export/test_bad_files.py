"""Archives that are damaged or too large, and PyTorch's files without a graph."""

import json
import pickle
import random
import struct
import zipfile
from contextlib import suppress

import pytest

import graphdot
from graphdot.errors import UnreadableFile
from graphdot.reading.read import as_text, read_text
from graphdot.storage import archives
from graphdot.storage.versions import FileVersion
from tests.dialects.torch_export.support import contents, edited, exported, written

SAMPLES = ["state_2_13", "state_2_7", "control_2_13", "sizes_2_13", "mapped_2_13"]
WRONG_VALUES = [None, -1, 0, 7, 2**70, 1.5, "", "x", "\ud800", [], {}, [None], True, {"as_int": -3}]
ROUNDS = 40


def refusal(path):
    with pytest.raises(UnreadableFile) as caught:
        graphdot.load(path)
    assert len(str(caught.value).splitlines()) == 1
    return str(caught.value)


def use(path):
    """All abilities work, or the file is refused in one line. Gives which."""
    try:
        model = graphdot.load(path)
    except UnreadableFile:
        return not refusal(path)
    graphdot.check(model, shapes=True, weights=True)
    assert graphdot.costs(model).summary() and graphdot.render(model).dot
    graphdot.diff(model, read_text(as_text(model)))
    return True


def places(value):
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", SAMPLES)
def test_any_cut_is_named(name, tmp_path):
    whole = exported(name).read_bytes()
    for length in random.Random(name).sample(range(30, len(whole)), ROUNDS):
        (tmp_path / "cut.pt2").write_bytes(whole[:length])
        assert "cut short" in refusal(tmp_path / "cut.pt2")


@pytest.mark.parametrize("name", SAMPLES)
def test_changed_bytes(name, tmp_path):
    chance, outcomes = random.Random(name), set()
    for _ in range(ROUNDS):
        data = bytearray(exported(name).read_bytes())
        for _ in range(2):
            data[chance.randrange(len(data))] = chance.randrange(256)
        (tmp_path / "changed.pt2").write_bytes(data)
        outcomes.add(use(tmp_path / "changed.pt2"))
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("name", "ending"),
    [*((name, ("model.json", "program.json")) for name in SAMPLES), ("state_2_13", "weights_config.json")],
)
def test_wrong_values_in_the_json(name, ending, tmp_path):
    chance = random.Random(name)

    def spoil(value):
        holder, key = chance.choice(list(places(value)))
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = chance.choice(WRONG_VALUES)

    assert {use(edited(tmp_path / "wrong.pt2", name, spoil, ending)) for _ in range(ROUNDS)} == {True, False}


def test_edits_to_the_text_never_raise():
    chance = random.Random(0)
    for name in SAMPLES:
        text = as_text(graphdot.load(exported(name)))
        for _ in range(ROUNDS // 2):
            start = chance.randrange(20, len(text))
            typed = chance.choice(["", "", '"', "}", "-1", "x"])
            model = read_text(text[:start] + typed + text[start + chance.choice([0, 1, 5, 40]) :])
            graphdot.check(model, shapes=True)
            with suppress(graphdot.InvalidGraph):
                assert graphdot.costs(model).summary() and graphdot.render(model).dot


def test_a_missing_and_a_short_weight(tmp_path):
    members = contents("state_2_13")
    del members["state_2_13/data/weights/weight_1"]
    members["state_2_13/data/weights/weight_0"] = bytes(8)
    problems = graphdot.check(written(tmp_path / "m.pt2", members))
    assert {(problem.code, problem.message) for problem in problems} == {
        (
            "bad-tensor",
            "the parameter 'turned' cannot be loaded: it needs 2,048 bytes, but its storage has 8",
        ),
        ("bad-tensor", "the parameter 'half_width' cannot be loaded: the archive lacks its values"),
    }


def test_a_newer_schema(tmp_path):
    path = edited(tmp_path / "m.pt2", "sizes_2_13", lambda program: program["schema_version"].update(major=9))
    assert "version 9" in refusal(path)


@pytest.mark.parametrize(("claimed", "limit"), [([600 << 20], "512 MB"), ([3 << 30] * 2, "4 GB")])
def test_what_unpacks_too_far_is_refused_by_its_directory(claimed, limit, tmp_path):
    path = tmp_path / "large.pt2"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in contents("sizes_2_13").items():
            archive.writestr(member, data)
        listed = sorted(archive.infolist(), key=lambda info: not info.filename.endswith("model.json"))
        for info, size in zip(listed, claimed, strict=False):
            info.file_size = size
    assert f"{limit}, which is the limit" in refusal(path)


def test_the_index_of_an_older_archive_is_not_unpickled(tmp_path):
    made = tmp_path / "made"
    index = b"(dVturned\ncos\nmkdir\n(V" + str(made).encode() + b"\ntRs."
    members = contents("state_2_7")
    members["serialized_state_dict.pt"] = written(
        tmp_path / "inner", {"archive/data.pkl": index}
    ).read_bytes()
    with suppress(UnreadableFile):
        graphdot.check(written(tmp_path / "m.pt2", members), weights=True)
    assert not made.exists()


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_member_reads_like_a_file(compression, tmp_path):
    chance = random.Random(compression)
    data = chance.randbytes(100_000)
    path = written(tmp_path / "a.zip", {"before": b"1", "wanted": data, "after": b"2"}, compression)
    member = archives.members(FileVersion(path))["wanted"]
    assert member.read() == data
    with member.open() as file:
        for _ in range(ROUNDS):
            start, length = chance.randrange(len(data) + 9), chance.randrange(30_000)
            file.seek(start)
            assert file.read(length) == data[start : start + length]


HEADER = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}).encode()


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ({"m/data.pkl": pickle.dumps({}), "m/data/0": b""}, "a PyTorch checkpoint"),
        (pickle.dumps(0x1950A86A20F9469CFC6C, 2) + pickle.dumps(1001, 2) + bytes(9), "a PyTorch checkpoint"),
        ({"m/data.pkl": b"", "m/code/__torch__.py": b"", "m/constants.pkl": b""}, "a TorchScript archive"),
        ({"m/archive_format": b"pt2", "m/data/aotinductor/model/a.so": b""}, "an AOTInductor package"),
        (struct.pack("<Q", len(HEADER)) + HEADER + bytes(4), "safetensors weights"),
        (b"GGUF" + struct.pack("<IQQ", 3, 0, 0), "GGUF weights"),
    ],
)
def test_a_file_without_a_graph_says_what_it_is(file, said, tmp_path):
    path = tmp_path / "model.pt2"
    written(path, file) if isinstance(file, dict) else path.write_bytes(file)
    assert said in refusal(path) and "export" in refusal(path)
