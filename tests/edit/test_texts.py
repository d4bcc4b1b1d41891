"""The text of a binary, saved back with its weights, and edits to models that are text."""

import re
import shutil

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from onnx import helper, numpy_helper

import graphdot
from tests.support.edited import UNKNOWN_FIELD, branching, classifier, command, node, saved, text_of
from tests.support.files import ROOT, corpus, graph_files
from tests.support.models import floats, onnx_model, run_onnx

X = floats(1, 3, 4, 4)
RELEASED = ROOT / "tests" / "released" / "texts"


@pytest.fixture
def source(tmp_path):
    return saved(classifier(), tmp_path / "m.onnx")


def from_text(source, text, name="out.onnx"):
    (path := source.with_name("edited.txt")).write_bytes(text.encode())
    graphdot.edit(source, source.with_name(name), [("from-text", path)], force=True)
    return source.with_name(name)


def initializer(text, name):
    return re.search(rf'  initializer {{\n(    .*\n)*?    name: "{name}"\n(    .*\n)*  }}\n', text)[0]


def weights(path):
    return {tensor.name: tensor.raw_data for tensor in onnx.load(path).graph.initializer}


def test_small_tensors_are_shown_and_accepted_as_numbers(source, capsys):
    text = text_of(capsys, source)
    assert "int64_data: [1, -1]" in text and "\\" not in text
    assert len(text_format.Parse(text, onnx.ModelProto()).graph.node) == 8
    target = from_text(source, text.replace("[1, -1]", "[-1, 192]"))
    assert weights(target) == weights(source) | {"flat": np.array([-1, 192]).tobytes()}


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "uint32", "uint64", "float16", "float32", "float64"]
)
def test_every_number_comes_back_bit_for_bit(tmp_path, capsys, dtype):
    noise = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 256, 1024, np.uint8).view(dtype)
    stored = {"noise": noise, "plain": np.array([0, 1], dtype), "scalar": np.ones((), dtype)}
    if "float" in dtype:
        stored |= {"odd": np.array([-0.0, np.inf, np.nan, np.finfo(dtype).smallest_subnormal], dtype)}
        stored |= {"finite": noise[np.isfinite(noise)]}
    source = saved(
        onnx_model([node("Neg", ["x"], ["y"])], {"x": [1]}, {"y": [1]}, stored), tmp_path / "m.onnx"
    )
    text = text_of(capsys, source)
    assert "raw_data" not in initializer(text, "plain") and ("# as float16: 0, 1" in text) == (
        dtype == "float16"
    )
    renamed = from_text(source, re.sub('"(noise|odd|finite|plain)"', r'"\1s"', text))
    assert list(weights(renamed).values()) == list(weights(source).values())


@pytest.mark.parametrize("name", graph_files("onnx-binary", "tf-binary", "tf-saved"))
def test_real_models_come_back_from_their_text(name, tmp_path, capsys):
    from graphdot.analysis.edit.texts import rejoined
    from graphdot.reading.document import TextDocument

    model = graphdot.load(corpus(name))
    if model.text or model.format == "tf-events":
        pytest.skip("it is no binary that can be edited")
    assert rejoined(TextDocument.parse(text_of(capsys, corpus(name))), model) == (model, [], [])


def test_unchanged_text_changes_nothing(source, capsys):
    before, text = source.stat(), text_of(capsys, source)
    from_text(source, "\ufeff" + text.replace("\n", "\r\n"), source.name)
    assert source.stat().st_mtime_ns == before.st_mtime_ns
    assert from_text(source, f"# A remark.\n{text}").read_bytes() == source.read_bytes()


def test_weights_follow_a_swap_of_names_and_a_copy(source, capsys):
    text = text_of(capsys, source)
    third, fourth = initializer(text, "w3"), initializer(text, "w4")
    changed = fourth.replace('"w4"', '"w3"') + third.replace('"w3"', '"w4"') + third.replace('"w3"', '"copy"')
    old = weights(source)
    assert weights(from_text(source, text.replace(third + fourth, changed))) == old | {
        "w3": old["w4"],
        "w4": old["w3"],
        "copy": old["w3"],
    }


def test_weights_that_differ_in_one_number_are_told_apart(tmp_path, capsys):
    a = np.zeros(100_000, np.float32)
    b = a.copy()
    b[12_345] = 1
    model = onnx_model([node("Sub", ["a", "b"], ["y"])], {}, {"y": [100_000]}, {"a": a, "b": b})
    source = saved(model, tmp_path / "m.onnx")
    text = text_of(capsys, source).replace('name: "a"', 'name: "c"').replace('name: "b"', 'name: "a"')
    assert run_onnx(from_text(source, text.replace('name: "c"', 'name: "b"')), {})[0].sum() == 1


def test_unknown_fields_metadata_and_functions_survive(tmp_path, capsys):
    model = branching()
    model.graph.node[0].metadata_props.add(key="stack", value='File "a.py", line 1\n' * 300)
    model.graph.node[1].name = ""
    for message in (
        model,
        model.graph,
        *model.graph.node,
        model.graph.initializer[0],
        model.functions[0].node[2],
    ):
        message.MergeFromString(UNKNOWN_FIELD)
    source = saved(model, tmp_path / "m.onnx")
    text = text_of(capsys, source).replace('"call"', '"first"').replace('"t"', '"u"').replace('"w"', '"v"')
    graphdot.edit(
        source, tmp_path / "same.onnx", [("rename", *pair) for pair in (("call", "first"), "tu", "wv")]
    )
    assert from_text(source, text).read_bytes() == (tmp_path / "same.onnx").read_bytes()
    assert (tmp_path / "same.onnx").read_bytes().count(UNKNOWN_FIELD) == 6


def test_values_may_be_written_in_place_of_a_weight(source, capsys):
    text = text_of(capsys, source)
    third = initializer(text, "w3")
    values = floats(20, 20, seed=9)
    spelt = third.replace("    #", f"    float_data: {values.ravel().tolist()}\n    #")
    tensors = onnx.load(from_text(source, text.replace(third, spelt))).graph.initializer
    assert np.array_equal(numpy_helper.to_array(tensors[4]), values)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('op_type: "Conv"', 'op_type: "Conv', "line 9 of the text has an error"),
        ('op_type: "Conv"', 'op_type: "Conv" quality: 3', "'quality' is not a field"),
        ('op_type: "Conv"', 'op_type: "Cnov"', "would not run: 'conv'"),
        ('input: "w2"', 'input: "w9"', "would not run: 'dense'"),
        ("dims: 192", "dims: 191", "the weight 'w2' is stored as float32 192×20"),
        (
            "  input {",
            '  initializer { dims: 999 data_type: 1 name: "new" }\n  input {',
            "'new' is not in the model's file",
        ),
    ],
)
def test_a_bad_text_is_not_written(source, capsys, old, new, cause):
    with pytest.raises(graphdot.Refused, match=cause):
        from_text(source, text_of(capsys, source).replace(old, new, 1))
    assert not source.with_name("out.onnx").exists()


def test_a_text_that_lost_its_comments_finds_its_weights_by_name(source, capsys):
    stripped = str(text_format.Parse(text_of(capsys, source), onnx.ModelProto()))
    assert from_text(source, stripped).read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    "name", ["convnet.onnx", "recurrent.onnx", "all_external.onnx", "functions.pb", "saved_model.pb"]
)
def test_text_that_a_release_wrote_is_saved_whole(name, tmp_path):
    graphdot.edit(RELEASED / name, tmp_path / name, [("from-text", RELEASED / f"{name}.txt")])
    assert (tmp_path / name).read_bytes() == (RELEASED / name).read_bytes()


def test_a_weight_that_was_renamed_in_a_released_text_is_found_unless_it_could_be_two(tmp_path):
    source = tmp_path / "convnet.onnx"
    shutil.copy(RELEASED / source.name, source)
    text = (RELEASED / "convnet.onnx.txt").read_text().replace("block.conv1.weight", "first")
    assert weights(from_text(source, text))["first"] == weights(source)["block.conv1.weight"]
    with pytest.raises(graphdot.Refused, match=r"could be 'block\.conv1\.weight' or 'block\.conv2\.weight'"):
        from_text(source, text.replace("block.conv2.weight", "second"))


EDITS = [
    ("rename", "x", "in put"),
    ("set-shape", "in put", "batch,3,4,4"),
    ("set-attr", "act", "alpha", None),
    ("set-attr", "conv", "pads", [1, 1, 1, 1]),
    ("set-attr", "conv", "dilations", [1, 1]),
    ("set-attr", "softmax", "axis", 1),
    ("remove", "dropout"),
    ("remove", "mix"),
    ("add-output", "logits"),
    ("remove", "softmax"),
    ("add-output", "r"),
    ("drop-output", "logits"),
    ("rename", "w2", "dense.weight"),
]


@pytest.mark.parametrize("layout", ["usual", "one line", "lists", "crlf", "syntax"])
def test_a_text_model_is_edited_as_its_binary_is_and_keeps_its_comments(source, layout):
    model, path = classifier(), source.with_suffix(".onnxtxt" if layout == "syntax" else ".pbtxt")
    text = text_format.MessageToString(
        model, as_one_line=layout == "one line", use_short_repeated_primitives=layout == "lists"
    )
    text = "# Keep me.\n" + (onnx.printer.to_text(model) if layout == "syntax" else text)
    path.write_bytes(("\ufeff" + text.replace("\n", "\r\n") if layout == "crlf" else text).encode())
    graphdot.edit(source, source, EDITS, force=True)
    graphdot.edit(path, path, EDITS, force=True)
    written = path.read_bytes().decode()
    assert written.startswith("\ufeff# Keep me.\r\n" if layout == "crlf" else "# Keep me.\n")
    assert written.count("\r\n") == written.count("\n") * (layout == "crlf")
    graphdot.edit(path, source.with_name("binary.onnx"), [])
    read = (
        onnx.parser.parse_model(written)
        if layout == "syntax"
        else text_format.Parse(written.lstrip("\ufeff"), onnx.ModelProto())
    )
    feeds = {"in put": floats(2, 3, 4, 4)}
    for other in (read, source.with_name("binary.onnx")):
        for found, expected in zip(run_onnx(other, feeds), run_onnx(source, feeds), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


def test_a_new_constant_and_a_new_tensor_find_their_place_in_onnx_syntax(tmp_path):
    (path := tmp_path / "m.onnxtxt").write_text("""<ir_version: 9, opset_import: ["" : 18]>
g (float[1,6] x) => (float[1,2,3] y) {
  s = Constant <value_ints = [1, 2, 3]> ()
  k = Constant <value = float[1] {2.0}> ()
  a = Reshape (x, s)
  y = Mul (a, k)
}
""")
    edits = [
        ("set-shape", "x", "n,6"),
        ("set-attr", "k", "value", [1e-3, 2, 3]),
        ("rename", "|node|y", "last"),
    ]
    graphdot.edit(path, path, edits, force=True)
    model, x = onnx.parser.parse_model(path.read_text()), floats(4, 6)
    assert np.allclose(run_onnx(model, {"x": x})[0], x.reshape(4, 2, 3) * [1e-3, 2, 3])
    assert [each.name or each.output[0] for each in model.graph.node] == ["k", "a", "last"]


def test_a_text_with_a_syntax_error_is_not_edited(tmp_path, capsys):
    model = helper.make_model(helper.make_graph([node("Neg", ["x"], ["y"])], "g", [], []))
    (path := tmp_path / "m.pbtxt").write_text(str(model).replace("}", "", 1))
    status, _, error = command(capsys, "edit", path, "-o", tmp_path / "o.pbtxt", "--rename", "y", "z")
    assert status == 2 and "of the text has an error" in error
