"""What a picture needs once it has left the preview: a legend, and a size at which it can be read."""

import re
import struct

import pytest

from graphdot.analysis.analyse import analyse
from graphdot.analysis.diff.compare import compare
from graphdot.drawing.bitmap import PictureTooLarge
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.picture import draw
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_path
from tests.support.pictures import EXAMPLES, example, graphdef, picture_size


def drawn(analysis, format, **options):
    return draw(analysis, RenderOptions.from_python(**options), format)


def chain(length, device=""):
    ops = (f"n{at + 1} Relu n{at} {device}" for at in range(length))
    return Analysis(graphdef("\n".join(["n0 Placeholder", *ops])))


def pixels(png):
    return struct.unpack(">II", png.content[16:24])


@pytest.mark.parametrize("color_by", ["category", "device", "flops"])
def test_a_legend_has_every_colour_and_leaves_the_groups_their_titles(color_by):
    analysis = analyse(
        read_path(EXAMPLES / ("convnet.onnx" if color_by == "flops" else "convnet.pbtxt")),
        infer=color_by == "flops",
    )
    plain, keyed = (drawn(analysis, "svg", color_by=color_by, legend=legend) for legend in (False, True))
    before, after = (sorted(re.findall(r">([^<>]+)</text>", one.content)) for one in (plain, keyed))
    legend = plain.index()["legend"]
    assert legend
    assert after == sorted([*before, *(entry["label"] for entry in legend)])
    assert all(f'fill="{entry["color"]}"' in keyed.content for entry in legend)
    assert plain.still().dot == keyed.still().dot == keyed.dot


def test_the_legend_of_a_comparison_goes_under_its_heading():
    drawing = draw_diff(compare(chain(1).model, chain(2).model), RenderOptions.from_python())
    texts = re.findall(r">([^<>]+)</text>", drawing.still().converted("svg"))
    assert texts[0].endswith("1 added")
    assert texts[2:5] == ["added", "removed", "changed"]


def test_a_device_in_the_legend_stays_text():
    assert (
        "/cpu:0&lt;b&gt;&amp;"
        in drawn(chain(1, "@/cpu:0<b>&"), "svg", color_by="device", legend=True).content
    )


def test_a_style_with_a_legend_of_its_own_gets_no_second():
    analysis = example("convnet.pbtxt")
    assert (
        drawn(analysis, "dot", style="devices", legend=True).dot
        == drawn(analysis, "dot", style="devices").dot
    )


def test_a_png_is_not_shrunk_to_the_default_size_but_to_one_that_was_chosen():
    _, natural = picture_size(drawn(chain(30), "svg", style="tensors", size="1000").content)
    assert natural > 7 * 72
    assert pixels(drawn(chain(30), "png", style="tensors"))[1] == pytest.approx(natural * 96 / 72, abs=2)
    assert pixels(drawn(chain(30), "png", style="tensors", size="3"))[1] == pytest.approx(3 * 96, abs=2)


def test_a_long_png_shrinks_while_its_text_is_legible_and_is_then_refused():
    assert 32_000 < pixels(drawn(chain(20), "png", style="tensors", ranksep=10))[1] <= 32_767
    with pytest.raises(PictureTooLarge, match="save it as SVG or PDF"):
        drawn(chain(40), "png", style="tensors", ranksep=10)
