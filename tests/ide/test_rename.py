import random

import onnx
import pytest
from google.protobuf import text_format

from graphdot.errors import Refused
from graphdot.ide.references import Symbol, definition
from graphdot.ide.rename import prepare_rename, rename
from graphdot.reading.read import as_text, read_path
from tests.support.editing import applied, at, snapshot_of, with_cursor
from tests.support.files import corpus, expected, graph_files
from tests.support.samples import node, placeholder, sample


def renamed(text, name):
    snapshot, offset = with_cursor(text)
    return applied(snapshot.text, rename(snapshot, offset, name))


@pytest.mark.parametrize(
    ("name", "place", "new", "replacements"),
    [
        (
            "functions.pbtxt",
            'name: "¦x"',
            "in",
            [('name: "x"\n', 'name: "in"\n'), ('axis"\n  input: "x"', 'axis"\n  input: "in"'), ("@x", "@in")],
        ),
        ("functions.pbtxt", 'name: "¦split"', "halves", [('"split"', '"halves"'), ("split:1", "halves:1")]),
        ("functions.pbtxt", 'name: "sp¦lit/axis"', "a/b", [('"split', '"a/b')]),
        ("functions.pbtxt", 'name: "split/ax¦is"', "dim", [("split/axis", "dim")]),
        ("functions.pbtxt", 'name: "sp¦lit/axis"', "split/dim", [("split/axis", "split/dim")]),
        ("functions.pbtxt", '"^¦ready"', "go", [("ready", "go")]),
        ("functions.pbtxt", '"¦top:indices:0"', "best", [('"top', '"best')]),
        ("functions.pbtxt", 'name: "¦largest"\n', "biggest", [("largest", "biggest")]),
        ("functions.pbtxt", 'output_arg { name: "¦y"', "out", [('"y"', '"out"')]),
        ("saved_model.pbtxt", 'name: "¦x"', "in", [('"x', '"in')]),
        ("branches.pbtxt", 'output: "¦scaled"', 'say "é"', [('"scaled"', r'"say \"é\""')]),
        ("branches.pbtxt", 'name: "¦multiply"', "scaled", [("multiply", "scaled")]),
        ("branches.onnxtxt", "Clip (¦x", "in/0", [("] x,", '] "in/0",'), ("(x,", '("in/0",')]),
        ("branches.onnxtxt", '("chosen/¦0")', "picked", [("chosen/0", "picked")]),
        ("branches.onnxtxt", "local.¦shifted", "moved", [("shifted", "moved")]),
        (
            "mediapipe.pbtxt",
            'stream: "¦frames"',
            "video",
            [('"frames', '"video'), ("IMAGE:frames", "IMAGE:video")],
        ),
        ("mediapipe.pbtxt", "RADIUS:¦frames", "throttled", [("RADIUS:frames", "RADIUS:throttled")]),
        ("triton.pbtxt", 'name: "¦SCORES"', "OUT", [("SCORES", "OUT")]),
    ],
)
def test_rename_changes_just_the_references(name, place, new, replacements):
    wanted = sample(name)
    for old, replacement in replacements:
        wanted = wanted.replace(old, replacement)
    assert renamed(at(name, place), new) == wanted


def test_a_scope_leaves_look_alikes_and_comments():
    text = (
        "# dense/w\n"
        + placeholder("den¦se/w")
        + node("dense_1/y", "Relu", "dense/w:0")
        + node("a/dense/z", "Relu", "dense_1/y")
    )
    snapshot, offset = with_cursor(text)
    assert prepare_rename(snapshot, offset)[2:] == ("dense", True)
    assert renamed(text, "fc") == text.replace("¦", "").replace('"dense/w', '"fc/w')


def test_functions_are_renamed_wherever_a_saved_model_names_them():
    text = """meta_graphs {
      meta_info_def { function_aliases { key: "NAME" value: "f" } }
      graph_def {
        node { name: "f" op: "NAME" }
        library {
          function { signature { name: "NAME" control_output: "NAME_" } }
          function { signature { name: "g" } attr { key: "forward_function_name" value { s: "NAME" } } }
          gradient { function_name: "NAME" gradient_func: "g" }
        }
      }
      object_graph_def { nodes { function { concrete_functions: "NAME" } }
        concrete_functions { key: "NAME" } }
    }""".replace("NAME_", "f")
    assert renamed(text.replace('op: "NAME', 'op: "¦NAME').replace("NAME", "f"), "h") == text.replace(
        "NAME", "h"
    )


@pytest.mark.parametrize("domain", ["local", "fused.ops"])
def test_a_function_cannot_take_the_name_of_another_in_its_domain(domain):
    def function(domain, name):
        return f'<domain: "{domain}", opset_import: ["" : 13]>\n{name} (a) => (b) {{\n  b = Relu (a)\n}}\n'

    header = f'<ir_version: 8, opset_import: ["" : 13, "{domain}" : 1]>\n'
    text = f"{header}main (float[2] x) => (float[2] y) {{\n  y = {domain}.¦fuse (x)\n}}\n"
    text += function(domain, "fuse") + function(domain, "taken") + function("other", "free")
    with pytest.raises(Refused, match="already in use"):
        renamed(text, "taken")
    assert f"y = {domain}.free (x)" in renamed(text, "free")


def test_a_captured_constant_is_renamed_in_the_object_graph():
    objects = 'object_graph_def { nodes { constant { operation: "y" } } } signature_def'
    text = at("saved_model.pbtxt", 'name: "¦y"').replace("signature_def", objects)
    assert 'constant { operation: "z" }' in renamed(text, "z")


VARIABLES = r'collection_def { key: "variables" value { bytes_list { value: "\n\003y:0" } } } signature_def'


@pytest.mark.parametrize(
    ("text", "new", "says"),
    [
        (at("functions.pbtxt", 'name: "¦x"'), "ready", "already in use"),
        (at("functions.pbtxt", 'name: "¦x"'), "a b", "not a valid name"),
        (at("functions.pbtxt", 'name: "¦x"'), "", "not a valid name"),
        (at("functions.pbtxt", 'input_arg { name: "¦x"'), "y", "already in use"),
        (at("functions.pbtxt", 'name: "¦largest"\n'), "Relu", "built-in op"),
        (at("functions.pbtxt", 'name: "sp¦lit/axis"'), "x", "already in use"),
        (at("functions.pbtxt", 'op: "¦Split"'), "Other", "nothing here"),
        (
            at("saved_model.pbtxt", 'name: "¦y"').replace("signature_def", VARIABLES),
            "z",
            "bytes of the collection 'variables'",
        ),
        (at("branches.onnxtxt", "] ¦scaled ="), "top", "already in use"),
        (at("branches.onnxtxt", "¦top ="), "scale", "already in use"),
        (at("mediapipe.pbtxt", '"¦throttled"'), "Fast", "lower-case"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, new, says):
    with pytest.raises(Refused, match=says):
        renamed(text, new)


def accept(text, format):
    """Raises unless the framework's own parser and importer take the text."""
    if format == "onnx":
        is_syntax = "=>" in text and "op_type" not in text
        stripped = "\n".join(line for line in text.splitlines() if not line.startswith("//"))
        onnx.checker.check_model(
            onnx.parser.parse_model(stripped) if is_syntax else text_format.Parse(text, onnx.ModelProto()),
            full_check=True,
        )
    elif format.startswith("tf"):
        import tensorflow as tf
        from tensorflow.core.protobuf import saved_model_pb2

        if format == "tf-graphdef":
            graph_def, tensors = text_format.Parse(text, tf.compat.v1.GraphDef()), []
        else:
            meta_graph = text_format.Parse(text, saved_model_pb2.SavedModel()).meta_graphs[0]
            signatures = meta_graph.signature_def.values()
            graph_def, tensors = (
                meta_graph.graph_def,
                [t.name for s in signatures for t in (*s.inputs.values(), *s.outputs.values())],
            )
            tensors += filter(
                None, [meta_graph.saver_def.restore_op_name, meta_graph.saver_def.save_tensor_name]
            )
        with tf.Graph().as_default():
            tf.import_graph_def(graph_def, name="", return_elements=tensors)


def wiring(snapshot):
    edges = [sorted(e for edges in g.wiring.incoming for e in edges) for g in snapshot.model.graphs]
    return (
        edges,
        [len(g.wiring.dangling) for g in snapshot.model.graphs],
        [p.code for p in snapshot.analysis.problems],
    )


ROUND_TRIPS = [
    name
    for name in graph_files(
        "tf-text",
        "tf-saved",
        "onnx-text",
        "mediapipe",
        "triton",
        "onnx-binary/three_layer",
        "onnx-binary/subgraph",
    )
    if not any(part in str(name) for part in (".json", "bert1", "keras_imagenet", "opencv"))
]


@pytest.mark.parametrize("name", ROUND_TRIPS)
def test_renaming_in_real_graphs_keeps_them_whole_and_can_be_undone(name):
    model, rng = read_path(corpus(name)), random.Random(name)
    original = str(model.text) if model.text else as_text(model)
    snapshot = first = snapshot_of(original)
    done = []
    for step in range(6):
        graph = rng.choice(snapshot.model.graphs)
        symbols = [
            Symbol("value", graph, symbol, member)
            for symbol, member in graph.definitions.items()
            if member.extent
        ]
        symbol = rng.choice(
            symbols + [Symbol("function", graph, graph.name)] * (graph.kind == "function") * 3 or [None]
        )
        if symbol is None:
            continue
        offset = definition(symbol).start
        old = prepare_rename(snapshot, offset).name
        try:
            edits = rename(snapshot, offset, f"renamed_{step}")
        except Refused as refusal:
            assert "cannot be rewritten" in str(refusal)
            continue
        undo = {snapshot.text.slice(*edit.span) for edit in edits}
        done.append((f"renamed_{step}", undo.pop()))
        assert not undo, f"{old} was written in several ways"
        snapshot = snapshot_of(applied(snapshot.text, edits))
        assert wiring(snapshot) == wiring(first)
    if expected()[name]["accepted"]:
        accept(str(snapshot.text), model.format)
    text = str(snapshot.text)
    assert text != original
    for new, old in reversed(done):
        text = text.replace(new, old)
    assert text == original
