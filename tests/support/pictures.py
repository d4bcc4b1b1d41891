"""Small models written in a line or two, and pictures parsed back by Graphviz."""

import html
import re

import pygraphviz

from graphdot.analysis.analyse import analyse
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.picture import draw
from graphdot.reading.read import read_path, read_text
from tests.support.files import ROOT

EXAMPLES = ROOT / "examples"


def graphdef(lines):
    """From lines of `name Op input... @device`."""
    nodes = []
    for name, op, *rest in (line.split() for line in lines.strip().splitlines()):
        fields = [f'device: "{word[1:]}"' if word[0] == "@" else f'input: "{word}"' for word in rest]
        nodes.append(f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}')
    return read_text("\n".join(nodes))


def onnx_text(graph):
    return read_text(f'<ir_version: 9, opset_import: ["" : 18, "local" : 1]>\n{graph}')


def example(name):
    return checked(EXAMPLES / name)


def checked(path):
    return analyse(read_path(path), infer=False)


class Parsed:
    """A picture's DOT as Graphviz reads it, with boxes found by their real names."""

    def __init__(self, analysis, **options):
        self.drawing = draw(analysis, RenderOptions.from_python(**options))
        self.index = self.drawing.index()
        self.graph = pygraphviz.AGraph(string=self.drawing.dot)
        self.boxes = {box["id"]: box for box in self.index["boxes"]}

    def labels(self, *kinds):
        return [box["label"] for box in self.boxes.values() if not kinds or box["kind"] in kinds]

    def box(self, label, kind=None):
        (found,) = [b for b in self.boxes.values() if b["label"] == label and kind in (None, b["kind"])]
        return found

    def attributes(self, label, kind=None):
        return {**self.graph.node_attr, **self.graph.get_node(self.box(label, kind)["id"]).attr}

    def lines(self, label, kind=None):
        """The text of a box, a row of a table being one line."""
        text = self.attributes(label, kind)["label"]
        if "<table" not in text:
            return text.split("\\n")
        return [
            " ".join(html.unescape(re.sub("<[^>]*>", " ", row)).split()) for row in text.split("</tr>")[:-1]
        ]

    def edges(self):
        """The attributes of each visible edge, by the labels of its ends."""
        visible = [edge for edge in self.graph.edges() if edge.attr["style"] != "invis"]
        edges = {
            (self.boxes[e[0]]["label"], self.boxes[e[1]]["label"]): {**self.graph.edge_attr, **e.attr}
            for e in visible
        }
        assert len(visible) == len(self.index["edges"])
        return edges

    def clusters(self):
        """Each cluster, by its box's label."""
        found, pending = {}, list(self.graph.subgraphs())
        while pending:
            cluster = pending.pop()
            pending += cluster.subgraphs()
            if (cluster.name or "").startswith("cluster_"):
                found[self.boxes[cluster.name.removeprefix("cluster_")]["label"]] = cluster
        return found

    def inside(self, cluster):
        return {self.boxes[node]["label"] for node in self.clusters()[cluster].nodes()}


def picture_size(svg):
    """In points."""
    return tuple(map(int, re.search(r'width="(\d+)pt" height="(\d+)pt"', svg).groups()))


def stacks(picture):
    """How many members each stack on show has."""
    return [box["stack"]["members"] for box in picture.boxes.values() if "stack" in box]


def title(picture, label):
    """The lines of an open group's title."""
    rows = picture.clusters()[label].graph_attr["label"].split("</tr>")[:-1]
    return [html.unescape(re.sub("<[^>]*>", "", row)) for row in rows]
