"""The commands for weights, and a list as the focus, against a real server."""

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.support.client import ResponseError
from tests.support.files import ROOT
from tests.support.models import floats, onnx_model


async def test_weights_are_listed_with_progress_and_follow_the_file(client, tmp_path):
    path, array = tmp_path / "m.onnx", floats(600_000)
    nodes = [helper.make_node("Neg", ["w"], ["y"])]
    onnx.save(onnx_model(nodes, {}, {"y": None}, {"w": array}), path)
    found = await client.command("graphdot.listWeights", uri=path.as_uri(), progressToken="t")
    (row,) = found["rows"]
    assert (found["summary"], row["weight"]["max"]) == (["1 weight, 2.29 MiB"], array.max())
    for wanted in ({"kind": "begin"}, {"percentage": 87}, {"percentage": 100}, {"kind": "end"}):
        await client.notification(
            "$/progress", lambda sent, w=wanted: sent["token"] == "t" and sent["value"].items() >= w.items()
        )
    assert (await client.command("graphdot.describeNode", uri=path.as_uri(), key=row["key"]))["title"] == "w"
    one = await client.command("graphdot.describeWeight", uri=path.as_uri(), key=row["key"])
    assert (one["cells"], sum(one["histogram"]["counts"])) == (row["cells"], array.size)
    with pytest.raises(ResponseError, match="no constant has the key"):
        await client.command("graphdot.describeWeight", uri=path.as_uri(), key="|node|y")
    onnx.save(onnx_model(nodes, {}, {"y": None}, {"w": np.float32([np.nan])}), path)
    (row,) = (await client.command("graphdot.listWeights", uri=path.as_uri()))["rows"]
    assert row["cells"]["notes"] == "1 NaN"


async def test_a_list_of_focuses_shows_each_as_a_box(client):
    names = ["block/conv1/Conv2D", "head/MatMul"]
    picture = await client.render((ROOT / "examples" / "convnet.pbtxt").as_uri(), focus=names, collapse="all")
    assert set(names) <= {box["label"] for box in picture["boxes"] if box["kind"] == "op"}
