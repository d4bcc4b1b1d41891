"""A file as people really save it reads like a clean one, and a damaged one says what happened."""

import gzip
import random
import re
import struct
import zipfile

import numpy as np
import onnx
import pytest
from google.protobuf import json_format
from onnx import helper, numpy_helper

from graphdot.analysis.checks.run import check
from graphdot.dialects.tensorflow.manifest import masked_crc32c
from graphdot.errors import NotAGraph, UnreadableFile
from graphdot.ide.details import describe
from graphdot.ir.analysis import Analysis
from graphdot.protobuf import wire
from graphdot.reading.read import read_path, read_text
from tests.support.files import ROOT, case
from tests.support.samples import SAMPLES, node, placeholder, sample
from tests.support.snapshots import graph_structure

NAMES = sorted(path.name for path in SAMPLES.iterdir())
PROTOBUF_NAMES = [name for name in NAMES if name.endswith(".pbtxt")]


def outside_strings(pattern, replacement):
    def rewrite(text):
        return re.sub(rf'("[^"\n]*"|\$\{{\w+\}}|#.*)|{pattern}', lambda m: m[1] or replacement(m[0]), text)

    return rewrite


ANY_TEXT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "no final newline": str.rstrip,
    "comments": lambda text: "# it's {\n" + text.replace("\n", ' # a "note" }\n'),
    "one line": lambda text: " ".join(re.sub("#.*", "", text).split()),
}
PROTOBUF_TEXT = {
    "angle brackets": outside_strings("[{}]", {"{": "<", "}": ">"}.get),
    "colons before braces": outside_strings(r"(?<=\w) \{", lambda _: ": {"),
    "lists": lambda text: re.sub(r'input: ("[^"]*")\s+input: ("[^"]*")', r"input: [\1, \2]", text),
    "single quotes": lambda text: re.sub(r'"([^"\n]*)"', r"'\1'", text),
    "octal escapes": lambda text: text.replace('"x"', r'"\170"'),
    "op first": lambda text: re.sub(r'(name: "[^"]*")(\s+)(op(?:_type)?: "[^"]*")', r"\3\2\1", text),
}


@pytest.mark.parametrize(
    ("name", "way"),
    [(n, w) for n in NAMES for w in ANY_TEXT] + [(n, w) for n in PROTOBUF_NAMES for w in PROTOBUF_TEXT],
)
def test_reads_like_the_clean_file(name, way, tmp_path):
    # The extension is wrong on purpose: content decides.
    path = tmp_path / "mön modèle" / "a b.pb"
    path.parent.mkdir()
    path.write_bytes({**ANY_TEXT, **PROTOBUF_TEXT}[way](sample(name)).encode())
    model = read_path(path)
    assert graph_structure(model) == graph_structure(read_text(sample(name)))
    assert check(model) == []


def test_a_stray_control_character_is_an_error_on_its_line(tmp_path):
    (tmp_path / "m").write_text(placeholder("x") + "\0" + node("y", "Relu", "x"))
    model = read_path(tmp_path / "m")
    assert [(p.code, model.text.position(p.span.start)) for p in check(model)] == [("syntax", (1, 0))]


def test_nodes_and_functions_written_as_lists():
    text = 'node: [{name: "a" op: "f"}, {name: "b" op: "NoOp" input: "^a"}]'
    text += ' library {function: [{signature {name: "f"} node_def [{name: "c" op: "NoOp"}]}]}'
    model = read_text(text)
    assert [[n.name for n in graph.nodes] for graph in model.graphs] == [["a", "b"], ["c"]]
    assert [model.member_at(text.index(f'"{name}"'))[1].name for name in "abc"] == ["a", "b", "c"]


def test_every_form_of_an_onnx_model_is_the_same_graph(tmp_path):
    message = onnx.ModelProto.FromString(read_text(sample("branches.pbtxt")).proto.SerializeToString())
    forms = {
        "binary": message.SerializeToString(),
        "newer": message.SerializeToString() + wire.delimited(900, b"from a later version"),
        "json": ("// RUN: something\n" + json_format.MessageToJson(message)).encode(),
        "textual": sample("branches.onnxtxt").encode(),
    }
    for name, data in forms.items():
        (tmp_path / name).write_bytes(data)
        assert graph_structure(read_path(tmp_path / name)) == graph_structure(
            read_text(sample("branches.pbtxt"))
        ), name


def event_file(graph_def):
    records = [wire.delimited(3, b"brain.Event:2"), wire.delimited(4, graph_def)]
    return b"".join(
        (size := struct.pack("<Q", len(r)))
        + struct.pack("<I", masked_crc32c(size))
        + r
        + struct.pack("<I", masked_crc32c(r))
        for r in records
    )


def binary_models():
    graph_def = read_text(sample("functions.pbtxt")).proto.SerializeToString()
    return {
        "graphdef": graph_def,
        "savedmodel": read_text(sample("saved_model.pbtxt")).proto.SerializeToString(),
        "events": event_file(graph_def),
        "onnx": read_text(sample("branches.pbtxt")).proto.SerializeToString(),
        "onnx with weights": (ROOT / "examples" / "convnet.onnx").read_bytes(),
    }


@pytest.mark.parametrize(
    ("data", "error", "says"),
    [
        (b"", NotAGraph, "empty"),
        (b"\xef\xbb\xbf\n# only a comment\n", NotAGraph, "empty"),
        (b'name: "net"\nlayer { name: "data" type: "Input" }', NotAGraph, "Caffe"),
        (b'{"name": "package"}', NotAGraph, "JSON, but not an ONNX model"),
        (b'{"graph": {"node": [}', UnreadableFile, "not valid JSON.*line 1"),
        (b"<!DOCTYPE html><html>", UnreadableFile, "web page"),
        (gzip.compress(b"model"), UnreadableFile, "gzip"),
        (zipfile.stringFileHeader + bytes(30), UnreadableFile, "ZIP"),
        (placeholder("x").encode("utf-16"), UnreadableFile, "UTF-16; save it as UTF-8"),
        (("\n" + placeholder("é")).encode("latin-1"), UnreadableFile, "line 2 is not UTF-8"),
        (b"\x08\x09\x3a\xff\xff\xff\xff\xff\xff\xff\xff\x3f", UnreadableFile, "cut short"),
        (b'node { op: "A" ' + b"a { " * 5000, UnreadableFile, "nested more than 100"),
        (b"g () => () { " + b"y = If <b = g () => () { " * 500, UnreadableFile, "nested more than 33"),
        (b'{"graph": ' * 100_000, UnreadableFile, "nested more than"),
        (event_file(b"")[:29], UnreadableFile, "holds no graph"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(data, error, says, tmp_path):
    (tmp_path / "model.pb").write_bytes(data)
    with pytest.raises(error, match=says):
        read_path(tmp_path / "model.pb")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_json_may_have_comments_anywhere_with_any_line_end(line_end):
    lines = ['// "one"', "{ // two", '"graph": {"node": [{"opType": "Neg", "name": "a//b"}]} // three', "}"]
    assert [n.name for n in read_text(line_end.join(lines)).main.nodes] == ["a//b"]
    with pytest.raises(UnreadableFile, match="on line 4"):
        read_text(line_end.join([*lines[:3], "]"]))


def group(number, content):
    return (
        bytes([number << 3 & 0x7F | 0x83, number >> 4])
        + content
        + bytes([number << 3 & 0x7F | 0x84, number >> 4])
    )


def with_unknown_field_everywhere(message, field):
    message.MergeFromString(field)
    for descriptor, value in message.ListFields():
        if descriptor.message_type:
            items = [value] if hasattr(value, "ListFields") else value
            for inner in items.values() if hasattr(items, "values") and not hasattr(items, "add") else items:
                if hasattr(inner, "ListFields"):
                    with_unknown_field_everywhere(inner, field)
    return message


@pytest.mark.parametrize("size", [1, 2000])
@pytest.mark.parametrize("name", ["graphdef", "savedmodel", "onnx", "onnx with weights"])
def test_an_unknown_group_is_skipped_wherever_it_stands(name, size, tmp_path):
    data = binary_models()[name]
    (tmp_path / "plain").write_bytes(data)
    plain = read_path(tmp_path / "plain")
    unknown = group(900, b"\x08\x01" + group(901, wire.delimited(1, bytes(size))))
    message = with_unknown_field_everywhere(type(plain.proto).FromString(data), unknown)
    (tmp_path / "newer").write_bytes(unknown + message.SerializeToString())
    newer = read_path(tmp_path / "newer")
    assert graph_structure(newer) == graph_structure(plain)
    assert check(newer) == []


@pytest.mark.parametrize(
    ("tail", "says"),
    [(group(900, b"\x08\x01")[:-2], "cut short"), (group(900, b"")[:2] + group(901, b"")[2:], "damaged")],
)
def test_a_group_must_be_closed_by_its_own_number(tail, says, tmp_path):
    (tmp_path / "model").write_bytes(binary_models()["onnx"] + tail)
    with pytest.raises(UnreadableFile, match=says):
        read_path(tmp_path / "model")


@pytest.mark.parametrize("name", ["graphdef", "savedmodel", "events", "onnx", "onnx with weights"])
def test_a_truncated_download_says_so(name, tmp_path):
    data = binary_models()[name]
    (tmp_path / "model").write_bytes(data[: len(data) // 2])
    with pytest.raises(UnreadableFile, match="cut short"):
        read_path(tmp_path / "model")


def test_a_binary_nested_too_deeply_is_refused(tmp_path):
    graph = b""
    for _ in range(200):
        graph = wire.delimited(1, wire.delimited(4, b"If") + wire.delimited(5, wire.delimited(6, graph)))
    (tmp_path / "deep.onnx").write_bytes(b"\x08\x09" + wire.delimited(7, graph))
    with pytest.raises(UnreadableFile, match="nested more than 100"):
        read_path(tmp_path / "deep.onnx")


@pytest.mark.parametrize("name", [*NAMES, "graphdef", "savedmodel", "events", "onnx", "onnx with weights"])
def test_damage_never_crashes_a_reader(name, tmp_path):
    rng = random.Random(name)
    original = sample(name).encode() if name in NAMES else binary_models()[name]
    outcomes = set()
    for _ in range(150):
        data = bytearray(original[: rng.randrange(len(original))] if rng.random() < 0.3 else original)
        for _ in range(rng.randint(0, 3) if data else 0):
            data[rng.randrange(min(len(data), rng.choice([3000, len(data)])))] ^= 1 << rng.randrange(8)
        (tmp_path / "model").write_bytes(data)
        try:
            model = read_path(tmp_path / "model")
        except UnreadableFile as error:
            outcomes.add("\n" not in str(error) and "refused")
            continue
        analysis = Analysis(model, problems=check(model))
        titles = [
            describe(analysis, graph, m, 5).title for graph in model.graphs for m in graph.wiring.members
        ]
        outcomes.add(all(isinstance(title, str) for title in titles) and "read")
    assert outcomes == {"read", "refused"}


def test_a_declared_shape_drives_no_allocation():
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {'dim { size: 1000000000 } ' * 2}}} float_val: 1 }}"
    text = f'node {{ name: "c" op: "Const" attr {{ key: "value" value {{ {tensor} }} }} }}'
    graph = read_text(
        text + node("s", "Split", more='attr { key: "num_split" value { i: 9000000000000 } }')
    ).main
    assert graph.node("c").constant.describe().endswith("… 1,000,000,000,000,000,000 in all]")
    assert len(graph.node("s").stated_types(graph)) == 1


def test_container_and_sparse_types(tmp_path):
    tensor = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, ["n", None])
    types = {
        "s": helper.make_sequence_type_proto(tensor),
        "o": helper.make_optional_type_proto(tensor),
        "m": helper.make_map_type_proto(onnx.TensorProto.INT64, tensor),
    }
    sparse = helper.make_sparse_tensor(
        numpy_helper.from_array(np.ones(1, np.int8), "w"), numpy_helper.from_array(np.array([3])), [2, 4]
    )
    graph = helper.make_graph(
        [], "g", [helper.make_value_info(*item) for item in types.items()], [], sparse_initializer=[sparse]
    )
    onnx.save(helper.make_model(graph), tmp_path / "m.onnx")
    main = read_path(tmp_path / "m.onnx").main
    assert [value.type.describe() for value in main.inputs] == [
        f"{kind} of float32 n×?" for kind in ("sequence", "optional", "map(int64)")
    ]
    assert main.initializers[0].constant.describe() == "sparse int8 2×4 (8 values)"


def test_names_resolve_through_enclosing_graphs_and_the_empty_name_is_nothing():
    model = read_path(case("captured_values.pbtxt"))
    for branch in model.graphs[1:]:
        assert [branch.resolve(ref).graph for ref in branch.nodes[0].refs] == [model.main] * 2
    assert [consumer.name for consumer in model.main.consumers("k")] == ["choose"]
    graph = read_path(case("omitted_slots.pbtxt")).main
    assert graph.nodes[0].input_names(graph) == ("X", "roi", "scales")
    assert [n.op for n in graph.topological_order()] == ["Resize", "Dropout"]
    assert len(set(read_path(case("node_named_as_tensor.pbtxt")).main.keys.values())) == 5


def test_a_bare_binary_onnx_graph_is_not_taken_for_a_graph_def(tmp_path):
    graph = onnx.parser.parse_graph("g (float[2] X) => (float[2] Y) { Y = Relu(X) }")
    (tmp_path / "graph.pb").write_bytes(graph.SerializeToString())
    model = read_path(tmp_path / "graph.pb")
    assert (model.format, [node.op for node in model.main.nodes]) == ("onnx", ["Relu"])
