"""Each edited model is run by LiteRT."""

import zipfile

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import graphdot
from tests.support.files import shared
from tests.support.models import floats


def real(name):
    return shared("models") / "tflite" / name


def run(path):
    """Every tensor by its name, and the names of the inputs and of the outputs."""
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    lite = Interpreter(
        str(path), experimental_preserve_all_tensors=True, experimental_op_resolver_type=resolver
    )
    lite.allocate_tensors()
    for end in lite.get_input_details():
        lite.set_tensor(end["index"], (20 * floats(*end["shape"])).astype(end["dtype"]))
    lite.invoke()
    values = {
        each["name"]: lite.get_tensor(each["index"]) for each in lite.get_tensor_details() if each["name"]
    }
    return values, *(
        [end["name"] for end in ends] for ends in (lite.get_input_details(), lite.get_output_details())
    )


@pytest.mark.parametrize("name", ["resnet8.tflite", "resnet8_quant.tflite"])
def test_an_input_is_renamed_and_the_outputs_are_chosen(tmp_path, name):
    before, (first,), (last,) = run(real(name))
    middle = graphdot.load(real(name)).main.nodes[3].defines[0]
    edits = [("rename", first, "image"), ("add-output", middle), ("rename", middle, "features")]
    graphdot.edit(real(name), tmp_path / "both.tflite", edits)
    values, *ends = run(tmp_path / "both.tflite")
    assert ends == [["image"], [last, "features"]]
    assert np.array_equal(values[last], before[last]) and np.array_equal(values["features"], before[middle])
    written = graphdot.edit(tmp_path / "both.tflite", tmp_path / "cut.tflite", [("drop-output", last)])
    values, *ends = run(written.path)
    assert (ends[1], written.nodes) == (["features"], 4) and np.array_equal(
        values["features"], before[middle]
    )
    assert written.path.stat().st_size < real(name).stat().st_size / 3 and last not in values


def test_a_signature_s_names_are_renamed(tmp_path):
    old = Interpreter(str(real("two_signatures.tflite")))
    key, names = next(iter(old.get_signature_list().items()))
    edits = [("rename", names["inputs"][0], "given"), ("rename", names["outputs"][0], "found")]
    graphdot.edit(real("two_signatures.tflite"), tmp_path / "m.tflite", edits)
    before, after = (
        old.get_signature_runner(key),
        Interpreter(str(tmp_path / "m.tflite")).get_signature_runner(key),
    )
    feeds = {name: np.ones(end["shape"], end["dtype"]) for name, end in before.get_input_details().items()}
    renamed = {"given" if name == names["inputs"][0] else name: value for name, value in feeds.items()}
    assert np.array_equal(after(**renamed)["found"], before(**feeds)[names["outputs"][0]])


def test_appended_files_come_along(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(real("resnet8.tflite").read_bytes())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    graphdot.edit(path, path, [("rename", run(path)[1][0], "image")], force=True)
    assert zipfile.ZipFile(path).read("labels.txt") == b"cat\ndog\n" and run(path)[1] == ["image"]


def test_a_damaged_appended_file_is_told_in_one_line_and_nothing_is_written(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(real("resnet8.tflite").read_bytes())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    path.write_bytes(path.read_bytes().replace(b"cat\ndog", b"cow\ndog"))
    with pytest.raises(graphdot.UnreadableFile, match="appended to it cannot be read"):
        graphdot.edit(path, tmp_path / "out.tflite", [("rename", run(path)[1][0], "image")])
    assert list(tmp_path.iterdir()) == [path]


def test_other_edits_are_refused_in_one_line(tmp_path):
    graph = graphdot.load(real("resnet8.tflite")).main
    with pytest.raises(graphdot.Refused, match="a tflite model takes no remove, only rename, add-output"):
        graphdot.edit(graph.model, tmp_path / "m.tflite", [("remove", graph.nodes[1].name)])
