"""What is no Keras model, or is a damaged one."""

import json
import random
from contextlib import suppress

import h5py
import numpy as np
import pytest

import graphdot
from graphdot.errors import UnreadableFile
from graphdot.reading.read import as_text, read_bytes, read_text
from tests.dialects.keras.support import NESTED, SEQUENTIAL, editable, keras_2, members_of, packed

KERNEL = "model_weights/last/convnet/last/kernel"


def refusal(path):
    with pytest.raises(UnreadableFile) as caught:
        graphdot.load(path)
    assert len(str(caught.value).splitlines()) == 1
    return str(caught.value)


def with_config(folder, config):
    return packed(folder / "m.keras", {"metadata.json": "{}", "config.json": json.dumps(config)})


def nested_config():
    return json.loads(members_of(NESTED)["config.json"])


def survives(read):
    """Whether it is read. If so, everything works on it; if not, the error is one line."""
    try:
        model = read()
    except UnreadableFile as error:
        assert len(str(error).splitlines()) == 1
        return False
    graphdot.check(model, shapes=True)
    graphdot.render(model).dot.encode()
    assert len(read_text(as_text(model)).main) == len(model.main)
    with suppress(UnreadableFile):
        graphdot.weights(model)
    return True


def test_files_without_a_graph_say_what_they_are(tmp_path):
    path = tmp_path / "model.h5"
    path.write_bytes(members_of(NESTED)["model.weights.h5"])
    assert "Keras weights alone" in refusal(path)
    with h5py.File(path, "w") as file:
        file.attrs["layer_names"] = [b"dense"]
    assert "Keras weights alone" in refusal(path)
    with h5py.File(path, "w") as file:
        file["temperatures"] = np.ones(3)
    assert "holds no Keras model" in refusal(path)
    with editable(tmp_path) as file:
        file.attrs["keras_version"] = "1.2.2"
    assert "from Keras 1.2.2" in refusal(path)
    assert "subclassed" in refusal(with_config(tmp_path, {"class_name": "Net", "config": {"name": "net"}}))


def test_a_file_without_weights_is_drawn_with_a_warning(tmp_path):
    (problem,) = graphdot.check(with_config(tmp_path, nested_config()), shapes=True)
    assert (problem.code, problem.severity) == ("missing-external-data", "warning")


@pytest.mark.parametrize("kind", ["link", "soft link", "storage", "virtual"])
def test_nothing_is_read_from_another_file(kind, tmp_path):
    secret = np.full((36, 9), 77, "float32")
    secret.tofile(tmp_path / "raw")
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["secret"] = secret
    with editable(tmp_path) as file:
        del file[KERNEL]
        file["outside"] = h5py.ExternalLink(tmp_path / "other.h5", "secret")
        if kind == "storage":
            file.create_dataset(
                KERNEL, secret.shape, "float32", external=[(tmp_path / "raw", 0, secret.nbytes)]
            )
        elif kind == "virtual":
            layout = h5py.VirtualLayout(secret.shape, "float32")
            layout[...] = h5py.VirtualSource(tmp_path / "other.h5", "secret", secret.shape)
            file.create_virtual_dataset(KERNEL, layout)
        else:
            file[KERNEL] = file.get("outside", getlink=True) if kind == "link" else h5py.SoftLink("/outside")
    (problem,) = graphdot.check(tmp_path / "model.h5")
    assert (problem.code, problem.member.name) == ("bad-tensor", "last/kernel")
    assert "follows neither" in problem.message
    assert 77 not in [weight.max for weight in graphdot.weights(tmp_path / "model.h5")]


def test_a_wrong_wire_is_a_diagnostic(tmp_path):
    config = nested_config()
    again = next(layer for layer in config["config"]["layers"] if layer["name"] == "again")
    history = again["inbound_nodes"][0]["args"][0]["config"]["keras_history"]
    for wire, code in ((["gone", 0, 0], "unknown-input"), (["again", 1, 0], "cycle")):
        history[:] = wire
        assert code in [
            problem.code for problem in graphdot.check(with_config(tmp_path, config), shapes=True)
        ]


def test_models_that_multiply_each_other_past_the_limit_are_refused(tmp_path):
    layer = {"class_name": "Identity", "config": {"name": "layer", "trainable": True}}
    for _ in range(20):
        calls = [[["x", 0, 0, {}]]] * 9
        layers = [{"class_name": "InputLayer", "config": {"name": "x"}}, {**layer, "inbound_nodes": calls}]
        ends = {"input_layers": ["x", 0, 0], "output_layers": ["layer", 1, 0]}
        layer = {"class_name": "Functional", "config": {"name": "layer", "layers": layers, **ends}}
    assert "which is the limit" in refusal(with_config(tmp_path, layer))


@pytest.mark.parametrize("path", [NESTED, SEQUENTIAL])
def test_a_cut_file_gets_one_line(path, tmp_path):
    whole = path.read_bytes()
    for length in random.Random(0).sample(range(20, len(whole)), 20):
        (tmp_path / "cut").write_bytes(whole[:length])
        assert "cut short" in refusal(tmp_path / "cut")


@pytest.mark.parametrize("path", [NESTED, SEQUENTIAL])
def test_changed_bytes_give_one_line_or_a_model(path):
    generator, outcomes = random.Random(0), set()
    for _ in range(60):
        data = bytearray(path.read_bytes())
        for _ in range(generator.choice((1, 4, 30))):
            data[generator.randrange(8, len(data))] = generator.randrange(256)
        outcomes.add(survives(lambda data=data: read_bytes(bytes(data))))
    assert outcomes == {True, False}


def test_a_heap_of_strings_with_an_entry_of_zeros_gets_one_line():
    data = bytearray(SEQUENTIAL.read_bytes())
    # It is walked by its entries' sizes, and this one has none. The HDF5 library loops on it.
    heap = data.index(b"GCOL")
    data[heap + 16 : heap + 32] = bytes(16)
    with pytest.raises(UnreadableFile, match=r"cut short or damaged \(a string is missing"):
        read_bytes(bytes(data))


def test_a_compressed_weight_that_is_damaged_gets_one_line(tmp_path):
    with editable(tmp_path) as file:
        kernel = file.create_dataset(KERNEL, data=file.pop(KERNEL)[...], compression="gzip")
        kernel.id.write_direct_chunk((0, 0), b"no gzip")
    (found,) = [weight for weight in graphdot.weights(tmp_path / "model.h5") if weight.unreadable]
    assert found.name == "last/kernel"
    assert "cut short or damaged" in found.unreadable


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize(
    "name",
    [
        "nested",
        "plain.h5",
        "sequences.h5",
        "tensorflow_functions.h5",
        "tensorflow_ops.h5",
        "window_functions.h5",
        "array_functions.h5",
    ],
)
def test_a_changed_configuration_gives_one_line_or_a_model(name, tmp_path):
    values = [
        None,
        0,
        -1,
        3,
        2**70,
        1.5,
        float("nan"),
        True,
        "",
        "x\n\ud800",
        [],
        [0],
        [[None]],
        {},
        {"a": 1},
    ]
    text = json.dumps(nested_config() if name == "nested" else keras_2()[name]["config"])
    generator, outcomes = random.Random(0), set()
    for _ in range(25):
        config = json.loads(text)
        for holder, key in generator.sample(list(places(config)), generator.choice((1, 4))):
            holder[key] = generator.choice(values)
        outcomes.add(survives(lambda config=config: graphdot.load(with_config(tmp_path, config))))
    assert outcomes == {True, False}
