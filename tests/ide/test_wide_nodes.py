"""Savers, concatenations and splits have thousands of inputs or outputs. No feature may square that."""

from graphdot.ide.details import describe
from graphdot.ide.highlighting import semantic_tokens
from graphdot.ide.rename import rename
from graphdot.ir.graph import Graph
from graphdot.text.span import Span
from tests.support.editing import applied, snapshot_of
from tests.support.samples import node, placeholder

WIDTH = 2000


def test_every_input_of_a_wide_node_is_renamed():
    text = placeholder("x") + node("wait", "NoOp", *["^x"] * WIDTH)
    edits = rename(snapshot_of(text), text.index('"x"') + 1, "y")
    assert applied(text, edits) == text.replace('"x"', '"y"').replace("^x", "^y")


def test_every_output_of_a_wide_node_is_found():
    parts = [f"p{n}" for n in range(WIDTH)]
    listed = ", ".join(parts)
    text = f"""<ir_version: 9, opset_import: ["" : 13]> g (float[{WIDTH}] x) => (y) {{
        {listed} = Split (x)
        y = Sum ({listed}) }}"""
    snapshot = snapshot_of(text)
    graph = snapshot.model.main
    assert [graph.resolve(ref).port for ref in graph.node("y").refs] == list(range(WIDTH))
    tokens = [text[slice(*token.span)] for token in semantic_tokens(snapshot, Span(0, len(text)))]
    assert [token for token in tokens if token[0] == "p"] == parts * 2


def test_details_look_up_only_the_inputs_that_they_list(monkeypatch):
    snapshot = snapshot_of(placeholder("x") + node("wait", "NoOp", *["^x"] * WIDTH))
    graph, resolve, asked = snapshot.model.main, Graph.resolve, []
    monkeypatch.setattr(Graph, "resolve", lambda self, ref: asked.append(ref) or resolve(self, ref))
    sections = describe(snapshot.analysis, graph, graph.node("wait"), 12).sections
    inputs = next(section for section in sections if section.title == "Inputs")
    assert (len(inputs.rows), inputs.cut, len(asked)) == (12, True, 13)
