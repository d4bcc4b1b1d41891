"""Each edited model is run by ONNX Runtime."""

import json
import random
import signal
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import graphdot
from tests.support.edited import UNKNOWN_FIELD, branching, classifier, command, node, saved
from tests.support.files import case, shared
from tests.support.models import floats, onnx_model, random_model, run_onnx

X = floats(1, 3, 4, 4)


@pytest.fixture
def source(tmp_path):
    return saved(classifier(), tmp_path / "mön modèle.onnx")


def edited(source, *edits):
    target = source.with_name("edited.onnx")
    graphdot.edit(source, target, edits, force=True)
    onnx.checker.check_model(target, full_check=True)
    assert graphdot.check(target, shapes=True) == []
    return target


def runs_at_any_batch(source, target, shape, name="x"):
    for batch in (1, 2, 5):
        x = floats(batch, *shape, seed=batch)
        each = np.concatenate([run_onnx(source, {name: row[None]})[0] for row in x])
        np.testing.assert_allclose(run_onnx(target, {name: x})[0], each, rtol=1e-3, atol=1e-5)


def test_edits_apply_in_order_from_the_shell(source, capsys):
    target = source.with_name("out.onnx")
    edits = "--rename x image --set-shape image batch,3,4,4 --set-attr act alpha 0.5 --remove dropout"
    edits += " --add-output logits --drop-output y --rename logits scores --rename head last"
    status, out, _ = command(capsys, "edit", source, "-o", target, "--json", *edits.split())
    written = json.loads(out)
    assert (status, written["inputs"], written["outputs"], written["nodes"]) == (0, ["image"], ["scores"], 6)
    expected = classifier()
    expected.graph.node[1].attribute[0].f = 0.5
    x = floats(3, 3, 4, 4)
    each = np.concatenate([run_onnx(expected, {"x": row[None]}, ["logits"])[0] for row in x])
    np.testing.assert_allclose(run_onnx(target, {"image": x})[0], each, rtol=1e-4, atol=1e-5)
    assert onnx.load(target).graph.node[-1].name == "last"


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ("--rename x image --rename nope b", "no tensor or node is named 'nope'"),
        ("--rename x c", "'c' is already in use"),
        ("--rename conv act", "'act' is already in use"),
        ("--set-shape c 1,2", "'c' is no input of the model; choose from x"),
        ("--set-shape x 1,,3", "bad shape"),
        ("--set-shape x 1,3,8,8", "'dense': "),
        ("--set-attr act alpha SAME", "takes JSON"),
        ('--set-attr act alpha "a"', "'alpha' takes float"),
        ("--set-attr act alfa 1.0", "alfa"),
        ("--set-attr conv strides [2,2]", "'dense': "),
        ("--set-attr conv group 99999999999999999999", "cannot hold this value"),
        ("--remove flatten", "'dense': "),
        ("--remove w1", "is an initializer"),
        ("--add-output y", "is an output already"),
        ("--drop-output y", "is the only output"),
        ("--drop-output c", "is no output of the model; choose from y"),
        ("--from-text absent.txt", "absent.txt: it cannot be read"),
        ("", "give at least one edit"),
    ],
)
def test_a_bad_edit_writes_nothing_and_says_why(source, capsys, edits, cause):
    status, out, error = command(capsys, "edit", source, "-o", source.with_name("out.onnx"), *edits.split())
    assert (status, out, error.count("\n")) == (2, "", 1) and cause in error
    assert list(source.parent.iterdir()) == [source]


def test_only_force_replaces_a_file_and_that_may_be_the_source(source):
    with pytest.raises(graphdot.OutputExists):
        graphdot.edit(source, source, [("rename", "x", "image")])
    graphdot.edit(source, source, [("rename", "x", "image")], force=True)
    assert np.array_equal(run_onnx(source, {"image": X})[0], run_onnx(classifier(), {"x": X})[0])


def test_a_dialect_that_cannot_be_written_says_so(tmp_path, capsys):
    (path := tmp_path / "g.pbtxt").write_text('input_stream: "a" node { calculator: "C" input_stream: "a" }')
    status, _, error = command(capsys, "edit", path, "-o", tmp_path / "o.pbtxt", "--rename", "a", "b")
    assert (status, error.count("\n")) == (2, 1) and "a mediapipe model cannot be edited" in error


def test_a_freed_batch_reaches_every_stated_shape(source):
    target = edited(source, ("set-shape", "x", ["batch", 3, 4, 4]))
    runs_at_any_batch(source, target, (3, 4, 4))
    graph = onnx.load(target).graph
    assert {info.type.tensor_type.shape.dim[0].dim_param for info in (*graph.value_info, *graph.output)} == {
        "batch"
    }
    fixed = edited(saved(onnx.load(target), source.with_name("free.onnx")), ("set-shape", "x", "4,3,4,4"))
    assert graphdot.load(fixed).main.outputs[0].shape == (4, 20)
    assert run_onnx(fixed, {"x": floats(4, 3, 4, 4)})[0].shape == (4, 20)


def reshaping(shape, *targets, **attributes):
    nodes = [
        node("Reshape", [f"t{n}", f"s{n}"], [f"t{n + 1}"], f"r{n}", **attributes) for n in range(len(targets))
    ]
    sizes = {f"s{n}": np.array(target) for n, target in enumerate(targets)}
    model = onnx_model(nodes, {"t0": shape}, {f"t{len(targets)}": None}, sizes)
    return onnx.shape_inference.infer_shapes(model)


@pytest.mark.parametrize(
    ("shape", "targets", "new", "mended"),
    [
        ([1, 8, 6], [[1, 8, 2, 3]], "b,8,6", [[-1, 8, 2, 3]]),
        ([1, 8, 6], [[1, 8, 2, 3]], "4,8,6", [[4, 8, 2, 3]]),
        ([1, 8, 6], [[8, 6], [1, 8, 6]], "b,8,6", [[-1, 6], [-1, 8, 6]]),
        ([1, 8, 6], [[-1, 6], [1, -1, 6]], "b,8,6", [[-1, 6], [-1, 8, 6]]),
        ([1, 8, 6], [[0, -1]], "b,8,6", [[0, -1]]),
        ([2, 2, 6], [[2, 2, 2, 3]], "b,2,6", [[-1, 2, 2, 3]]),
        ([2, 8, 6], [[16, 6], [2, 8, 6]], "b,8,6", [[-1, 6], [-1, 8, 6]]),
        ([8, 2, 6], [[16, 6], [8, 2, 6]], "8,b,6", [[-1, 6], [8, -1, 6]]),
        ([1, 8, 6], [[1, 8, 2, 3]], "b,s,6", [[-1, 0, 2, 3]]),
        ([1, "s", 6], [[1, -1, 2, 3]], "b,s,6", [[0, -1, 2, 3]]),
        ([1, 8], [[1, 1, 1, 8]], "b,8", [[-1, 1, 1, 8]]),
        # The batch could be any part of these.
        ([4, 6], [[2, 2, 6]], "b,6", None),
        ([1, 8, 6], [[8, 1, 6]], "b,8,6", None),
        ([8, 1, 6], [[8, 2, 3]], "8,b,6", None),
        ([1, 16], [[1, 4, 4]], "1,64", None),
    ],
)
def test_a_reshape_is_mended_only_where_that_is_certain(tmp_path, shape, targets, new, mended):
    source = saved(reshaping(shape, *targets), tmp_path / "m.onnx")
    if mended is None:
        with pytest.raises(graphdot.Refused, match="'r0' holds the sizes"):
            edited(source, ("set-shape", "t0", new))
        return
    target = edited(source, ("set-shape", "t0", new))
    assert [numpy_helper.to_array(t).tolist() for t in onnx.load(target).graph.initializer] == mended
    x = floats(*({"b": 7, "s": 5}.get(size) or int(size) for size in new.split(",")))
    assert np.array_equal(run_onnx(target, {"t0": x})[0].ravel(), x.ravel())


def test_sizes_that_others_read_too_stay_for_them(tmp_path):
    nodes = [
        node("Reshape", ["x", "s"], ["a"], allowzero=1),
        node("Reshape", ["bias", "s"], ["b"]),
        node("Add", ["a", "b"], ["y"]),
    ]
    weights = {"s": np.array([1, 2, 3]), "bias": floats(6)}
    source = saved(onnx_model(nodes, {"x": [1, 6]}, {"y": [1, 2, 3]}, weights), tmp_path / "m.onnx")
    runs_at_any_batch(source, edited(source, ("set-shape", "x", "batch,6")), (6,))


def test_equal_constant_nodes_are_mended_each_for_itself(tmp_path):
    sizes = numpy_helper.from_array(np.array([1, 2, -1]))
    nodes = [node("Constant", [], [f"s{n}"], value=sizes) for n in "ab"]
    nodes += [*(node("Reshape", ["x", f"s{n}"], [n]) for n in "ab"), node("Mul", ["a", "b"], ["y"])]
    source = saved(onnx_model(nodes, {"x": [1, 6]}, {"y": [1, 2, 3]}), tmp_path / "m.onnx")
    runs_at_any_batch(source, edited(source, ("set-shape", "x", "batch,6")), (6,))


def test_a_batch_is_freed_in_functions_and_branches(tmp_path):
    source = saved(branching(), tmp_path / "m.onnx")
    runs_at_any_batch(source, edited(source, ("set-shape", "x", "batch,32")), (32,))


@pytest.mark.parametrize(
    ("culprit", "weights"),
    [
        (node("Concat", ["k", "x"], ["y"], "culprit", axis=1), floats(1, 1, 4, 4)),
        (node("Squeeze", ["x", "k"], ["y"], "culprit"), np.array([0])),
        (node("Resize", ["x", "", "", "k"], ["y"], "culprit"), np.array([1, 3, 8, 8])),
    ],
)
def test_another_op_that_holds_the_batch_is_named(tmp_path, culprit, weights):
    source = saved(
        onnx_model([culprit], {"x": [1, 3, 4, 4]}, {"y": None}, {"k": weights}), tmp_path / "m.onnx"
    )
    with pytest.raises(graphdot.Refused, match="would not run: 'culprit'"):
        edited(source, ("set-shape", "x", "batch,3,4,4"))


def test_inputs_that_must_agree_change_together(tmp_path):
    model = onnx_model([node("Concat", ["a", "b"], ["y"], axis=1)], {"a": [1, 2], "b": [1, 3]}, {"y": [1, 5]})
    target = edited(saved(model, tmp_path / "m.onnx"), ("set-shape", "a", "n,2"), ("set-shape", "b", "n,3"))
    assert run_onnx(target, {"a": floats(4, 2), "b": floats(4, 3)})[0].shape == (4, 5)


def test_a_real_export_runs_at_another_batch(tmp_path):
    source = shared("corpus") / "onnx-binary" / "mnist.onnx"
    graphdot.edit(source, tmp_path / "m.onnx", [("set-shape", "Input3", "batch,1,28,28")])
    runs_at_any_batch(source, tmp_path / "m.onnx", (1, 28, 28), "Input3")


def test_a_changed_attribute_restates_the_shapes_after_it(source):
    target = edited(
        source, ("add-output", "r"), ("drop-output", "y"), ("set-attr", "conv", "strides", [2, 2])
    )
    assert graphdot.load(target).main.outputs[0].shape == run_onnx(target, {"x": X})[0].shape == (1, 12, 2, 2)
    assert [tensor.name for tensor in onnx.load(target).graph.initializer] == ["w1", "b1"]


def test_an_output_keeps_its_name_when_its_node_is_removed(source):
    logits = run_onnx(classifier(), {"x": X}, ["logits"])[0]
    target = edited(source, ("remove", "softmax"))
    assert len(graphdot.load(target).main) == 7 and np.array_equal(
        run_onnx(target, {"x": X}, ["y"])[0], logits
    )
    both = edited(source, ("add-output", "logits"), ("remove", "softmax"))
    assert all(np.array_equal(found, logits) for found in run_onnx(both, {"x": X}, ["y", "logits"]))


def test_a_removed_node_takes_its_own_weights_along(source):
    assert "w3" not in [
        tensor.name for tensor in onnx.load(edited(source, ("remove", "mix"))).graph.initializer
    ]


def test_renames_reach_into_branches_and_functions(tmp_path):
    source, x = saved(branching(), tmp_path / "m.onnx"), floats(1, 32)
    names = {"t": "heads", "w": "größe", "then_product": "p", "bent": "tanh", "a": "argument"}
    target = edited(source, *(("rename", *pair) for pair in names.items()))
    assert np.array_equal(run_onnx(target, {"x": x})[0], run_onnx(source, {"x": x})[0])
    with pytest.raises(graphdot.Refused, match="already in use"):
        edited(source, ("rename", "t", "else_product"))


def test_a_dropped_output_takes_along_an_input_that_only_it_needed(tmp_path):
    nodes = [node("Neg", ["a"], ["y"]), node("Add", ["a", "b"], ["z"])]
    source = saved(onnx_model(nodes, {"a": [2], "b": [2]}, {"y": [2], "z": [2]}), tmp_path / "m.onnx")
    assert len(run_onnx(edited(source, ("drop-output", "z")), {"a": floats(2)})) == 1


def test_external_weights_stay_in_place_and_follow_to_another_folder(tmp_path):
    source = saved(classifier(), tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    before, y = (tmp_path / "w.bin").stat(), run_onnx(source, {"x": X})[0]
    graphdot.edit(source, source, [("rename", "w2", "dense.weight")], force=True)
    graphdot.edit(source, tmp_path / "beside.onnx", [("rename", "y", "z")])
    assert (tmp_path / "w.bin").stat().st_ctime_ns == before.st_ctime_ns and len(
        list(tmp_path.iterdir())
    ) == 3
    for folder in ("empty", "taken"):
        (tmp_path / folder).mkdir()
    (tmp_path / "taken" / "w.bin").write_bytes(b"another model's")
    for folder in ("empty", "taken"):
        graphdot.edit(source, tmp_path / folder / "m.onnx", [("rename", "y", "z")], force=True)
    assert (tmp_path / "taken" / "w.bin").read_bytes() == b"another model's"
    assert all(np.array_equal(run_onnx(path, {"x": X})[0], y) for path in tmp_path.rglob("*.onnx"))
    with pytest.raises(graphdot.InvalidOption, match="part of the source"):
        graphdot.edit(source, tmp_path / "w.bin", [], force=True)


def test_a_model_without_its_weights_is_not_written_elsewhere(tmp_path):
    name = graphdot.load(case("missing_weights.onnx")).main.inputs[0].name
    with pytest.raises(graphdot.UnreadableFile, match="not in the model's folder"):
        graphdot.edit(case("missing_weights.onnx"), tmp_path / "m.onnx", [("rename", name, "z")])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
def test_a_writer_that_is_killed_midway_leaves_the_old_file(source):
    script = """if True:
        import os, signal, sys, graphdot
        from graphdot.storage.streams import Stream
        chunks = Stream.chunks
        def dying(stream):
            yield from chunks(stream)
            os.kill(os.getpid(), signal.SIGKILL)
        Stream.chunks = dying
        graphdot.edit(sys.argv[1], sys.argv[1], [("rename", "x", "image")], force=True)
    """
    before = source.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, source], check=False).returncode == -signal.SIGKILL
    assert source.read_bytes() == before and list(source.parent.glob(".graphdot-*/new"))


def with_inverse(rng, model, number):
    """A random edit that fits the model, and the edits that undo it."""
    graph = model.main
    chosen = rng.choice(graph.nodes)
    tensor = rng.choice([chosen.defines[0], rng.choice(graph.inputs).name, "w"])
    choices = [
        ([("rename", tensor, f"new {number}")], [("rename", f"new {number}", tensor)]),
        ([("rename", chosen.name, f"node/{number}")], [("rename", f"node/{number}", chosen.name)]),
        tuple(
            [("set-shape", end.name, shape) for end in graph.inputs]
            for shape in (rng.choice(["b,4", "5,4"]), graph.inputs[0].shape)
        ),
    ]
    if tensor not in graph.definitions:
        del choices[0]
    # Dropping an output also removes what nothing else needs.
    is_needed = any(chosen in graph.ancestors(end.name) for end in graph.outputs)
    if is_needed and chosen.defines[0] not in [end.name for end in graph.outputs]:
        choices.append(([("add-output", chosen.defines[0])], [("drop-output", chosen.defines[0])]))
    if chosen.op == "LeakyRelu":
        old = chosen.attributes["alpha"].plain if chosen.attributes else None
        choices = [
            ([("set-attr", chosen.name, "alpha", rng.random())], [("set-attr", chosen.name, "alpha", old)])
        ]
    return rng.choice(choices)


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_and_their_inverses_give_the_original_back(tmp_path, seed):
    rng, model = random.Random(seed), onnx.shape_inference.infer_shapes(random_model(seed, 16))
    for each in model.graph.node:
        each.op_type = "LeakyRelu" if each.op_type == "Relu" else each.op_type
    model.graph.initializer.append(numpy_helper.from_array(floats(40, 40), "unused"))
    model.graph.initializer[-1].doc_string = "after the elements"
    for message in (model, model.graph.node[3], model.graph.initializer[0], model.graph.input[0]):
        message.MergeFromString(UNKNOWN_FIELD)
    path = saved(model, tmp_path / "m.onnx")
    original, undoing = path.read_bytes(), []
    for number in range(10):
        edits, inverse = with_inverse(rng, graphdot.load(path), number)
        graphdot.edit(path, path, edits, force=True)
        undoing[:0] = inverse
    ends = graphdot.load(path).main.inputs
    feeds = {end.name: floats(*(3 if size == "b" else size for size in end.shape)) for end in ends}
    assert np.isfinite(run_onnx(path, feeds)[0]).all() and path.read_bytes() != original
    graphdot.edit(path, path, undoing, force=True)
    assert path.read_bytes() == original
