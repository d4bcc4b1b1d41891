"""No edge runs through the title of a group."""

import re
from xml.etree import ElementTree

import pytest

import graphdot
from graphdot.analysis.analyse import analyse
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.picture import draw
from graphdot.reading.read import read_path
from tests.support.files import shared
from tests.support.networks import blocks
from tests.support.pictures import EXAMPLES

SVG = "{http://www.w3.org/2000/svg}"
# No character of the font is narrower than this share of its size, on average over a title.
CHARACTER = 0.42


def groups(svg, kind):
    return [g for g in ElementTree.fromstring(svg).iter(f"{SVG}g") if g.get("class") == kind]


def points_on(path):
    numbers = [tuple(map(float, pair.split(","))) for pair in re.findall(r"-?[\d.]+,-?[\d.]+", path.get("d"))]
    for start in range(0, len(numbers) - 3, 3):
        for step in range(41):
            t = step / 40
            shares = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3)
            yield tuple(
                sum(share * point[axis] for share, point in zip(shares, numbers[start:], strict=False))
                for axis in (0, 1)
            )


def crossed_titles(svg):
    points = [p for edge in groups(svg, "edge") for path in edge.iter(f"{SVG}path") for p in points_on(path)]
    crossed = []
    for text in (text for cluster in groups(svg, "cluster") for text in cluster.iter(f"{SVG}text")):
        x, y, size = (float(text.get(name)) for name in ("x", "y", "font-size"))
        width = CHARACTER * size * len(text.text)
        if any(x < px < x + width and y - size * 0.7 < py < y for px, py in points):
            crossed.append(text.text)
    return crossed


@pytest.mark.parametrize(
    "options", [{}, {"collapse": "none"}, {"levels": 3, "rankdir": "BT"}, {"rankdir": "LR"}]
)
@pytest.mark.parametrize("name", ["convnet.onnx", "pytorch/decoder.onnx", "tflite/person_detect.tflite"])
def test_titles_are_clear_of_edges(name, options):
    path = shared("models") / name if "/" in name else EXAMPLES / name
    drawing = draw(analyse(read_path(path), infer=False), RenderOptions.from_python(**options), "svg")
    clusters = groups(drawing.content, "cluster")
    assert clusters
    assert all(cluster.find(f"{SVG}text") is not None for cluster in clusters)
    assert crossed_titles(drawing.content) == []
    drawn = {g.get("id") for g in clusters + groups(drawing.content, "node")}
    assert drawn == {box["id"] for box in drawing.index()["boxes"]}


def test_graphviz_alone_would_cross_them():
    """So the test above can fail."""
    drawing = draw(analyse(read_path(EXAMPLES / "convnet.onnx")), RenderOptions())
    plain = type(drawing)(drawing.dot, drawing.dot.replace("beside=", "unused="), (), drawing.style)
    assert crossed_titles(plain.converted("svg").content)


def test_a_comparisons_titles_are_clear_of_edges():
    old, new = blocks(6).proto(), blocks(6).proto()
    for node in new.graph.node:
        node.op_type = {"Relu": "Tanh", "Add": "Sub"}.get(node.op_type, node.op_type)
    svg = graphdot.diff(old, new).render().svg
    assert groups(svg, "cluster")
    assert crossed_titles(svg) == []
