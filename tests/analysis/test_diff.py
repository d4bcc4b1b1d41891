import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import graphdot
from benchmarks import workloads
from graphdot.analysis.diff.matching import Matching
from graphdot.reading.read import as_text, read_text
from tests.support.files import ROOT, case, corpus, graph_files
from tests.support.models import (
    UNARY,
    copied,
    floats,
    onnx_model,
    random_model,
    renamed_graphdef,
    renamed_onnx,
    shuffled,
)
from tests.support.samples import placeholder, sample

CONVNET = ROOT / "examples" / "convnet.onnx"


def edits(old, new):
    found = graphdot.diff(*(read_text(each) if isinstance(each, str) else each for each in (old, new)))
    return found.added, found.removed, found.changed


def with_insertion(model, rng, op):
    """One op on one edge, or on every edge from one tensor."""
    model = copied(model)
    reader = rng.choice(model.graph.node)
    source, everywhere = reader.input[0], rng.random() < 0.5
    for node in model.graph.node if everywhere else [reader]:
        node.input[:] = ["inserted" if name == source else name for name in node.input]
    model.graph.node.append(helper.make_node(op, [source], ["inserted"], "inserted"))
    return model


def consumers(model, name):
    return {node.name for node in graphdot.load(model).main.consumers(name)}


@pytest.mark.parametrize("reuse", [False, True])
def test_renaming_and_reordering_change_nothing(reuse):
    for seed in range(30):
        model = random_model(seed)
        assert edits(model, shuffled(renamed_onnx(model, seed, reuse=reuse), seed)) == ([], [], []), seed
        assert not graphdot.diff(model, shuffled(model, seed))


@pytest.mark.parametrize("names", ["kept", "new", "reused"])
def test_one_inserted_op_is_one_addition(names):
    # With the last four, the inserted op is at first taken for a neighbour of its own type.
    for seed in (*range(60), 187, 360, 486, 754):
        rng, old = random.Random(seed), random_model(seed, 8 + seed % 30)
        new = with_insertion(old, rng, rng.choice([*UNARY, "Abs"]))
        if names != "kept":
            new = shuffled(renamed_onnx(new, seed, reuse=names == "reused"), seed)
        added, removed, changed = edits(old, new)
        assert (len(added), removed) == (1, []), seed
        assert set(changed) <= consumers(new, added[0]), seed
        assert names != "kept" or added == ["inserted"]
        added, removed, _ = edits(new, old)
        assert (added, len(removed)) == ([], 1), seed


def test_renames_are_the_true_pairs():
    old = onnx.load(CONVNET)
    new = renamed_onnx(old, 0, reuse=False)
    pairs = [(a.name, b.name) for a, b in zip(old.graph.node, new.graph.node, strict=True)]
    assert sorted(graphdot.diff(old, new).renamed) == sorted(pairs)


@pytest.mark.parametrize("name", ["keras_imagenet_main_graph_mode", "nested_loop", "tensorboard_demo_graph"])
def test_real_graphs_with_loops_colocation_and_control_inputs_renamed(name):
    old = graphdot.load(corpus(f"tf-text/{name}.pbtxt")).proto
    assert edits(old, shuffled(renamed_graphdef(old, 1, reuse=True), 1)) == ([], [], [])


@pytest.mark.parametrize("name", graph_files("onnx-binary", "tf-binary", "tf-saved/half"))
def test_a_binary_model_equals_its_text(name):
    model = graphdot.load(corpus(name))
    assert not graphdot.diff(model, read_text(as_text(model), model.path))


def test_several_edits_in_a_renamed_chain_of_identical_layers():
    old = workloads.onnx_model(300, 4)
    new = copied(old)
    for place in (100, 101, 300, 451):
        node = new.graph.node[place]
        new.graph.node.append(helper.make_node("Abs", [node.input[0]], [f"abs{place}"], f"abs{place}"))
        node.input[0] = f"abs{place}"
    new.graph.node[201].op_type = "Elu"
    new = renamed_onnx(new, 0, reuse=False)
    names = [node.name for node in new.graph.node]
    added, removed, changed = edits(old, shuffled(new, 0))
    assert (sorted(added), removed) == (sorted(names[-4:]), [])
    assert sorted(changed) == sorted(names[place] for place in (100, 101, 201, 300, 451))


def test_the_work_grows_in_step_with_the_graph(monkeypatch):
    steps, pair_links = [], Matching._pair_links

    def counting(self, olds, news, likeness):
        steps[-1] += 1 + len(olds) + len(news)
        pair_links(self, olds, news, likeness)

    monkeypatch.setattr(Matching, "_pair_links", counting)
    for size in (500, 2000):
        # Identical branches from one input: nothing but a choice tells them apart.
        nodes = [
            helper.make_node("Relu", [f"t{n - 1}" if n % 2 else "x"], [f"t{n}"], f"n{n}") for n in range(size)
        ]
        old = onnx_model(nodes, {"x": [1]}, {})
        new = renamed_onnx(with_insertion(old, random.Random(0), "Abs"), 0, reuse=False)
        steps.append(0)
        assert [len(found) for found in edits(old, new)[:2]] == [1, 0]
    assert steps[1] < 4.5 * steps[0]


def layer(op="Gemm", inputs=("x", "w"), weight=None, shape=(2, 32), stated=None, **attributes):
    nodes = [
        helper.make_node(op, inputs, ["h"], "layer", **attributes),
        helper.make_node("Relu", ["h"], ["y"], "relu"),
    ]
    weights = {"w": floats(32, 32) if weight is None else weight}
    model = onnx_model(nodes, {"x": shape}, {"y": None}, weights)
    model.graph.value_info.append(helper.make_tensor_value_info("h", TensorProto.FLOAT, stated or [2, 32]))
    return model


def nudged():
    weight = floats(32, 32)
    weight[-1, -1] = np.nextafter(weight[-1, -1], np.float32(9))
    return weight


@pytest.mark.parametrize(
    ("new", "name", "reasons"),
    [
        (layer("MatMul"), "layer", ["op: Gemm → MatMul"]),
        (layer(alpha=0.5), "layer", ["alpha: not set → 0.5"]),
        (layer(inputs=("w", "x")), "layer", ["A: x → w", "B: w → x"]),
        (layer(stated=[3, 32]), "layer", ["declared shape: float32 2×32 → float32 3×32"]),
        (layer(shape=("n", 32)), "x", ["type: float32 2×32 → float32 n×32"]),
        (layer(weight=nudged()), "layer", ["B (w): contents differ, error up to 3e-08 (9.6e-08%)"]),
        (layer(weight=floats(32, 8)), "layer", ["B (w): float32 32×32 → float32 32×8"]),
    ],
)
def test_each_kind_of_change_is_named(new, name, reasons):
    found = graphdot.diff(layer(), new)
    assert (found.added, found.removed, found.changed, found.reasons(name)) == ([], [], [name], reasons)


def test_a_default_that_is_spelt_out_is_no_change():
    assert not graphdot.diff(layer(), layer(alpha=1.0, transB=0))


def test_swapped_inputs_are_a_change_and_not_a_renaming():
    old, new = (
        onnx_model([helper.make_node("Sub", list(order), ["y"], "sub")], {"a": [1], "b": [1]}, {"y": [1]})
        for order in ("ab", "ba")
    )
    assert edits(old, new) == ([], [], ["sub"])


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64, np.int8, np.bool_, np.float64])
def test_weights_are_equal_however_they_are_stored(tmp_path, dtype):
    def forms(weight, folder):
        folder.mkdir()
        raw, typed = layer(weight=weight), layer()
        kind = helper.np_dtype_to_tensor_dtype(weight.dtype)
        typed.graph.initializer[0].CopyFrom(helper.make_tensor("w", kind, weight.shape, weight.flatten()))
        for name, model in (("raw", raw), ("typed", typed)):
            onnx.save(model, folder / f"{name}.onnx")
            onnx.save(model, folder / f"{name}.textproto")
        onnx.save(copied(raw), folder / "external.onnx", save_as_external_data=True, location="w.bin")
        return [path for path in folder.iterdir() if path.suffix != ".bin"]

    weight = (floats(48, 48) * 3).astype(dtype)
    other = weight.copy()
    other[-1, -1] = not other[-1, -1]
    same, different = forms(weight, tmp_path / "same"), forms(other, tmp_path / "different")
    for path in same:
        found = graphdot.diff(same[0], path)
        assert not found and not found.notes, path
    for path in different:
        assert graphdot.diff(same[0], path).changed == ["layer"], path


def test_a_repeated_value_equals_its_spelling_out():
    def constant(content, size=600):
        tensor = f"dtype: DT_FLOAT tensor_shape {{ dim {{ size: {size} }} }} {content}"
        return f'node {{ name: "c" op: "Const" attr {{ key: "value" value {{ tensor {{ {tensor} }} }} }} }}'

    def packed(*values):
        return 'tensor_content: "' + "".join(f"\\{byte:03o}" for byte in np.float32(values).tobytes()) + '"'

    assert edits(constant("float_val: 2"), constant(packed(*[2] * 600))) == ([], [], [])
    assert edits(constant("float_val: [1, 2]"), constant(packed(1, *[2] * 599))) == ([], [], [])
    assert edits(constant("float_val: 2"), constant(packed(*[2] * 599, 3)))[2] == ["c"]
    assert edits(constant("float_val: 2", 10**12), constant("float_val: 3", 10**12))[2] == ["c"]
    assert edits(constant("", 2), constant("float_val: 3", 2))[2] == ["c"]


def test_weights_that_cannot_be_read_are_said_to_be_so(tmp_path):
    onnx.save(layer(), tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    (tmp_path / "w.bin").unlink()
    found = graphdot.diff(layer(), tmp_path / "m.onnx")
    assert not found
    assert (
        "Not compared: the values of 1 tensor of the new model" in found.notes[0]
        and "w.bin" in found.notes[0]
    )


def test_a_change_in_a_subgraph_is_reported_there():
    def branching(op, captured, prefix=""):
        def branch(op, name):
            node = helper.make_node(op, [prefix + captured], [prefix + name], prefix + name)
            return helper.make_graph([node], name, [], [onnx.ValueInfoProto(name=prefix + name)])

        nodes = [helper.make_node(op, ["x"], [prefix + op], prefix + op) for op in ("Relu", "Tanh")]
        nodes.append(
            helper.make_node(
                "If", ["x"], ["y"], "if", then_branch=branch(op, "a"), else_branch=branch("Neg", "b")
            )
        )
        return onnx_model(nodes, {"x": [1]}, {"y": [1]})

    assert edits(branching("Abs", "Relu"), branching("Abs", "Relu", "p_")) == ([], [], [])
    assert edits(branching("Abs", "Relu"), branching("Exp", "Relu")) == ([], [], ["a"])
    assert sorted(edits(branching("Abs", "Relu"), branching("Abs", "Tanh"))[2]) == ["a", "b"]


def test_functions_are_followed_through_renumbering():
    old = workloads.tensorflow_text(20, in_function=True)
    new = old.replace('"model"', '"model_77"')
    assert edits(old, new) == ([], [], [])
    assert edits(old, new.replace('op: "MatMul"', 'op: "SparseMatMul"', 1)) == (
        [],
        [],
        ["stage_0/block_0/dense_0/MatMul"],
    )


def test_control_inputs_have_no_order_and_devices_count():
    graph = 'node { name: "a" op: "A" } node { name: "b" op: "B" } node { name: "c" op: "NoOp" %s }'
    old = graph % 'input: ["^a", "^b"]'
    assert edits(old, graph % 'input: ["^b", "^a"]') == ([], [], [])
    found = graphdot.diff(read_text(old), read_text(graph % 'input: "^a" device: "/cpu:0"'))
    assert found.reasons("c") == ["device: not set → /cpu:0", "no longer waits for b"]


def test_a_saved_models_checkpoint_is_compared(tmp_path):
    for name, content in (("a", b"1"), ("b", b"2")):
        (tmp_path / name / "variables").mkdir(parents=True)
        (tmp_path / name / "variables" / "variables.data-00000-of-00001").write_bytes(content)
        (tmp_path / name / "saved_model.pbtxt").write_text(
            (ROOT / "tests/samples/saved_model.pbtxt").read_text()
        )
    assert graphdot.diff(tmp_path / "a", tmp_path / "b").changed == ["variables"]
    assert not graphdot.diff(tmp_path / "a", tmp_path / "a")


def test_two_dialects_are_refused():
    with pytest.raises(graphdot.InvalidOption, match="cannot be compared"):
        graphdot.diff(CONVNET, CONVNET.with_suffix(".pbtxt"))


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (lambda m: setattr(m.opset_import[0], "version", 19), "opset ai.onnx: 18 → 19"),
        (lambda m: m.opset_import.add(domain="my", version=1), "opset my: not set → 1"),
        (lambda m: m.metadata_props.add(key="labels", value="cat"), "metadata labels: not set → cat"),
        (lambda m: setattr(m, "ir_version", 10), "ir_version: 9 → 10"),
        (lambda m: setattr(m, "producer_name", "other"), "producer_name: not set → other"),
        (lambda m: setattr(m, "model_version", 2), "model_version: not set → 2"),
    ],
    ids=lambda value: value.partition(":")[0] if isinstance(value, str) else "",
)
def test_a_change_to_versions_or_metadata_is_a_difference(tmp_path, edit, says):
    old, new = random_model(0), random_model(0)
    edit(new)
    onnx.save(new, tmp_path / "new.textproto")
    for found in (graphdot.diff(old, new), graphdot.diff(old, tmp_path / "new.textproto")):
        assert found and not found.changed
        assert str(found) == f"~ {says}\n1 change to versions or metadata"
    assert says in found.render().dot
    assert not graphdot.diff(old.graph, new)


def test_a_function_s_opset_and_a_graph_def_s_producer_are_compared():
    text = sample("branches.onnxtxt")
    head, _, tail = text.rpartition('"" : 18')
    ((name, old, new),) = graphdot.diff(read_text(text), read_text(f'{head}"" : 17{tail}')).header
    assert name.startswith("opset ai.onnx of ") and (old, new) == ("18", "17")
    graphs = [read_text(f"{placeholder('x')} versions {{ producer: {number} }}") for number in (21, 27)]
    assert graphdot.diff(*graphs).header == [("versions.producer", "21", "27")]


def test_each_op_is_paired_with_its_quantized_form():
    found = graphdot.diff(case("classifier.onnx"), case("classifier_quantized.onnx"))
    assert (found.added, found.removed) == (["x_QuantizeLinear", "y_DequantizeLinear"], [])
    assert found.changed == ["c_quantized", "p_quantized", "y_quantized"]
    assert "w (w_quantized): float32 4×3×3×3 → int8 4×3×3×3" in str(found) and "scale" not in str(found)
