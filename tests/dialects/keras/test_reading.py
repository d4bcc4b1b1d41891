"""Files as users really have them, and what the other abilities make of a Keras model."""

import hashlib
import json
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest

import graphdot
from graphdot.errors import FileChanged
from graphdot.reading.read import as_text, read_text
from tests.dialects.keras.support import NESTED, SEQUENTIAL, editable, members_of, packed, restored, types_of
from tests.support.client import running_server

KERNEL = "model_weights/last/convnet/last/kernel"


def test_each_call_of_a_shared_model_is_a_group_with_the_same_weights():
    graph = graphdot.load(NESTED).main
    nodes = {node.name: node for node in graph.nodes}
    assert [(nodes[name].scope, nodes[name].inputs) for name in ("dense", "dense@2")] == [
        (("tower",), ("left", "dense/kernel", "dense/bias")),
        (("tower@2",), ("right", "dense/kernel", "dense/bias")),
    ]
    assert nodes["pair/inner/same@2"].scope == ("pair@2", "inner")
    assert nodes["pair/same@2"].inputs[0] == "conv1d"
    assert nodes["again@2"].inputs[0] == "again"
    assert [output.label for output in graph.outputs] == list("vwxyz")
    assert list(graph.nodes) == graph.topological_order()


def test_a_pin_that_the_weights_do_not_fit_is_an_error_on_that_layer():
    assert types_of(graphdot.load(NESTED), left="2,20,3")["pair/same@2"] == [["float32", [2, 19, 5]]]
    for size, layer, cause in (
        ("12,12,1", "last", "100 features"),
        ("8,8,3", "conv", "3 channels"),
        ("2,2,1", "conv", "window of 3"),
    ):
        model = graphdot.load(SEQUENTIAL)
        (problem,) = graphdot.check(model, input_shapes={model.main.inputs[0].name: f"1,{size}"})
        assert (problem.code, problem.member.name) == ("shape-mismatch", layer)
        assert cause in problem.message


@pytest.mark.parametrize("folder", ["", "my model/"])
def test_an_archive_that_was_packed_again_is_the_same_model(folder, tmp_path):
    members = {folder + name: data for name, data in members_of(NESTED).items()}
    assert not graphdot.diff(NESTED, packed(tmp_path / "mön.zip", members, zipfile.ZIP_DEFLATED))


def test_a_large_weight_of_a_compressed_member_has_its_values(tmp_path):
    values = np.arange(4000, dtype="float32").reshape(4, 1000)
    (tmp_path / "w.h5").write_bytes(members_of(NESTED)["model.weights.h5"])
    with h5py.File(tmp_path / "w.h5", "r+") as file:
        file["vars/0"] = values
    members = {**members_of(NESTED), "model.weights.h5": (tmp_path / "w.h5").read_bytes()}
    path = packed(tmp_path / "m.keras", members, zipfile.ZIP_DEFLATED)
    assert [(w.min, w.max) for w in graphdot.weights(path) if w.shape == (4, 1000)] == [(0, 3999)]


@pytest.mark.parametrize("storage", [{"compression": "gzip"}, {"chunks": (5, 2)}, {"dtype": ">f4"}])
def test_a_repacked_weight_has_the_same_values(storage, tmp_path):
    with editable(tmp_path) as file:
        values = file.pop(KERNEL)[...]
        file.create_dataset(KERNEL, data=values, **storage)
    assert not graphdot.diff(SEQUENTIAL, tmp_path / "model.h5")
    (kernel,) = [weight for weight in graphdot.weights(tmp_path / "model.h5") if weight.name == "last/kernel"]
    assert (kernel.min, kernel.max) == (values.min(), values.max())


def test_a_diff_names_a_changed_option_and_a_changed_weight(tmp_path):
    with editable(tmp_path) as file:
        file[KERNEL][0, 0] += 1
        file.attrs["model_config"] = file.attrs["model_config"].replace('"relu"', '"gelu"')
    found = str(graphdot.diff(SEQUENTIAL, tmp_path / "model.h5"))
    assert "gelu" in found
    assert "last/kernel" in found


def test_an_early_sequential_with_its_names_in_parts(tmp_path):
    """Keras before 2.2.3 listed the layers alone, and had no InputLayer."""
    dense = {
        "name": "dense_1",
        "trainable": True,
        "batch_input_shape": [None, 3],
        "dtype": "float32",
        "units": 2,
    }
    config = {"class_name": "Sequential", "config": [{"class_name": "Dense", "config": dense}]}
    with h5py.File(tmp_path / "old.hdf5", "w") as file:
        file.attrs.update(model_config=np.bytes_(json.dumps(config)), keras_version=np.bytes_("2.1.6"))
        file["model_weights/dense_1/dense_1_2/kernel:0"] = np.ones((3, 2), "float32")
        file["model_weights"].attrs["layer_names0"] = np.array([b"dense_1"])
        file["model_weights/dense_1"].attrs["weight_names"] = np.array([b"dense_1_2/kernel:0"])
    model = graphdot.load(tmp_path / "old.hdf5")
    assert model.main.nodes[0].inputs == ("dense_1_input", "dense_1/kernel")
    assert types_of(model) == {"dense_1": [["float32", [None, 2]]]}


def test_a_weight_is_read_only_from_the_version_that_was_loaded(tmp_path):
    editable(tmp_path).close()
    model = graphdot.load(tmp_path / "model.h5")
    # The file is not locked, or this would fail as Keras's next save would.
    with h5py.File(tmp_path / "model.h5", "r+") as file:
        file[KERNEL][0, 0] = 7
    with pytest.raises(FileChanged):
        graphdot.weights(model)


def test_the_text_has_its_faults_on_their_line():
    text = as_text(graphdot.load(SEQUENTIAL)).replace('value: "conv" }', 'value: "cnov" }')
    (problem,) = graphdot.check(read_text(text), shapes=True)
    assert (problem.code, text[slice(*problem.span)], problem.fix.text) == ("unknown-input", "cnov", "conv")


def test_reading_imports_no_framework_and_leaves_h5py_to_its_worker():
    program = (
        "import sys, graphdot; [graphdot.render(path).dot for path in sys.argv[1:]]; print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program, NESTED, SEQUENTIAL], capture_output=True, text=True)
    assert "graphdot.dialects.keras.inference" in done.stdout.split()
    assert not {"keras", "tensorflow", "h5py"} & set(done.stdout.split())


async def test_search_details_and_help_through_the_server(tmp_path):
    (path := tmp_path / "m.h5").write_bytes(SEQUENTIAL.read_bytes())
    uri = path.as_uri()
    async with running_server() as client:
        assert "MaxPooling2D" in (await client.render(uri, "svg"))["content"]
        (hit,) = (await client.command("graphdot.searchGraph", uri=uri, query="attr:activation=relu"))["hits"]
        details = await client.command("graphdot.describeNode", uri=uri, key=hit["key"])
        assert "Slides filters kernels" in details["documentation"]
        assert "3×3×1×4" in json.dumps(details, ensure_ascii=False)


def test_a_subclass_of_sequential_is_read_like_one(tmp_path):
    with editable(tmp_path) as file:
        file.attrs["model_config"] = file.attrs["model_config"].replace('"Sequential"', '"Stack"')
    assert not graphdot.diff(SEQUENTIAL, tmp_path / "model.h5")


def test_a_lambdas_code_is_only_a_digest(tmp_path):
    with h5py.File(path := restored("custom.h5", tmp_path)) as file:
        code = json.loads(file.attrs["model_config"])["config"]["layers"][1]["config"]["function"][0]
    function = graphdot.load(path).main.nodes[0].attributes["function"]
    assert function.value == f"lambda {hashlib.sha256(code.encode()).hexdigest()[:6]}"
