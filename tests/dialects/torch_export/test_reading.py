"""What an archive's parts become."""

import json
import re
import sys
import types
import zipfile

import pytest

import graphdot
from graphdot.dialects.torch_export.modules import modules_of
from graphdot.dialects.torch_export.signatures import description, find_signature, op_names
from graphdot.dialects.torch_export.sizes import size_of
from graphdot.errors import FileChanged, InvalidOption
from tests.dialects.torch_export.support import contents, edited, exported, written


def load(name):
    return graphdot.load(exported(name))


def messages(source, **pins):
    return [problem.message for problem in graphdot.check(source, shapes=True, **pins)]


@pytest.mark.parametrize("name", ["state_2_13", "state_2_8", "state_2_7"])
def test_state_and_arguments(name):
    model = load(name)
    kinds = {member.name: member.what for member in model.main.initializers}
    assert [kinds[key] for key in ("turned", "calls", "scratch", "plain")] == [
        "parameter",
        "buffer",
        "buffer",
        "constant",
    ]
    assert model.main.node("embedding").inputs[0] == model.main.node("linear").inputs[1]
    assert [member.name for member in model.main.inputs] == ["tokens", "total", "scale"]
    assert model.metadata["Arguments"] == "tokens, total, *, scale, shift=0.25"
    assert [member.aliases for member in model.main.outputs] == [("logits",), ("top",)]
    assert len(model.main.node("topk").defines) == 2


def test_a_functional_program_returns_its_mutations():
    outputs = load("state_core_2_13").main.outputs
    assert [member.label for member in outputs] == ["calls (updated)", "total (updated)", "logits", "top"]


@pytest.mark.parametrize("name", ["control_2_13", "control_2_7"])
def test_nested_graphs_read_the_modules_weights(name):
    main = load(name).main
    graphs = {key: graph for owned in main.subgraphs.values() for key, graph in owned}
    assert list(graphs) == ["true_fn", "false_fn", "cond_fn", "body_fn"]
    assert graphs["true_fn"].node("linear").inputs[1:] == ("yes.weight", "yes.bias")
    assert graphs["body_fn"].node("linear").inputs[1:] == ("step.weight", "step.bias")
    assert [node.short_op for node in main.consumers("step.weight")] == ["while_loop"]


def test_a_map_and_a_scan_cost_each_turn():
    product, pointwise = 2 * 3 * 4 * 4, 3 * 4
    assert graphdot.costs(exported("mapped_2_13")).total.flops == 5 * (2 * product + 3 * pointwise)


def test_ranges_and_pins():
    model = load("sizes_2_13")
    assert model.metadata["Size ranges"] == "0 ≤ u0 ≤ 300, 3 ≤ s77 ≤ 100, 6 ≤ 2*s77 ≤ 200"
    assert [member.shape for member in model.main.outputs] == [("u0",), ("5*s77 - 1",), ("s77", 2)]
    pinned = graphdot.costs(model, input_shapes={"y": [20]}, dims={"u0": 7})
    assert (pinned.node("gt").flops, pinned.node("mul").flops) == (30, 7)
    with pytest.raises(InvalidOption, match="300"):
        graphdot.costs(model, dims={"u0": 301})


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"x": [101, 3]}, "axis 0 of 'x' cannot be 101: the export holds for 3 ≤ s77 ≤ 100"),
        ({"x": [5, 4]}, "axis 1 of 'x' cannot be 4: the export fixed it at 3"),
        ({"y": [7]}, "axis 0 of 'y' cannot be 7: it is 2*s77"),
        ({"x": [5, 3], "y": [8]}, "axis 0 of 'y' cannot be 8: it is 2*s77, which the other pins make 10"),
    ],
)
def test_a_pin_that_torch_would_refuse(shapes, message):
    assert messages(exported("sizes_2_13"), input_shapes=shapes)[0] == message


def test_a_size_of_one_is_admitted_as_torch_does():
    assert not messages(exported("llama_2_13"), input_shapes={"input_ids": [1, 1]})


@pytest.mark.parametrize(
    ("expression", "size"),
    [
        ("Add(FloorDiv(Symbol('s0', integer=True), Integer(2)), Integer(-1))", "floor(s0/2) - 1"),
        ("TruncToInt(Mul(Float('2.0', precision=53), ToFloat(Symbol('s0'))))", "2*s0"),
        ("Pow(Symbol('s0'), Integer(2))", "s0**2"),
        ("2*s0 + 1", "2*s0 + 1"),
        ("Integer(3)", 3),
        ("OpaqueUnaryFn_sqrt(Symbol('s0'))", None),
        ("print('run')", None),
        ("FloorDiv(Symbol('s0'), Integer(0))", None),
    ],
)
def test_sizes(expression, size):
    assert size_of(expression) == size


def test_a_sliced_list_of_modules_keeps_its_name():
    stack = "k,,a.Net;k,layers.slice(None, 4, None).0,a.Block;k,layers.slice(None, 4, None).0.f,a.F"
    assert modules_of(stack) == (("layers.0", "f"), ("Block", "F"))


def test_every_schema_is_understood():
    for op in op_names():
        signature = find_signature(op)
        assert all(p.name for p in signature.inputs) and all(signature.attributes), op
    convolution = find_signature("aten.conv2d.default")
    assert [p.name for p in convolution.inputs] == ["input", "weight", "bias"]
    assert convolution.attributes["stride"].default.value == (1, 1)
    assert [p.name for p in find_signature("aten.unbind.int").inputs] == ["self"]
    assert "first argument" in description("aten.relu_.default")


def test_the_picture_leaves_out_assertions_and_unread_state():
    model = load("llama_2_13")
    assert any(node.info.asserts for node in model.main.nodes)
    dot = graphdot.render(model).dot
    assert "layers.0 … layers.3" in dot and ">logits<" in dot
    titles = re.findall(r"<b>(.*?)</b>", dot)
    assert "silu" in titles and not re.search(r"_assert|arange|aten\.", " ".join(titles))
    assert "num_batches_tracked" not in graphdot.render(exported("convnet_2_13")).dot


@pytest.mark.parametrize("name", ["state_2_13", "state_2_7"])
def test_an_archive_that_was_packed_again(name, tmp_path):
    members = {f"a földer/{member}": data for member, data in contents(name).items()}
    path = written(tmp_path / "a modèl.bin", members, zipfile.ZIP_DEFLATED)
    assert not graphdot.diff(exported(name), path)
    assert not graphdot.check(path, weights=True)


def test_several_programs(tmp_path):
    members = contents("wrapped_2_13")
    for member, data in contents("products_2_13").items():
        moved = (
            member.replace("products", "wrapped").replace("/model.", "/other.").replace("/model_", "/other_")
        )
        members.setdefault(moved.replace("/weight_", "/other_"), data.replace(b'"weight_', b'"other_'))
    model = graphdot.load(written(tmp_path / "two.pt2", members))
    assert [graph.name for graph in model.roots] == ["model", "other"]
    assert not messages(model)
    assert model.graph("other").node("einsum")


def test_a_parameter_that_is_called_like_a_node(tmp_path):
    def rename(program):
        program["graph_module"]["signature"]["input_specs"][0]["parameter"]["parameter_name"] = "matmul"

    members = contents("products_2_13")
    path = edited(tmp_path / "m.pt2", "products_2_13", rename)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).replace(b'"w":', b'"matmul":') for name in members}
    model = graphdot.load(written(path, members))
    assert not messages(model)
    assert model.main.node("matmul").inputs == ("x", "p_w")


def test_diff_finds_a_weight_and_an_argument(tmp_path):
    members = contents("convnet_2_13")
    weights = json.loads(members["convnet_2_13/data/weights/model_weights_config.json"])["config"]
    member = f"convnet_2_13/data/weights/{weights['fc.weight']['path_name']}"
    members[member] = bytes(len(members[member]))
    graph = "convnet_2_13/models/model.json"
    members[graph] = members[graph].replace(b'{"as_float": 1e-05}', b'{"as_float": 0.001}', 1)
    found = str(graphdot.diff(exported("convnet_2_13"), written(tmp_path / "new.pt2", members)))
    assert "fc.weight" in found and "eps" in found


def test_weights_stay_in_the_file(tmp_path):
    path = written(tmp_path / "m.pt2", contents("state_2_13"))
    model = graphdot.load(path)
    assert model.main.member("turned").constant.values is None
    written(path, contents("wrapped_2_13"))
    with pytest.raises(FileChanged):
        graphdot.diff(model, exported("state_2_13"))


def test_an_exported_program_is_saved_by_its_own_torch(monkeypatch):
    program = types.SimpleNamespace(graph_signature=None, saved=exported("wrapped_2_13").read_bytes())
    module = types.SimpleNamespace(save=lambda given, file: file.write(given.saved))
    monkeypatch.setitem(sys.modules, "torch.export", module)
    assert not graphdot.diff(graphdot.load(program), exported("wrapped_2_13"))
    with pytest.raises(TypeError, match=r"pass torch\.export\.export"):
        graphdot.load(types.SimpleNamespace(named_parameters=None))


@pytest.mark.parametrize(
    ("stated", "read"),
    [("a\ud800b", "a\ufffdb"), ("a\\ud800b", "a\\ud800b"), ("\udc00😀", "\ufffd😀")],
    ids=range(3),
)
def test_only_half_a_character_is_replaced(tmp_path, stated, read):
    path = edited(tmp_path / "m.pt2", "state_2_13", lambda program: program.update(torch_version=stated))
    assert graphdot.load(path).metadata["Torch version"] == read
