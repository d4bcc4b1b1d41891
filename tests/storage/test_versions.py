"""A loaded model uses the bytes that it was read with, or says that they are gone."""

import os
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper

import graphdot
from tests.support.client import running_server
from tests.support.files import case
from tests.support.models import floats, onnx_model, run_onnx
from tests.support.samples import SAMPLES


def export(path, seed, *, external=False):
    product = helper.make_node("MatMul", ["x", "w"], ["y"], "product")
    model = onnx_model([product], {"x": [1, 32]}, {"y": [1, 32]}, {"w": floats(32, 32, seed=seed)})
    (path.parent / "w.data").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=external, location="w.data")
    return path


@pytest.mark.parametrize("how", ["overwritten", "same times", "renamed over", "deleted", "weights only"])
def test_weights_that_were_exported_over_are_said_to_be_gone(tmp_path, how):
    (tmp_path / "next").mkdir()
    new = export(tmp_path / "next" / "m.onnx", 2, external=how == "weights only")
    path = export(tmp_path / "m.onnx", 1, external=how == "weights only")
    old, status = graphdot.load(path), path.stat()
    if how == "weights only":
        shutil.copyfile(new.parent / "w.data", tmp_path / "w.data")
    elif how == "renamed over":
        shutil.copy(new, tmp_path / "copy").replace(path)
    elif how == "deleted":
        path.unlink()
    else:
        shutil.copyfile(new, path)
        if how == "same times":
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(graphdot.UnreadableFile, match="has changed since the model was loaded"):
        graphdot.diff(old, new)
    with pytest.raises(graphdot.UnreadableFile, match="has changed since the model was loaded"):
        graphdot.extract(old, tmp_path / "part.onnx", outputs="y")
    assert not (tmp_path / "part.onnx").exists()
    assert graphdot.costs(old).total.parameters == 1024 and "MatMul" in graphdot.render(old).dot


@pytest.mark.parametrize("name", ["m.onnx", "w.data"])
def test_new_permissions_or_a_new_link_are_no_change(tmp_path, name):
    model = graphdot.load(export(tmp_path / "m.onnx", 1, external=True))
    (tmp_path / name).chmod(0o640)
    graphdot.extract(model, tmp_path / "part.onnx", outputs="y")
    os.link(tmp_path / name, tmp_path / "link")
    assert not graphdot.diff(model, model)
    (tmp_path / "w.data").chmod(0o644)
    (tmp_path / "w.data").write_bytes(bytes(4096))
    with pytest.raises(graphdot.UnreadableFile, match="has changed since the model was loaded"):
        graphdot.extract(model, tmp_path / "again.onnx", outputs="y")


def test_a_checkpoint_that_was_saved_over_is_said_to_be_gone(tmp_path):
    shard = tmp_path / "variables" / "variables.data-00000-of-00001"
    shard.parent.mkdir()
    shard.write_bytes(b"one")
    shutil.copy(SAMPLES / "saved_model.pbtxt", tmp_path)
    old = graphdot.load(tmp_path)
    shard.write_bytes(b"two")
    with pytest.raises(graphdot.UnreadableFile, match=f"{shard.name} has changed"):
        graphdot.diff(old, tmp_path)


def test_a_model_keeps_its_files_when_the_working_directory_changes(tmp_path, monkeypatch):
    for seed in (1, 2):
        (tmp_path / str(seed)).mkdir()
        export(tmp_path / str(seed) / "m.onnx", seed, external=True)
    monkeypatch.chdir(tmp_path / "1")
    old = graphdot.load("m.onnx")
    monkeypatch.chdir(tmp_path / "2")
    assert graphdot.diff(old, "m.onnx").changed == ["product"]


@pytest.mark.parametrize("name", ["m.onnx", "m.textproto"])
async def test_the_server_reads_weights_that_have_just_changed(tmp_path, name):
    path = export(tmp_path / name, 1, external=True)
    async with running_server() as client:
        uri = client.open(path) if name != "m.onnx" else path.as_uri()
        await client.render(uri, shapes="off")
        for seed in (2, 3):
            floats(32, 32, seed=seed).tofile(tmp_path / "w.data")
            read = await client.command("graphdot.readValues", uri=uri, key="|initializer||w", count=1)
            assert float(read["values"][0]) == pytest.approx(floats(32, 32, seed=seed)[0, 0])


@pytest.mark.parametrize("length", [None, "0"])
def test_an_external_tensor_without_a_length_has_that_of_its_shape(tmp_path, length):
    model = onnx.load(case("no_length.onnx"), load_external_data=False)
    inside, data = onnx.ModelProto(), case("no_length.data").read_bytes()
    inside.CopyFrom(model)
    for tensor, copy in zip(model.graph.initializer, inside.graph.initializer, strict=True):
        offset = next((int(entry.value) for entry in tensor.external_data if entry.key == "offset"), 0)
        values = np.frombuffer(data, np.float32, np.prod(tensor.dims), offset).reshape(tensor.dims)
        copy.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
        if length:
            tensor.external_data.add(key="length", value=length)
    onnx.save(model, tmp_path / "m.onnx")
    shutil.copy(case("no_length.data"), tmp_path)
    found = graphdot.diff(tmp_path / "m.onnx", inside)
    assert not found and not found.notes
    part = graphdot.extract(tmp_path / "m.onnx", tmp_path / "part.onnx", outputs="m")
    (x,) = graphdot.load(inside).main.inputs
    feeds = {x.name: floats(*x.shape)}
    np.testing.assert_array_equal(run_onnx(part.path, feeds), run_onnx(inside, feeds, ["m"]))
    (tmp_path / "no_length.data").write_bytes(data[:-4])
    assert [problem.code for problem in graphdot.check(tmp_path / "m.onnx")] == ["missing-external-data"]
