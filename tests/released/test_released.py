"""What was released keeps working, and what users stored with it still opens."""

from pathlib import Path

import pytest

import graphdot
from tests.released.surface import surface
from tests.support.client import running_server

HERE = Path(__file__).parent


def test_all_that_was_released_is_still_offered(tmp_path):
    released = {line for record in HERE.glob("*.txt") for line in record.read_text("utf-8").splitlines()}
    assert len(released) > 1000
    assert sorted(released - surface(tmp_path)) == []


@pytest.mark.parametrize(
    "name", ["convnet.onnx", "recurrent.onnx", "all_external.onnx", "functions.pb", "saved_model.pb"]
)
def test_text_that_a_release_wrote_opens_whole(name):
    """Each `.txt` is what dbbeb30's `graphdot text` printed for the file beside it."""
    binary, text = HERE / "texts" / name, HERE / "texts" / f"{name}.txt"
    assert graphdot.load(text).format == graphdot.load(binary).format
    assert [problem.message for problem in graphdot.check(text)] == []
    assert not graphdot.diff(binary, text)


async def test_a_preview_that_a_release_saved_opens_as_it_was():
    saved = {
        "collapse": "all",
        "graph": "",
        "open": ["|scope|block"],
        "closed": ["|scope|stem"],
        "reveal": ["|initializer||head.weight"],
        "theme": "dark",
    }
    uri = (HERE / "texts" / "convnet.onnx").as_uri()
    async with running_server() as client:
        boxes = {box["key"]: box["open"] for box in (await client.render(uri, **saved))["boxes"]}
        focused = await client.render(uri, focus="|node|/pool/MaxPool_output_0", trace="upstream", depth=1)
    assert (boxes["|scope|block"], boxes["|scope|stem"]) == (True, False)
    assert "|initializer||head.weight" in boxes
    assert "|node|/stem/Relu_output_0" in [box["key"] for box in focused["boxes"]]
