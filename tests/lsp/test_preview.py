"""What the server does for a preview alone, against a real server process."""

import re

import pytest

from tests.support.client import ResponseError
from tests.support.files import ROOT, shared
from tests.support.signatures import two_signatures

CONVNET = ROOT / "examples" / "convnet.onnx"


def preview(client, uri, **options):
    return client.command("graphdot.renderGraph", uri=uri, format="svg", preview="p", options=options)


async def test_an_export_is_of_the_picture_that_was_sent_and_spares_the_model(client, tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(CONVNET.read_bytes())
    shown = await preview(client, path.as_uri())
    path.write_bytes(b"\x08\x01 broken")
    argument = {"uri": path.as_uri(), "preview": "p", "picture": shown["picture"], "format": "svg"}
    await client.command("graphdot.exportPicture", **argument, target=(tmp_path / "a.svg").as_uri())
    assert ">pooling<" in (tmp_path / "a.svg").read_text()
    assert ">pooling<" not in shown["content"]
    with pytest.raises(ResponseError, match="would replace"):
        await client.command("graphdot.exportPicture", **argument, target=path.as_uri(), force=True)
    await client.command("graphdot.releaseGraph", uri=path.as_uri())
    with pytest.raises(ResponseError, match="no longer has this picture"):
        await client.command("graphdot.exportPicture", **argument)


async def test_boxes_keep_their_rows_when_shapes_come(client):
    def tops(picture):
        found = re.findall(r'class="node">.*?<text [^>]*y="([-\d.]+)"', picture["content"], re.S)
        return [float(y) for y in found]

    first = await client.command(
        "graphdot.renderGraph", uri=CONVNET.as_uri(), format="svg", preview="p", ahead=True
    )
    second = await preview(client, CONVNET.as_uri(), shapes="wait")
    assert (first["shapesPending"], second["shapesPending"]) == (True, False)
    assert "8×28×28" in second["content"]
    assert "8×28×28" not in first["content"]
    assert len(tops(first)) > 5
    assert tops(first) == pytest.approx(tops(second), abs=1)


async def test_every_input_can_be_pinned_to_its_example(client, tmp_path):
    saved = tmp_path / "saved_model.pbtxt"
    saved.write_text(two_signatures())
    offered = await client.command("graphdot.listPinnable", uri=saved.as_uri())
    assert {one["name"]: one["example"] for one in offered["inputs"]} == {
        "serving_default_x": "1,4",
        "embed_x": "1,4",
    }

    offered = await client.command("graphdot.listPinnable", uri=CONVNET.as_uri())
    assert offered == {
        "inputs": [{"name": "image", "stated": "float32 batch×1×28×28", "example": "1,1,28,28"}],
        "dimensions": [{"name": "batch", "stated": "", "example": "1"}],
    }
    await client.command("graphdot.pinShapes", uri=CONVNET.as_uri(), inputShapes={"image": "1,1,28,28"})


@pytest.mark.parametrize(
    ("name", "abilities"),
    [("pytorch/decoder.onnx", {"extract", "edit", "run", "pin"}), ("pytorch/decoder.pt2", {"pin"})],
)
async def test_a_picture_says_what_its_format_allows(client, name, abilities):
    drawn = await client.render((shared("models") / name).as_uri(), shapes="off")
    assert set(drawn["abilities"]) == abilities
