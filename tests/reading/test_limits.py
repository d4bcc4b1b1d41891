"""The stated limits hold exactly, in every form of a model."""

import onnx
import pytest
from google.protobuf import json_format

from graphdot import limits
from graphdot.errors import UnreadableFile
from graphdot.protobuf import pages, wire
from graphdot.reading.document import TextDocument
from graphdot.reading.read import read_message, read_path, read_text
from tests.reading.test_as_saved import ANY_TEXT, PROTOBUF_TEXT, event_file
from tests.support.samples import SAMPLES, node, sample

# What a count of braces, parentheses or words would take for nodes.
DECOY = "node { ( step {"
LISTS = """
    node: [{name: "a" op: "f" attr [{key: "node {" value {s: "}]"}}]}, <name: "b" op: "NoOp">]  # node { }
    library {function: [{signature {name: "f"} node_def [{name: "c" op: "NoOp"}, {name: "d" op: "NoOp"}]}]}
"""
TYPED = """g (seq(map(int64, float)) s) => (optional(float) y) { y = Optional <note = "() => ()"> (s) }"""


def message_of(name):
    return read_text(sample(name)).proto


def forms():
    branches = onnx.ModelProto.FromString(message_of("branches.pbtxt").SerializeToString())
    branches.doc_string = DECOY
    graph_def = message_of("functions.pbtxt").SerializeToString()
    texts = {path.name: f"# {DECOY}\n{sample(path.name)}" for path in SAMPLES.iterdir()}
    texts |= {way: write(sample("functions.pbtxt")) for way, write in (ANY_TEXT | PROTOBUF_TEXT).items()}
    texts |= {"node lists": LISTS, "types": TYPED, "json": json_format.MessageToJson(branches)}
    return {name: text.encode() for name, text in texts.items()} | {
        "graphdef": graph_def,
        "meta": wire.delimited(2, graph_def),
        "savedmodel": message_of("saved_model.pbtxt").SerializeToString(),
        "events": event_file(graph_def),
        "onnx": branches.SerializeToString(),
    }


def holds_exactly(read, monkeypatch):
    count = sum(map(len, read().graphs))
    monkeypatch.setattr(limits, "MAX_NODES", count)
    assert sum(map(len, read().graphs)) == count
    monkeypatch.setattr(limits, "MAX_NODES", count - 1)
    # A text is refused before it is scanned.
    monkeypatch.setattr(pages, "scan", None)
    with pytest.raises(UnreadableFile, match=f"more than {count - 1} nodes, which is the limit"):
        read()


@pytest.mark.parametrize(("name", "data"), forms().items(), ids=list(forms()))
def test_one_node_too_many_in_a_file(name, data, tmp_path, monkeypatch):
    (tmp_path / name).write_bytes(data)
    holds_exactly(lambda: read_path(tmp_path / name), monkeypatch)


@pytest.mark.parametrize("name", ["functions.pbtxt", "saved_model.pbtxt", "branches.pbtxt"])
def test_one_node_too_many_in_a_message(name, monkeypatch):
    message = message_of(name)
    holds_exactly(lambda: read_message(message), monkeypatch)


def test_edits_take_a_document_past_the_limit_and_back(monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 200)
    document, line = TextDocument.parse(node("a", "NoOp")), node("b", "NoOp")
    for _ in range(199):
        document = document.edit(0, 0, line)
    assert len(document.model.main) == 200
    document = document.edit(0, 0, line)
    with pytest.raises(UnreadableFile, match="more than 200 nodes"):
        _ = document.model
    assert len(document.edit(0, 0, "# ").model.main) == 200


def nested_message(depth):
    model = onnx.ModelProto(ir_version=9)
    graph = model.graph
    for _ in range(depth):
        graph = graph.node.add(op_type="If").attribute.add(name="a").g
    graph.name = "innermost"
    return model


NESTED = {
    "message": lambda depth: read_message(nested_message(depth)),
    "text": lambda depth: read_text(
        "graph {" + 'node { op_type: "If" attribute { name: "a" g {' * depth + "}}}" * depth + "}"
    ),
    "json": lambda depth: read_text(
        '{"graph":' + '{"node": [{"attribute": [{"name": "a", "g":' * depth + "{}" + "}]}]}" * depth + "}"
    ),
    "textual": lambda depth: read_text(
        "g () => () {" + "y = If <a = g () => () {" * depth + "}> ()" * depth + "}"
    ),
}


@pytest.mark.parametrize("form", NESTED)
def test_subgraphs_nest_33_deep(form):
    assert len(NESTED[form](33).graphs) == 34
    for depth in (34, 400):
        with pytest.raises(UnreadableFile, match=r"nested more than (100|33) deep, which is the limit"):
            NESTED[form](depth)
