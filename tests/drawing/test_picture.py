import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from benchmarks.workloads import tensorflow_text
from graphdot.drawing import layout
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.output import LayoutTooSlow
from graphdot.drawing.picture import draw
from graphdot.drawing.text import shorten
from graphdot.drawing.themes import THEMES
from graphdot.errors import Cancelled
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_text
from tests.support.clock import LONG, CancelledOnceSent
from tests.support.files import case, corpus, graph_files
from tests.support.pictures import EXAMPLES, checked, example

STYLES = ["default", "scopes", "devices", "tensors"]
SVG = "{http://www.w3.org/2000/svg}"


def svg_of(analysis, **options):
    drawing = draw(analysis, RenderOptions.from_python(**options), "svg")
    return ElementTree.fromstring(drawing.content), drawing.index()


def texts(svg, tag="text"):
    return [element.text for element in svg.iter(SVG + tag)]


@pytest.fixture(scope="module")
def large():
    return Analysis(read_text(tensorflow_text(1500)))


@pytest.mark.parametrize("style", STYLES)
def test_the_svg_matches_its_index_and_needs_no_styles_or_links(style):
    svg, index = svg_of(example("recurrent.onnx"), style=style, recursive=True, theme="dark")
    elements = {g.get("id"): g for g in svg.iter(f"{SVG}g") if g.get("id") not in ("graph0", "legend")}
    expected = {box["id"]: "cluster" if box["open"] else "node" for box in index["boxes"]}
    expected |= {edge["id"]: "edge" for edge in index["edges"]}
    assert {id: element.get("class") for id, element in elements.items()} == expected
    assert all(
        elements[box["id"]].find(f"{SVG}title").text.startswith(box["label"]) for box in index["boxes"]
    )
    assert not set(texts(svg, "title")) & set(elements)
    assert {e.tag.removeprefix(SVG) for e in svg.iter()} <= {
        "svg",
        "g",
        "title",
        "text",
        "path",
        "polygon",
        "polyline",
        "ellipse",
    }
    assert not [element for element in svg.iter() if "style" in element.attrib]
    assert svg.find(f"{SVG}g/{SVG}polygon").get("fill") == THEMES["dark"].background


@pytest.mark.parametrize("style", STYLES)
def test_odd_names_show_as_written(style):
    svg, index = svg_of(checked(case("odd_names.pbtxt")), style=style)
    assert [box["label"] for box in index["boxes"] if box["kind"] == "op"] == [
        "Node",
        "graph",
        'say "hi" <b>&\\N',
    ]
    for name in ("Node", "graph", 'say "hi" <b>&\\N', "in:0"):
        assert name in texts(svg) or f"({name})" in texts(svg)
        assert any(title.startswith(name + "\n") for title in texts(svg, "title"))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "name", ["&amp;&#60;", "<b>", "ends in \\", "--> ]]> <!--", "\\G \\l", "é→😀", "'{a|b}'"]
)
def test_text_stays_text(style, name):
    quoted = name.replace("\\", "\\\\")
    analysis = Analysis(read_text(f'node {{ name: "{quoted}" op: "Relu" device: "{quoted}" }}'))
    svg, _ = svg_of(analysis, style=style)
    assert name in texts(svg) or f"({name})" in texts(svg)
    assert name in [title.split("\n")[0] for title in texts(svg, "title")]


@pytest.mark.parametrize("style", STYLES)
def test_long_and_invisible_text_is_tamed(style):
    hostile = Analysis(read_text(f'node {{ name: "a\\000\\n\\033{"x/" * 20000}y" op: "{"<" * 20000}" }}'))
    for analysis in (hostile, checked(case("long_attribute.onnx"))):
        svg, _ = svg_of(analysis, style=style, collapse="none")
        assert max(map(len, texts(svg) + texts(svg, "title"))) < 1000


def test_a_cut_name_keeps_what_tells_it_from_its_siblings():
    names = [
        f"a_very_long_prefix_for_layer_{n}_of_the_encoder_{part}_and_a_common_tail"
        for n in (1, 2)
        for part in "qk"
    ]
    short = shorten(names, 24)
    assert len(set(short)) == 4
    assert all(len(text) <= 24 for text in short)
    assert "2" in short[3] and "k" in short[3]
    assert len(set(shorten(["x" * 50 + digit + "y" * 50 for digit in "123"], 24))) == 3


def test_png_and_pdf():
    analysis = example("convnet.onnx")
    assert draw(analysis, RenderOptions(), "png").content.startswith(b"\x89PNG")
    assert draw(analysis, RenderOptions(), "pdf").content.startswith(b"%PDF")


def test_the_same_input_gives_the_same_bytes_in_any_process():
    script = (
        "import graphdot, sys\n"
        "for path in sys.argv[1:]:\n"
        f"    for style in {STYLES}: print(ascii(graphdot.render(path, style=style, shapes='ready').dot))"
    )
    command = [sys.executable, "-c", script, EXAMPLES / "convnet.pbtxt", EXAMPLES / "recurrent.onnx"]
    runs = [subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "12"]
    assert runs[0] == runs[1]
    assert runs[0].count(b"digraph") == 8


def test_an_unchanged_picture_is_not_laid_out_again(monkeypatch):
    first = draw(example("convnet.onnx"), RenderOptions(), "svg").content
    monkeypatch.setattr(layout, "_worker", None)
    assert draw(example("convnet.onnx"), RenderOptions(), "svg").content == first


@pytest.fixture
def no_time(monkeypatch):
    """The picture that is asked for is never in time, and a coarser one always."""
    monkeypatch.setattr("graphdot.drawing.picture._MAX_BOXES_PER_SECOND", 0)
    monkeypatch.setattr("graphdot.drawing.picture._COARSER_SECONDS", LONG)


def test_past_the_deadline_the_default_picture_gets_coarser(large, no_time):
    drawing = draw(large, RenderOptions(collapse="none"), "svg")
    assert "coarser" in drawing.notes[-1]
    assert 10 <= len(drawing.index()["boxes"]) <= 150
    assert drawing.content.count('class="node"') + drawing.content.count('class="cluster"') == len(
        drawing.index()["boxes"]
    )


def test_past_the_deadline_another_style_is_refused_with_advice(large, no_time):
    with pytest.raises(LayoutTooSlow, match=r"collapse.*'stage_0'"):
        draw(large, RenderOptions(style="scopes"), "svg")


def test_a_cancelled_layout_ends_and_the_next_one_works():
    dense = "digraph {" + "".join(f"{a} -> {b};" for b in range(150) for a in range(b)) + "}"
    with pytest.raises(Cancelled):
        layout.lay_out(dense, "svg", deadline=60, cancel=CancelledOnceSent())
    assert b"after" in layout.lay_out("digraph { after }", "svg", deadline=60)


@pytest.mark.parametrize("name", graph_files())
def test_the_corpus_is_laid_out_in_every_style_or_refused_with_advice(name):
    analysis = checked(corpus(name))
    assert not draw(analysis, RenderOptions(deadline=LONG), "svg").notes
    # A small graph must be drawn, however busy the machine. A large one may be refused.
    is_large = len(analysis.model.main) > 300
    for style in STYLES[1:]:
        try:
            _, index = svg_of(analysis, style=style, recursive=True, deadline=1 if is_large else LONG)
        except LayoutTooSlow as refusal:
            assert "collapse" in str(refusal)
            assert is_large
        else:
            assert index["boxes"] or not analysis.model.main.nodes
