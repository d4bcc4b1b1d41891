"""Which boxes the heat map points at."""

import pytest
from onnx import helper

import graphdot
from graphdot.analysis.analyse import analyse
from graphdot.drawing.styles.default.heat import MEASURES, Heat
from graphdot.reading.read import read_path
from tests.support.files import shared
from tests.support.models import floats, onnx_model
from tests.support.pictures import Parsed

# The inner width of each block. The first stage costs more, but the second has the dearest block.
WIDTHS = {"early/a": 30, "early/b": 24, "early/c": 20, "late/d": 40, "late/e": 2}


def stages(shape=(1, 10), widths=WIDTHS):
    nodes, weights, value = [], {}, "x"
    for block, width in widths.items():
        for name, size in (("up", (10, width)), ("down", (width, 10))):
            path = f"/{block}/{name}"
            weights[f"{path}.w"] = floats(*size)
            nodes.append(helper.make_node("MatMul", [value, f"{path}.w"], [path], path))
            value = path
    return onnx_model(nodes, {"x": list(shape)}, {value: None}, weights)


class Mapped:
    def __init__(self, source, measure="flops", **options):
        analysis = analyse(graphdot.load(source))
        style = Parsed(analysis, color_by=measure, **options).drawing.style
        self.heat = Heat(analysis, style.scene, style.theme, MEASURES[measure])
        self.boxes = {box.label: box for box in style.scene.boxes}
        self.legend = self.heat.legend()

    def hottest(self):
        color = next(iter(self.legend.values()))
        return [label for label, box in self.boxes.items() if self.heat.fill(box) == color]

    def text(self, label):
        return self.heat.text(self.boxes[label])


@pytest.mark.parametrize("collapse", ["none", "early/", "late/d"])
def test_the_dearest_block_is_hottest_whether_it_is_open_or_closed(collapse):
    mapped = Mapped(stages(), collapse=collapse)
    assert mapped.hottest() == ["late/d"]
    assert mapped.text("late/d") == "1.6 K FLOPs"
    assert (mapped.text("early"), mapped.heat.fill(mapped.boxes["early"])) == ("2.96 K FLOPs", None)


def test_an_open_stage_is_compared_with_a_closed_one():
    assert Mapped(stages(), collapse="^late$").hottest() == ["early"]


@pytest.mark.parametrize(("measure", "text"), [("flops", "205 K FLOPs"), ("bytes", "25 KiB")])
def test_free_sizes_get_examples_that_the_legend_states(measure, text):
    mapped = Mapped(stages(["batch", "seq", 10]), measure, collapse="none")
    assert mapped.hottest() == ["late/d"] and mapped.text("late/d") == f"{text} with batch=1, seq=128"
    assert mapped.text("late/e").endswith(" at example sizes")
    assert next(iter(mapped.legend)) == f"up to {text} with batch=1, seq=128"


def test_sizes_without_names_get_examples_too():
    import tensorflow as tf

    convolve = tf.function(lambda x: tf.nn.conv2d(x, floats(1, 1, 3, 2), 2, "SAME"), autograph=False)
    mapped = Mapped(convolve.get_concrete_function(tf.TensorSpec([None, None, None, 3])))
    assert next(iter(mapped.legend)) == "up to 151 K FLOPs with x=1×224×224×3"


def test_a_block_that_nests_deeper_than_its_siblings_is_their_peer():
    mapped = Mapped(
        stages(widths={"attention/a": 20, "attention/b": 20, "up": 30, "down": 30}), collapse="none"
    )
    assert mapped.hottest() == ["attention"]


def test_the_parts_of_a_repeated_layer_are_peers():
    layer = {"attention": 10, "experts/a": 30, "experts/b": 20}
    mapped = Mapped(
        stages(widths={f"layer{n}/{part}": size for n in range(6) for part, size in layer.items()})
    )
    assert mapped.boxes["layer0/experts"].open and mapped.hottest() == ["layer0/experts"]


def test_a_stack_counts_as_one_of_its_members():
    mapped = Mapped(stages(widths={"stem": 40} | {f"layer{n}": 20 for n in range(14)}), collapse="all")
    (stack,) = (label for label in mapped.boxes if "×14" in label)
    assert (mapped.hottest(), mapped.text(stack)) == (["stem"], "each: 800 FLOPs")


@pytest.mark.parametrize("collapse", ["auto", "all"])
def test_a_closed_stage_counts_as_its_dearest_block(collapse):
    long = {f"long/block{n}": 20 for n in range(12)} | {"long/exit": 10}
    short = {"short/entry": 40} | {f"short/block{n}": 5 for n in range(3)}
    mapped = Mapped(stages(widths=long | short), collapse=collapse)
    (hottest,) = mapped.hottest()
    assert hottest in ("short", "short/entry") and mapped.text(hottest).endswith("1.6 K FLOPs")


def test_a_picture_says_which_example_sizes_it_assumes():
    analysis = analyse(read_path(shared("models") / "pytorch/decoder.onnx"))
    (note,) = Parsed(analysis, color_by="flops").index["notes"]
    assert "length=" in note
    assert Parsed(analysis).index["notes"] == []
