import json
import re

import pytest

from graphdot import InvalidOption
from graphdot.analysis.analyse import analyse
from graphdot.drawing.themes import DEVICE_PALETTE, THEMES
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_text
from tests.support.files import case
from tests.support.pictures import EXAMPLES, Parsed, checked, example, graphdef, onnx_text

STYLES = ["default", "scopes", "devices", "tensors"]


def drawn(lines, **options):
    return Parsed(Analysis(graphdef(lines)), **options)


class TestDefault:
    def test_an_error_is_red_and_says_why(self):
        picture = Parsed(checked(case("misspelt_input.pbtxt")))
        assert picture.attributes("a")["color"] == THEMES["light"].error
        assert "imgae" in " ".join(picture.lines("a"))
        assert picture.attributes("b")["color"] != THEMES["light"].error

    def test_a_closed_group_shows_the_error_inside(self):
        source = (EXAMPLES / "convnet.pbtxt").read_text().replace('input: "stem/Conv2D"', 'input: "gone"')

        picture = Parsed(analyse(read_text(source), infer=False), collapse="all")
        red = [
            label for label in picture.labels() if picture.attributes(label)["color"] == THEMES["light"].error
        ]
        assert red == ["stem"]

    def test_a_name_shows_only_where_it_says_more_than_the_type(self):
        picture = drawn("x Placeholder\nRelu_3 Relu x\nscores Relu x\nfc/Relu Relu x")
        assert [picture.lines(name) for name in ("Relu_3", "scores", "fc/Relu")] == [
            ["Relu"],
            ["Relu", "scores"],
            ["Relu", "fc"],
        ]

    def test_shapes_can_be_turned_off(self):
        assert "f32 batch×1×28×28" in Parsed(example("convnet.onnx")).lines("image")
        assert "×" not in Parsed(example("convnet.onnx"), shapes="off").drawing.dot

    def test_colour_by_device(self):
        picture = Parsed(example("convnet.pbtxt"), color_by="device")
        legend = {entry["label"]: entry["color"] for entry in picture.index["legend"]}
        assert picture.attributes("pool")["color"] == legend["/device:GPU:0"]
        assert (
            picture.attributes("head/MatMul")["color"] == legend["/device:GPU:1"] != legend["/device:GPU:0"]
        )


class TestScopes:
    MODEL = """
        a/b/w VariableV2
        a/b/k Const
        a/b/set Assign a/b/w a/b/k
        a/c/twice MatMul a/b/w a/b/w ^a/b/set
        out Relu a/c/twice
    """

    def test_every_scope_is_a_cluster_with_its_path(self):
        picture = drawn(self.MODEL, style="scopes")
        assert {name: c.graph_attr["label"] for name, c in picture.clusters().items()} == {
            name: name for name in ("a", "a/b", "a/c")
        }
        assert picture.inside("a") == picture.inside("a/b") | {"a/c/twice"}
        assert picture.lines("a/c/twice") == ["twice"]

    def test_fills(self):
        picture = drawn(self.MODEL, style="scopes")
        fills = [
            picture.attributes(name)["fillcolor"]
            for name in ("a/b/k", "a/c/twice", "a/b/w", "a/b/set", "out")
        ]
        assert fills[:4] == ["yellow", "#bbffbb", "#ffbbbb", "#bbbbff"]
        assert min(bytes.fromhex(fills[4][1:])) >= 155
        assert (
            drawn(self.MODEL, style="scopes", colors={"Const": "pink"}).attributes("a/b/k")["fillcolor"]
            == "pink"
        )

    def test_edges(self):
        picture = drawn(self.MODEL, style="scopes")
        assert {ends: edge.get("color", "") for ends, edge in picture.edges().items()} == {
            ("a/b/set", "a/b/w"): "red",
            ("a/b/k", "a/b/set"): "",
            ("a/b/w", "a/c/twice"): "",
            ("a/c/twice", "out"): "",
        }
        assert {name: len(cluster.edges()) for name, cluster in picture.clusters().items()} == {
            "a": 3,
            "a/b": 2,
            "a/c": 0,
        }


class TestDevices:
    MODEL = """
        x Placeholder
        net Identity x @/gpu:0
        net/a Relu net @/cpu:0
        net/b Relu net ^net/a @/gpu:0
        tie/a Add net/a net/b @/gpu:0
        tie/b Relu net/b @/cpu:0
        bare/NoOp NoOp ^tie/a ^tie/b
        Relu_1 Relu tie/a ^tie/b
    """

    def test_clusters_are_ovals_in_the_colour_of_most_nodes(self):
        picture = drawn(self.MODEL, style="devices")
        assert picture.graph.graph_attr["rankdir"] == "BT"
        assert picture.labels() == ["x", "net", "tie", "bare", "Relu_1"]
        cpu, gpu = DEVICE_PALETTE[:2]
        looks = [picture.attributes(name) for name in ("net", "tie", "bare")]
        assert [(look["shape"], look["fillcolor"]) for look in looks] == [
            ("oval", gpu),
            ("oval", cpu),
            ("oval", cpu),
        ]
        assert {ends: edge.get("style", "") for ends, edge in picture.edges().items()} == {
            ("x", "net"): "",
            ("net", "tie"): "",
            ("tie", "bare"): "dotted",
            ("tie", "Relu_1"): "",
        }

    def test_open_clusters(self):
        picture = drawn(self.MODEL, style="devices", collapse="^tie")
        assert picture.inside("net") == {"net", "net/a", "net/b"}
        assert [picture.lines(n) for n in ("net/a", "bare/NoOp", "Relu_1")] == [
            ["net/a", "(Relu)"],
            ["bare/NoOp"],
            ["Relu_1"],
        ]
        placed = picture.attributes("net/b")
        assert (placed["fillcolor"], placed["fontcolor"]) == (DEVICE_PALETTE[1], "white")
        assert not picture.attributes("x").get("fillcolor")

    def test_the_legend_counts_nodes_that_are_filtered_out(self):
        picture = drawn(self.MODEL, style="devices", include="^net/", collapse="none")
        assert list(picture.edges()) == [("net/a", "net/b")]
        (row,) = [graph for graph in picture.graph.subgraphs() if graph.graph_attr.get("rank") == "source"]
        cells = re.findall(r">([^<>]+)<", row.nodes()[0].attr["label"])
        assert cells == ["op_nodes: 8", "0", "/cpu:0", "1", "/gpu:0"]


@pytest.mark.parametrize("style", STYLES)
class TestCostsAndLabels:
    CHAIN = "a Placeholder\nb Relu a\nc Add b b\nd Relu c"

    def test_node_cost(self, style):
        # The mean is 4, so r is 0, 1/4, 1 and 11/4.
        costs = {"a": 0, "b": 1, "c": 4, "d": 11}
        picture = drawn(self.CHAIN, style=style, node_cost=lambda node: costs[node.name])
        sizes = [picture.attributes(name) for name in costs]
        assert [size["fontsize"] for size in sizes] == ["8", "10", "12", "14"]
        assert {(size["width"], size["height"]) for size in sizes} == {("0", "0")}

    def test_costs_that_are_not_positive_change_nothing(self, style):
        costly = drawn(self.CHAIN, style=style, node_cost=lambda node: -1, edge_cost=lambda edge: 0)
        assert costly.drawing.dot == drawn(self.CHAIN, style=style).drawing.dot

    def test_edge_cost(self, style):
        # Four edges with a mean of 8. The two into c merge, so r is 1/8, 1/2 and 27/8.
        costs = {"b": 1, "c": 2, "d": 27}
        edges = drawn(self.CHAIN, style=style, edge_cost=lambda edge: costs[edge.target.name]).edges()
        sizes = {target: (e["penwidth"], e["weight"]) for (_, target), e in edges.items() if target in costs}
        assert sizes == {"b": ("1", "13"), "c": ("2", "51"), "d": ("6", "100")}

    def test_means_are_taken_before_filtering(self, style):
        picture = drawn(
            self.CHAIN, style=style, include=lambda n: n.name == "d", node_cost=lambda n: n.name == "d"
        )
        assert picture.labels("op", "input") == ["d"]
        assert picture.attributes("d")["fontsize"] == "16"

    def test_labels(self, style):
        picture = drawn(
            self.CHAIN, style=style, node_label=lambda n: f"<{n.name}>", edge_label=lambda e: e.name
        )
        assert picture.lines("c")[-1] == "<c>"
        assert [edge["label"] for (_, target), edge in picture.edges().items() if target == "c"] == ["b:0"]

    def test_built_ins(self, style):
        picture = Parsed(
            example("convnet.pbtxt"), style=style, collapse="none", node_label="bytes", edge_label="shape"
        )
        assert picture.lines("image")[-1] == "3.06 KiB"
        assert "?×28×28×1" in [edge.get("label") for edge in picture.edges().values()]

    def test_costs_from_a_file(self, style, tmp_path):
        path = tmp_path / "times.json"
        path.write_text(json.dumps({"c": 2.5}))
        assert drawn(self.CHAIN, style=style, node_cost=path).attributes("c")["fontsize"] == "16"
        for content, complaint in (
            ('{"c": "slow"}', "'slow' for 'c'"),
            ("[1]", "must be an object"),
            ("{", "cannot read"),
        ):
            path.write_text(content)
            with pytest.raises(InvalidOption, match=complaint):
                drawn(self.CHAIN, style=style, node_cost=path)


class TestTensors:
    MODEL = """
        g (float[1, 3] x) => (float[1, 3] y)
        <int64[2] few = {7, 8},
         int64[9] many = {100000, 100001, 100002, 100003, 100004, 100005, 100006, 100007, 100008},
         float[1, 3] once, float[1, 3] twice, float[1, 3] last> {
            once = Clip(x, , few)
            twice = Relu(once)
            last = local.Odd<zeta = 1, alphabet = "abcdefghijklmnopqrstuvwxyz">(twice, many)
            y = Add(twice, last)
        }"""

    def picture(self, **options):
        return Parsed(Analysis(onnx_text(self.MODEL)), style="tensors", **options)

    def test_defaults_and_overrides(self):
        names = ("orientation", "ranksep", "nodesep", "size", "pad", "rankdir")
        graph = self.picture().graph
        assert [graph.graph_attr.get(name) for name in names] == ["portrait", "0.25", "0.05", "7", None, "TB"]
        assert [graph.node_attr[name] for name in ("width", "height", "fontsize")] == ["0.5", "0.1", "10"]
        graph = self.picture(
            orientation="landscape", ranksep=1, nodesep=2, size=3, pad=0.5, prefix="p_"
        ).graph
        assert [graph.graph_attr[name] for name in names[:5]] == ["landscape", "1", "2", "3", "0.5"]
        assert all(node.startswith("p_") for node in graph.nodes())

    def test_values(self):
        picture = self.picture()
        assert (picture.attributes("x")["color"], picture.attributes("y", "output")["color"]) == (
            "red",
            "green",
        )
        assert picture.lines("x") == ["x", "float32 1×3"]
        assert picture.lines("few") == ["few", "int64 2", "[7, 8]"]
        assert picture.lines("many")[2] == "[100000, 100001, 100002, 100003, 100004, 100005, 1..."
        assert picture.labels("tensor") == ["once", "twice", "last"]
        assert self.picture(shapes="off").lines("once", "tensor") == ["once"]

    def test_ops_and_edges(self):
        picture = self.picture()
        assert picture.lines("last", "op") == [
            "Odd",
            "(Odd0)",
            "alphabet=abcdefghijklmnopqrstuv...",
            "zeta=1",
        ]
        look = picture.attributes("last", "op")
        assert (look["style"], look["color"]) == ("filled,rounded", "orange")
        ends = [
            [picture.boxes[edge[end]]["kind"] == "op" for end in ("from", "to")]
            for edge in picture.index["edges"]
        ]
        assert sorted(ends) == [[False, True]] * 7 + [[True, False]] * 4

    def test_inplace(self):
        picture = self.picture(inplace=True)
        assert [name for name in picture.labels("tensor") if "inplace" in picture.lines(name, "tensor")] == [
            "once",
            "last",
        ]

    def test_plain(self):
        picture = self.picture(plain=True, op_color="yellow")
        assert picture.lines("once", "op")[2:] == ["input0 x", "input2 few", "output0 once"]
        assert picture.attributes("once", "op")["fillcolor"] == "yellow"
        assert {picture.attributes(*box)["shape"] for box in (("x",), ("few",), ("once", "tensor"))} == {
            "octagon"
        }

    def test_recursive(self):
        assert not Parsed(example("recurrent.onnx"), style="tensors").clusters()
        picture = Parsed(example("recurrent.onnx"), style="tensors", recursive=True)
        clusters, edges = picture.clusters(), picture.edges()
        assert clusters["body"].graph_attr["label"].startswith("Loop\\n(recur)")
        assert picture.inside("then_branch") == {"halve", "halved"} < picture.inside("body")
        assert picture.graph.graph_attr["compound"] == "true"
        assert {(source, edge["lhead"]) for (source, _), edge in edges.items() if edge["lhead"]} == {
            ("recur", clusters["body"].name),
            ("damp", clusters["then_branch"].name),
            ("damp", clusters["else_branch"].name),
        }
        wired = {("steps", "index"), ("initial", "state"), ("next_state", "final"), ("halved", "next_state")}
        assert wired | {("weight", "mix"), ("half", "halve")} <= set(edges)
        assert not [ends for ends in edges if ends[0] == "still_running" or ends[1] == "running"]


def test_a_calculator_does_not_take_the_colour_of_an_op_with_its_name():
    picture = Parsed(Analysis(read_text('input_stream: "x" node { calculator: "Merge" input_stream: "x" }')))
    assert [entry["label"] for entry in picture.index["legend"]] == ["other"]
