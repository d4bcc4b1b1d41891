"""Files that are cut short, damaged, or named to break out of a picture."""

import random
import struct
from xml.etree import ElementTree

import pytest

import graphdot
from tests.dialects.tflite import building
from tests.dialects.tflite.building import ModelBuilder, command

SMALL = {
    building.int8_dense: "y",
    building.loop: "y",
    building.accumulator: "y",
    building.spectrogram: "bins",
}
HOSTILE = '"</font><script>&\\N\n\x1b[31m`[a](b)`;{#'


def every_command(path, sound, output):
    yield "inspect", path
    yield "inspect", path, "--json"
    yield "check", path
    yield "render", path, "--format", "dot"
    yield "text", path
    yield "diff", sound, path
    yield "extract", path, "--outputs", output, "--force", "-o", path.with_name("part.tflite")


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(8, len(data) - 4)
        if rng.random() < 0.5:
            data[at] ^= 1 << rng.randrange(8)
        else:
            struct.pack_into("<i", data, at - at % 4, rng.choice([-1, -2, 0, 1, 2, 3, 2**31 - 1, -(2**31)]))
    return data


@pytest.mark.parametrize("make", SMALL)
def test_a_file_that_is_cut_short_gets_one_line(make, tmp_path, capsys):
    sound, path = make().save(tmp_path / "sound.tflite"), tmp_path / "m.tflite"
    data = sound.read_bytes()
    # The last bytes may be padding.
    for length in [8, *random.Random(0).sample(range(9, len(data) - 4), 4)]:
        path.write_bytes(data[:length])
        for arguments in every_command(path, sound, SMALL[make]):
            status, _, errors = command(capsys, *arguments)
            (line,) = errors.splitlines()
            assert status == 2 and "cut short" in line


@pytest.mark.parametrize("make", SMALL)
def test_a_damaged_file_is_read_or_gets_one_line(make, tmp_path, capsys):
    sound, path = make().save(tmp_path / "sound.tflite"), tmp_path / "m.tflite"
    statuses = set()
    for seed in range(30):
        path.write_bytes(damaged(sound.read_bytes(), random.Random(seed)))
        for arguments in every_command(path, sound, SMALL[make]):
            status, _, errors = command(capsys, *arguments)
            statuses.add(status)
            assert status != 2 or len(errors.splitlines()) == 1, (seed, arguments)
    assert statuses == {0, 1, 2}


def test_tables_that_share_their_parts_do_not_unfold(tmp_path):
    builder = ModelBuilder()
    builder.subgraph("main").tensor("x" * 100_000, [1])
    (subgraph,) = builder.model.subgraphs
    (tensor,) = subgraph.tensors
    pack, offsets = tensor.Pack, []

    def pack_once(target):
        offsets[:] = offsets or [pack(target)]
        return offsets[0]

    tensor.Pack = pack_once
    subgraph.tensors *= 20_000
    with pytest.raises(graphdot.UnreadableFile, match="over and over"):
        graphdot.load(builder.save(tmp_path / "m.tflite"))


def test_a_subgraph_that_calls_itself_ends(tmp_path, capsys):
    builder = building.loop()
    body = builder.model.subgraphs[3]
    body.operators[1] = building.table("Operator", **vars(builder.model.subgraphs[0].operators[1]))
    body.operators[1].inputs, body.operators[1].outputs = body.inputs, body.outputs[1:2]
    path = builder.save(tmp_path / "m.tflite")
    statuses = [command(capsys, *arguments)[0] for arguments in every_command(path, path, "y")]
    assert statuses == [0, 0, 1, 0, 0, 0, 0]


def test_hostile_names_stay_text(tmp_path, capsys):
    builder = ModelBuilder()
    builder.model.description = HOSTILE
    g = builder.subgraph(HOSTILE)
    x = g.input(HOSTILE, [1])
    g.returns(g.op(HOSTILE, [x], [g.tensor(f"{HOSTILE}/y", [1])], custom={'a"<b>': HOSTILE}))
    g.signature(HOSTILE, {HOSTILE: x}, {})
    path, text = builder.save(tmp_path / "m.tflite"), tmp_path / "m.txt"
    picture = ElementTree.fromstring(graphdot.render(path).svg)
    assert "<script>" in "".join(picture.itertext())
    assert not any(element.tag.endswith("script") for element in picture.iter())
    assert all("\x1b" not in command(capsys, name, path)[1] for name in ("inspect", "check", "text"))
    text.write_text(command(capsys, "text", path)[1], "utf-8")
    assert graphdot.load(text).main.inputs[0].name == HOSTILE and not graphdot.diff(path, text)
