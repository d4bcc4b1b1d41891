import importlib.util
import subprocess
import sys

import nbclient
import nbformat
import onnx
import pytest

import graphdot
from tests.support.files import ROOT, case, corpus
from tests.support.pictures import EXAMPLES


def run_script(tmp_path, source):
    script = tmp_path / "script.py"
    script.write_text(source, encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_plain_script_draws_without_heavy_imports(tmp_path):
    printed = run_script(
        tmp_path,
        f"""
import sys, graphdot
print(sorted({{"tensorflow", "pygls", "onnx", "numpy", "graphviz"}} & set(sys.modules)))
graphdot.render({str(EXAMPLES / "convnet.onnx")!r}).save("m.svg")
print(callable(graphdot.render), sorted({{"tensorflow", "pygls", "pygraphviz"}} & set(sys.modules)))
""",
    )
    assert printed.splitlines() == ["[]", "True []"]
    assert "batch×8×14×14" in (tmp_path / "m.svg").read_text(encoding="utf-8")


def test_live_tensorflow_objects(tmp_path):
    if not importlib.util.find_spec("tensorflow"):
        pytest.skip("TensorFlow is not installed")
    run_script(
        tmp_path,
        """
import graphdot, tensorflow as tf

function = tf.function(lambda x: tf.nn.relu(x, name="rectified"))
concrete = function.get_concrete_function(tf.TensorSpec([2, 3], name="x"))
for source in (concrete, concrete.graph, concrete.graph.as_graph_def()):
    assert graphdot.load(source).main.node("rectified").op == "Relu"
assert "rectified" in graphdot.render(concrete, shapes="ready").dot
with tf.Graph().as_default():
    tf.constant(1, name="scope/one")
    assert "label=one" in graphdot.render(style="scopes").dot
try:
    graphdot.load(function)
except TypeError as error:
    assert "get_concrete_function" in str(error)
else:
    raise AssertionError("an untraced function was accepted")
""",
    )


def test_a_model_proto_is_drawn_and_left_unchanged():
    proto = onnx.load(EXAMPLES / "convnet.onnx")
    before = proto.SerializeToString()
    from_file = graphdot.render(EXAMPLES / "convnet.onnx", shapes="ready")
    assert graphdot.render(proto, shapes="ready").dot == from_file.dot
    assert proto.SerializeToString() == before


def test_an_unknown_input_is_recorded_or_with_strict_raised():
    model = graphdot.load(case("misspelt_input.pbtxt"))
    assert [problem.code for problem in graphdot.check(model)] == ["unknown-input"]
    with pytest.raises(graphdot.InvalidGraph, match=r"node 'a'.*imgae"):
        graphdot.load(case("misspelt_input.pbtxt"), strict=True)
    assert len(graphdot.load(EXAMPLES / "convnet.pbtxt", strict=True).main) == 50


def test_errors_name_their_cause(tmp_path):
    with pytest.raises(graphdot.UnreadableFile, match=r"absent\.onnx"):
        graphdot.load(tmp_path / "absent.onnx")
    with pytest.raises(TypeError, match="from int"):
        graphdot.load(3)
    with pytest.raises(graphdot.InvalidOption, match="did you mean node_cost"):
        graphdot.render(EXAMPLES / "convnet.onnx", nodeCost="bytes")


def test_a_picture_saves_and_displays_itself(tmp_path):
    picture = graphdot.render(EXAMPLES / "convnet.onnx", shapes="off", display_width=300)
    for name, start in (("m.png", b"\x89PNG"), ("m.pdf", b"%PDF"), ("m.dot", b"digraph")):
        picture.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "width: 300px" in picture._repr_html_()


def test_the_example_notebook_runs():
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=120, resources={"metadata": {"path": EXAMPLES}}).execute()
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    pictures = [data["image/svg+xml"] for data in outputs if "image/svg+xml" in data]
    assert len(pictures) == 4
    assert "MaxPool" in pictures[0]


@pytest.mark.parametrize(
    ("model", "target"),
    [
        ("m.pbtxt", "m.pbtxt"),
        ("m.meta", "m.data-00000-of-00001"),
        ("m.meta", "m.index"),
        ("saved_model.pbtxt", "fingerprint.pb"),
    ],
)
def test_neither_a_picture_nor_a_part_replaces_a_file_of_the_model(model, target, tmp_path):
    graph = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
    wrappers = {"m.meta": "graph_def { %s }", "saved_model.pbtxt": "meta_graphs { graph_def { %s } }"}
    (tmp_path / target).write_text("precious")
    (tmp_path / model).write_text(wrappers.get(model, "%s") % graph)
    before = (tmp_path / target).read_bytes()
    with pytest.raises(graphdot.InvalidOption, match="part of a model"):
        graphdot.render(tmp_path / model, shapes="off").save(tmp_path / target)
    with pytest.raises(graphdot.InvalidOption, match="part of the source"):
        graphdot.extract(tmp_path / model, tmp_path / target, outputs="x", force=True)
    assert (tmp_path / target).read_bytes() == before


def test_a_signatures_input_with_a_default_stays_an_input_of_a_part(tmp_path):
    part = graphdot.extract(corpus("tf-saved/half_plus_two_tf2"), tmp_path / "part", outputs="y")
    assert [value.name for value in graphdot.load(part.path).main.inputs] == ["x"]


def test_an_input_whose_name_stays_says_what_defines_it_now(tmp_path):
    whole = ROOT / "examples" / "convnet.onnx"
    part = graphdot.extract(whole, tmp_path / "part.onnx", inputs="/stem/Relu", outputs="/pool/MaxPool")
    assert graphdot.diff(whole, part.path).reasons("/pool/MaxPool") == [
        "X: /stem/Relu_output_0 (Relu) → /stem/Relu_output_0 (input)"
    ]


@pytest.mark.parametrize(("dtype", "is_needed"), [("float16", False), ("bfloat16", True)])
def test_the_slow_import_of_ml_dtypes_is_only_for_types_that_numpy_lacks(dtype, is_needed):
    program = f"""if True:
        import sys
        from graphdot.ir.elements import from_bytes
        print(from_bytes(bytes([0, 64]), {dtype!r}), "ml_dtypes" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == f"(2.0,) {is_needed}"


def test_text_too_broken_to_tell_its_dialect_is_unreadable(tmp_path):
    path = tmp_path / "broken.pbtxt"
    path.write_text("} }")
    with pytest.raises(graphdot.UnreadableFile, match=r"broken\.pbtxt: it is not valid protobuf text"):
        graphdot.load(path)
