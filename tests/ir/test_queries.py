import pytest

from graphdot import InvalidGraph, NodeNotFound
from tests.support.pictures import example, graphdef


@pytest.fixture
def graph():
    return graphdef("""
        sum AddN split split:1 ^init
        x Placeholder
        axis Const
        split Split axis x
        init NoOp
        other Relu split:1
    """).main


def names(nodes):
    return [node.name for node in nodes]


def test_nodes_are_found_by_index_and_by_any_spelling_of_their_name(graph):
    assert len(graph) == len(graph.nodes) == 6
    assert {graph.node(wanted) for wanted in (3, "split", "split:1", "^split")} == {graph.nodes[3]}
    assert graph.index("split:1") == 3
    assert list(graph.node("sum").proto.input) == ["split", "split:1", "^init"]


@pytest.mark.parametrize("wanted", ["absent", 6, -1])
def test_an_unknown_node_is_named_in_the_error(graph, wanted):
    with pytest.raises(NodeNotFound, match=str(wanted)):
        graph.node(wanted)


def test_consumers_of_a_node_and_of_each_tensor(graph):
    assert names(graph.consumers("split")) == names(graph.consumers("split:1")) == ["sum", "other"]
    assert names(graph.consumers("split:0")) == ["sum"]
    assert names(graph.consumers("init")) == ["sum"]
    assert graph.consumers("init:0") == []


def test_input_and_output_nodes(graph):
    assert names(graph.input_nodes()) == ["x", "init"]
    assert names(graph.input_nodes(exclude=("NoOp",))) == ["x", "axis"]
    assert names(graph.output_nodes()) == ["sum", "other"]


def test_topological_order(graph):
    order = ["x", "axis", "split", "init", "sum", "other"]
    assert names(graph.topological_order()) == order
    assert names(graph.topological_order(reverse=True)) == order[::-1]


def test_a_tensorflow_loop_has_an_order_and_any_other_cycle_is_named():
    loop = "x Placeholder\nenter Enter x\nmerge Merge enter next\nnext {} merge"
    assert names(graphdef(loop.format("NextIteration")).main.topological_order()) == [
        "x",
        "enter",
        "merge",
        "next",
    ]
    with pytest.raises(InvalidGraph, match=r"merge → next|next → merge"):
        graphdef(loop.format("Relu")).main.topological_order()


def test_ancestors_descendants_and_reach(graph):
    assert names(graph.ancestors("sum")) == ["x", "axis", "split", "init"]
    assert names(graph.descendants("x")) == ["sum", "split", "other"]
    assert graph.reaches("x", "other")
    assert not graph.reaches("other", "x")
    assert not graph.reaches("init", "other")


def test_walks_do_not_recurse():
    chain = graphdef("n0 Placeholder\n" + "\n".join(f"n{n + 1} Relu n{n}" for n in range(3000))).main
    assert len(chain.ancestors("n3000")) == 3000
    assert chain.topological_order()[-1].name == "n3000"


def test_onnx_values_and_captures():
    model = example("recurrent.onnx").model
    assert names(model.main.inputs) == ["steps", "initial"]
    assert names(model.main.outputs) == ["scores"]
    assert names(model.main.consumers("weight")) == ["recur"]
    assert names(model.main.consumers("final")) == ["normalize"]
    assert [graph.kind for graph in model.graphs] == ["main", "subgraph", "subgraph", "subgraph"]
