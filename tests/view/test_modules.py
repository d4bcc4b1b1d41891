"""Groups are the author's modules, and an exporter's names make neither a group nor a label."""

import numpy as np
import pytest
from onnx import TensorProto

from graphdot.analysis.analyse import analyse
from graphdot.reading.read import read_message, read_path
from tests.support.files import shared
from tests.support.networks import Network, blocks
from tests.support.pictures import Parsed, picture_size, stacks, title


def test_the_decoder_is_one_block_drawn_for_four():
    picture = Parsed(analyse(read_path(shared("models") / "pytorch/decoder.onnx")))
    assert stacks(picture) == [4]
    assert picture.lines("blocks.0/attention")[:2] == ["+ attention", "Attention"]
    assert picture.lines("blocks.0/mlp/0")[:2] == ["+ mlp.0", "Linear"]
    assert picture.lines("node_gelu")[:2] == ["Gelu", "mlp.1"]
    assert picture.lines("node_embedding")[:2] == ["Gather", "embed · Embedding"]
    assert picture.lines("node_add_56")[0:2] == ["Add", "batch×length×32"]
    assert picture_size(picture.drawing.converted("svg").content)[1] < 1500


def test_llama_has_one_stack_two_bundles_and_no_wrapper():
    picture = Parsed(analyse(read_path(shared("models") / "pytorch/llama.onnx")))
    stack = "layers.0 … layers.5 ×6"
    assert set(picture.clusters()) == {stack, "model/layers.0/mlp"}
    assert title(picture, stack)[1] == "LlamaDecoderLayer"
    assert picture.lines("past ×12") == ["+ past ×12", "past.*.key", "past.*.value", "f32 batch×2×past×8"]
    ends = [edge for edge in picture.index["edges"] if picture.box("past ×12")["id"] == edge["from"]]
    assert len(ends) == 1
    assert sorted(picture.labels("input", "output")) == ["attention_mask", "input_ids", "logits"]
    opened = Parsed(picture.drawing.style.analysis, open=[picture.box("present ×12")["key"]])
    assert len(opened.labels("output")) == 13


def test_inputs_of_different_ranks_are_no_bundle():
    net = Network()
    shapes = [[1], [1, 1], [1, 1, 1], [1, 1, 1, 1]]
    net.output(net.op("Sum", [net.input(f"input_{n}", shape) for n, shape in enumerate(shapes)]))
    assert len(Parsed(net.analysis()).labels("input")) == 4


def test_a_module_that_is_called_twice_is_drawn_twice():
    net = Network()
    x = net.input("x", ["batch", 8])
    x = net.block(x, [("shared", "Block")])
    x = net.block(x, [("between", "Block")], activation="Tanh")
    net.output(net.block(x, [("shared", "Block")]))
    picture = Parsed(net.analysis(), collapse="all")
    groups = [box for box in picture.boxes.values() if box["kind"] == "group"]
    assert [box["label"] for box in groups] == ["shared", "between", "shared"]
    assert len({box["key"] for box in groups}) == 3


def test_a_convolution_with_a_folded_norm_keeps_its_own_name():
    net = Network()
    weight = net.weight((4, 3, 3, 3), "stem.convolution.weight")
    modules = [("stem", "ConvLayer"), ("normalization", "BatchNorm2d")]
    net.output(net.op("Conv", [net.input("x", [1, 3, 8, 8]), weight], modules))
    picture = Parsed(net.analysis())
    assert picture.lines("node_conv_0")[:2] == ["Conv", "stem/convolution"]


@pytest.mark.parametrize("naming", ["dynamo", "traced"])
def test_fused_ops_go_back_into_their_module(naming):
    net = blocks(6, naming)
    for number, node in enumerate(net.nodes):
        if node.op_type == "Relu":
            node.name = f"Fused_{number}"
            del node.metadata_props[:]
    picture = Parsed(net.analysis())
    assert stacks(picture) == [6]
    assert "Fused_5" in picture.inside("blocks.0 … blocks.5 ×6")


def test_a_fused_op_at_the_end_is_placed_by_its_weights():
    net = blocks(6, "traced")
    last = net.nodes[-1]
    scale = net.weight((8,), "blocks.5.norm.weight")
    net.nodes.remove(last)
    net.op("LayerNormalization", [last.input[0], scale], name="Fused_0", output="y")
    picture = Parsed(net.analysis(), collapse="none")
    assert "Fused_0" in picture.inside("blocks.5")
    assert picture.lines("Fused_0")[1] == "norm/Fused_0"


def test_the_name_of_an_optimizers_pass_is_no_scope():
    net = Network("traced")
    x = net.input("x", [1, 8])
    net.output(net.op("Relu", [x], name="/block/act/Mul/QuickGeluFusion/"))
    assert net.analysis().model.main.nodes[0].scope == ("block", "act")


def test_a_class_token_is_a_weight_and_an_open_slice_ends_at_the_end():
    net = Network()
    x = net.input("x", ["batch", 4, 8])
    sizes = net.op("Concat", [net.op("Shape", [x], end=1), net.weight(np.array([1, 1]))], axis=0)
    token = net.op("Expand", [net.weight((1, 1, 8), "cls_token"), sizes])
    joined = net.op("Concat", [token, x], axis=1, name="join")
    bounds = [net.weight(np.array([value])) for value in (1, 2**63 - 1)]
    net.output(net.op("Slice", [joined, *bounds], name="rest"))
    picture = Parsed(analyse(read_message(net.proto())))
    assert "inputs[0] 1×1×8" in picture.lines("join")
    assert "ends [end]" in picture.lines("rest")


def test_a_long_mask_is_one_box_between_modules():
    net = blocks(6)
    mask = net.input("mask", ["batch", 8], TensorProto.INT64)
    for op in ("Neg", "Abs", "Sign", "Neg"):
        mask = net.op(op, [mask])
    net.output(mask, TensorProto.INT64)
    assert Parsed(net.analysis()).box("from mask")["open"] is False


def test_a_cast_that_a_norm_shares_with_the_residual_does_not_make_the_norm_its_source():
    net = blocks(6)
    norm = [("last", "Block"), ("norm", "Norm")]
    x = net.op("Cast", ["y"], norm, to=TensorProto.FLOAT)
    normed = net.op("Div", [x, net.op("Abs", [x], norm)], norm)
    net.output(net.op("Add", [x, net.linear(normed, norm[:1], "mix")], norm[:1], name="residual"))
    picture = Parsed(net.analysis(), open=["last"])
    assert {source for source, target in picture.edges() if target == "residual"} == {
        "node_cast_40",
        "last/mix",
    }


def test_modules_of_one_kind_open_together_and_none_hides_in_a_section():
    """A detector is some twenty unlike modules, with a long way round most of them."""
    net = Network()
    early = x = net.input("x", ["batch", 8])
    for n in range(22):
        x = net.block(x, [(f"model.{n}", "Block")], hidden=20 + n, activation=["Relu", "Tanh", "Erf"][n % 3])
        early = x if n == 2 else early
    net.output(net.op("Concat", [early, x], axis=1))
    picture = Parsed(net.analysis())
    groups = [(box["label"], box["open"]) for box in picture.boxes.values() if box["kind"] == "group"]
    assert groups == [(f"model.{n}", False) for n in range(22)]


def test_a_focus_on_a_module_keeps_its_fused_ops():
    net = blocks(2)
    fused = next(node for node in net.nodes if node.op_type == "Relu")
    fused.name = "Fused"
    del fused.metadata_props[:]
    assert "Fused" in Parsed(net.analysis(), focus="blocks.0", depth=0).labels("op")
