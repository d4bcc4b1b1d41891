"""Drawing, watching and exploring, against a real server process."""

import base64
import shutil
from xml.etree import ElementTree

import pytest

from graphdot.reading.read import read_text
from tests.support.client import ResponseError
from tests.support.files import ROOT, case, corpus
from tests.support.samples import node, placeholder, sample


def graph_def(op):
    return read_text(placeholder("x", 2) + node("y", op, "x")).proto.SerializeToString()


async def test_an_open_document_is_drawn_from_its_buffer(client, tmp_path):
    path = tmp_path / "a b é.pbtxt"
    path.write_text(placeholder("x", 2) + node("y", "Relu", "x"))
    uri = client.open(path)
    column = node("y", "Relu").index("Relu")
    version = client.edit(uri, (1, column), (1, column + 4), "Tanh")
    await client.changed(uri, "edited")
    drawn = await client.render(uri)
    assert (drawn["format"], drawn["version"], drawn["content"][:7]) == ("dot", version, "digraph")
    assert ("Tanh" in drawn["content"], "Relu" in drawn["content"]) == (True, False)

    svg = ElementTree.fromstring((await client.render(uri, "svg"))["content"])
    assert {box["id"] for box in drawn["boxes"]} <= {element.get("id") for element in svg.iter()}
    assert base64.b64decode((await client.render(uri, "png"))["content"]).startswith(b"\x89PNG")
    client.save(uri)
    await client.changed(uri, "saved")
    client.close(uri)
    await client.changed(uri, "disk")
    assert "Relu" in (await client.render(uri))["content"]


async def test_half_typed_text_is_drawn_and_names_its_problem(client):
    drawn = await client.render(client.open(case("unclosed_brace.pbtxt")))
    assert {"x", "a", "b"} <= {box["label"] for box in drawn["boxes"]}
    assert [(problem["code"], problem["line"], problem["node"]) for problem in drawn["problems"]] == [
        ("syntax", 2, "a")
    ]


@pytest.mark.parametrize("way", ["overwrite", "rename over", "delete and make again"])
async def test_a_drawn_file_is_watched(way, client, tmp_path):
    path = tmp_path / "model.pb"
    path.write_bytes(graph_def("Relu"))
    assert "Relu" in (await client.render(path.as_uri(), shapes="off"))["content"]
    if way == "delete and make again":
        path.unlink()
        await client.changed(path.as_uri(), "disk")
        with pytest.raises(ResponseError, match=r"model\.pb: it cannot be read"):
            await client.render(path.as_uri())
    written = tmp_path / "new" if way == "rename over" else path
    written.write_bytes(graph_def("Tanh"))
    written.replace(path)
    await client.changed(path.as_uri(), "disk")
    assert "Tanh" in (await client.render(path.as_uri(), shapes="off"))["content"]


async def test_releasing_ends_the_watch(client, tmp_path):
    released, kept = tmp_path / "released.pb", tmp_path / "kept.pb"
    for path in (released, kept):
        path.write_bytes(graph_def("Relu"))
        await client.render(path.as_uri(), shapes="off")
    await client.command("graphdot.releaseGraph", uri=released.as_uri())
    for op in ("Tanh", "Neg"):
        for path in (released, kept):
            path.write_bytes(graph_def(op))
        await client.changed(kept.as_uri(), "disk")
    assert client.notifications == []


async def test_companions_are_watched_too(client, tmp_path):
    uri = shutil.copy(case("missing_weights.onnx"), tmp_path / "m.onnx").as_uri()
    assert [problem["code"] for problem in (await client.render(uri))["problems"]] == [
        "missing-external-data"
    ]
    await client.changed(uri, "shapes")
    with (tmp_path / "weights.bin").open("wb") as file:
        file.truncate(40_000 * 40_000 * 4)
    await client.changed(uri, "disk")
    assert (await client.render(uri))["problems"] == []


async def test_a_saved_model_folder_follows_its_open_file(client, tmp_path):
    (tmp_path / "saved_model.pbtxt").write_text(sample("saved_model.pbtxt"))
    await client.render(tmp_path.as_uri(), shapes="off")
    client.open(tmp_path / "saved_model.pbtxt", sample("saved_model.pbtxt").replace("Neg", "Tanh"))
    await client.changed(tmp_path.as_uri(), "edited")
    assert "Tanh" in (await client.render(tmp_path.as_uri(), shapes="off"))["content"]


@pytest.mark.parametrize(
    ("argument", "code", "says"),
    [
        ({"uri": case("empty.pbtxt").as_uri()}, -32803, "empty.pbtxt: the file is empty"),
        ({"uri": "untitled:never-opened"}, -32803, "open it first"),
        ({}, -32602, "'uri' must be a string"),
        ({"uri": "untitled:x", "format": "gif"}, -32602, "choose from dot, svg"),
        ({"uri": "untitled:x", "options": {"style": "fancy"}}, -32602, "default, scopes"),
        ({"uri": case("odd_names.pbtxt").as_uri(), "options": {"graph": "nope"}}, -32602, "nope"),
    ],
)
async def test_a_failure_names_its_cause(argument, code, says, client):
    with pytest.raises(ResponseError, match=says) as failure:
        await client.command("graphdot.renderGraph", **argument)
    assert failure.value.code == code


async def test_a_whole_number_is_neither_negative_nor_a_boolean(client):
    uri = client.open("untitled:graph", placeholder("x", 2) + node("y", "Relu", "x"))
    given = {"uri": uri, "old": uri, "query": "relu", "key": "y", "source": "file:///model.py"}
    for command, field in [
        ("searchGraph", "limit"),
        ("searchDiff", "limit"),
        ("listNodeData", "limit"),
        ("readValues", "count"),
        ("findSource", "frame"),
        ("locateLine", "line"),
        ("runModel", "seed"),
    ]:
        for value, says in [(-1, "0 or more, and is -1"), (True, "a whole number")]:
            with pytest.raises(ResponseError, match=f"'{field}' must be {says}") as failure:
                await client.command(f"graphdot.{command}", **given, **{field: value})
            assert failure.value.code == -32602
    with pytest.raises(ResponseError, match="'line' must be 0 or more"):
        await client.command("graphdot.describeNode", uri=uri, position={"line": -1, "character": 0})
    assert await client.command("graphdot.searchGraph", **given, limit=0) == {"total": 1, "hits": []}


@pytest.mark.parametrize(
    "name",
    [
        "tf-text/tensorboard_demo_graph.pbtxt",
        "tf-binary/lstm_frozen.pb",
        "onnx-binary/light_densenet121.onnx",
    ],
)
async def test_real_models_are_drawn_in_time_with_constants_folded(name, client):
    drawn = await client.render(corpus(name).as_uri(), "svg", shapes="off")
    details = [
        await client.command("graphdot.describeNode", uri=corpus(name).as_uri(), key=box["key"])
        for box in drawn["boxes"]
    ]
    assert not any("coarser" in note for note in drawn["notes"])
    assert 10 <= len(details) <= 400
    assert not {found["subtitle"] for found in details} & {"ConstantOfShape", "initializer"}


async def test_picture_and_text_lead_to_each_other(client):
    uri = client.open("untitled:graph", placeholder("x", 2) + node("layer/y", "Relu", "x"))
    box = next(box for box in (await client.render(uri))["boxes"] if box["label"] == "layer/y")
    by_key = await client.command("graphdot.describeNode", uri=uri, key=box["key"])
    by_place = await client.command("graphdot.describeNode", uri=uri, position={"line": 1, "character": 40})
    assert (by_place["key"], by_place["path"][-1]) == (box["key"], box["key"])
    assert by_key["range"]["start"] == {"line": 1, "character": 14}
    (link,) = next(section for section in by_key["sections"] if section["title"] == "Inputs")["rows"]
    assert (await client.command("graphdot.describeNode", uri=uri, key=link["key"]))["title"] == "x"
    assert await client.command("graphdot.describeNode", uri=uri, key="no such key") is None


async def test_a_binary_model_can_be_searched_read_and_opened_as_text(client):
    uri = (ROOT / "examples" / "convnet.onnx").as_uri()
    hit = (await client.command("graphdot.searchGraph", uri=uri, query="op:Conv"))["hits"][0]
    details = await client.command("graphdot.describeNode", uri=uri, key=hit["key"])
    weight = next(row for section in details["sections"] for row in section["rows"] if row["label"] == "W")
    assert (
        len((await client.command("graphdot.readValues", uri=uri, key=weight["key"], count=3))["values"]) == 3
    )

    text = (await client.command("graphdot.graphText", uri=uri))["content"]
    line, content = next(
        (n, line) for n, line in enumerate(text.splitlines()) if f'input: "{weight["value"]}"' in line
    )
    assert "**initializer**" in await client.hover(
        client.open("graphdot-text:/convnet", text), line, len(content) - 2
    )


async def test_a_picture_lists_the_sizes_that_can_be_pinned(client):
    text = '<ir_version: 9, opset_import: ["" : 18]> g (float[n] x) => (y) { y = NonZero(x) }'
    uri = client.open("untitled:model", text)
    assert (await client.render(uri, shapes="wait"))["dimensions"] == ["n", "y_count"]
    await client.command("graphdot.pinShapes", uri=uri, dims={"y_count": "5"})
    assert "1×5" in (await client.render(uri, shapes="wait"))["content"]


async def test_pins_apply_to_hover_and_a_bad_one_is_refused(client):
    uri = client.open("untitled:model", sample("branches.onnxtxt"))
    with pytest.raises(ResponseError, match="choose from batch"):
        await client.command("graphdot.pinShapes", uri=uri, dims={"bacth": 5})
    await client.command("graphdot.pinShapes", uri=uri, dims={"batch": 5})
    assert "5×3" in (await client.render(uri, shapes="wait"))["content"]
    assert "float32 5×3" in await client.hover(uri, 9, 14)


@pytest.mark.parametrize(
    ("op", "ending"),
    [
        ("Softmax", "ReduceSum(Exp(input), axis=axis, keepdims=1)"),
        ("Celu", "using formula:\n\nmax(0,x) + min(0,alpha*(exp(x/alpha)-1))"),
        ("Relu", "is applied to the tensor elementwise."),
    ],
)
async def test_documentation_has_what_its_first_paragraph_announces(client, op, ending):
    head = '<ir_version: 8, opset_import: ["" : 13]>\ng (float[2] x) => (float[2] y) {\n'
    uri = client.open("untitled:a", f"{head}  y = {op} (x)\n}}\n")
    details = await client.command("graphdot.describeNode", uri=uri, position={"line": 2, "character": 7})
    assert details["documentation"].endswith(ending)
