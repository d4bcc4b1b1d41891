"""A TensorFlow Lite model through a real server process."""

from tests.dialects.tflite import building
from tests.support.client import running_server


def place(text, needle):
    """Of the second character of the first `needle`'s last word."""
    before = text[: text.index(needle) + needle.rfind(" ") + 3]
    return before.count("\n"), len(before.rpartition("\n")[2])


def rows(description):
    return [
        " ".join(filter(None, (row["label"], row["value"], row["detail"])))
        for section in description["sections"]
        for row in section["rows"]
    ]


async def key_of(client, uri, query):
    return (await client.command("graphdot.searchGraph", uri=uri, query=query))["hits"][0]["key"]


async def test_the_preview_follows_the_file_and_opens_each_signature(tmp_path):
    path = building.convnet().save(tmp_path / "m.tflite")
    uri = path.as_uri()
    async with running_server() as client:
        assert "CONV_2D" in (await client.render(uri, "svg"))["content"]
        found = await client.command(
            "graphdot.searchGraph", uri=uri, query="attr:fused_activation_function=RELU"
        )
        assert [hit["label"] for hit in found["hits"]] == ["net/conv/Conv2D"]
        details = await client.command("graphdot.describeNode", uri=uri, key=found["hits"][0]["key"])
        assert "NHWC" in details["documentation"]
        assert any(row.startswith("filter net/conv/kernel float32 16×3×3×3") for row in rows(details))

        building.loop().save(path)
        await client.changed(uri, "disk")
        graphs = (await client.render(uri))["graphs"]
        signatures = {graph["label"]: graph["id"] for graph in graphs if graph["kind"] == "signature"}
        assert list(signatures) == ["repeat", "twice"]
        picture = await client.render(uri, graph=signatures["twice"])
        assert picture["graph"] == signatures["twice"]
        assert {box["label"] for box in picture["boxes"]} == {"v", "twice"}
        assert "FULLY_CONNECTED" in (await client.render(uri, graph="body"))["content"]


async def test_quantization_in_details_values_and_text(tmp_path):
    uri = building.int8_dense().save(tmp_path / "m.tflite").as_uri()
    async with running_server() as client:
        details = await client.command(
            "graphdot.describeNode", uri=uri, key=await key_of(client, uri, "dense")
        )
        assert any("scale 0.75, zero point 7" in row for row in rows(details))
        weight = next(row["key"] for s in details["sections"] for row in s["rows"] if row["value"] == "w")
        details = await client.command("graphdot.describeNode", uri=uri, key=weight)
        assert details["hasValues"] and any("2 scales along axis 0" in row for row in rows(details))
        values = await client.command("graphdot.readValues", uri=uri, key=weight)
        assert list(map(int, values["values"])) == [1, 2, 3, -4, 5, 6]
        assert list(map(float, values["dequantized"])) == [0.25, 0.5, 0.75, -8, 10, 12]

        text = (await client.command("graphdot.graphText", uri=uri))["content"]
        document = client.open("graphdot-text:/m.tflite.pbtxt", text)
        assert await client.diagnostics(document) == []
        use, definition = place(text, 'input: "dense"'), place(text, 'name: "dense"')
        assert "scale 0.75, zero point 7" in await client.hover(document, *use)
        assert "weights" in await client.hover(document, *place(text, 'op: "FULLY_CONNECTED"'))
        found = await client.at("definition", document, *use)
        assert found["range"]["start"]["line"] == definition[0]
        references = await client.at(
            "references", document, *definition, context={"includeDeclaration": False}
        )
        assert [reference["range"]["start"]["line"] for reference in references] == [use[0]]


async def test_the_text_leads_from_a_loop_to_its_body(tmp_path):
    uri = building.loop().save(tmp_path / "m.tflite").as_uri()
    async with running_server() as client:
        text = (await client.command("graphdot.graphText", uri=uri))["content"]
        document = client.open("graphdot-text:/m.tflite.pbtxt", text)
        found = await client.at("definition", document, *place(text, 'function: "body"'))
        assert found["range"]["start"]["line"] == place(text, 'name: "body"')[0]
