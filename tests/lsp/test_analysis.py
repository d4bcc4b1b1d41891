"""Costs, comparing and extracting, through a real server."""

import numpy as np
import onnx
import pytest

from tests.support.client import ResponseError
from tests.support.files import ROOT
from tests.support.git import git
from tests.support.models import floats, run_onnx

CONVNET = ROOT / "examples" / "convnet.onnx"
OLD = """node { name: "a" op: "Placeholder" }
node { name: "gone" op: "Neg" input: "a" }
node { name: "b" op: "Relu" input: "gone" }"""
NEW = 'node { name: "a" op: "Placeholder" }\nnode { name: "b" op: "Relu" input: "a" }\n'


def rows(description, title):
    section = next(section for section in description["sections"] if section["title"] == title)
    return [(row["label"], row["value"]) for row in section["rows"]]


async def test_hover_and_details_give_costs(client, tmp_path):
    text = """<ir_version: 9, opset_import: ["" : 18]>
g (float[n,2] x) => (float[n,3] z) <float[2,3] w = {1,2,3,4,5,6}> {
y = MatMul(x, w)
z = Hardmax(y)
}"""
    uri = client.open(tmp_path / "m.onnxtxt", text)
    await client.render(uri, shapes="wait")
    hover = await client.hover(uri, 2, 0)
    assert "parameters: `6`" in hover and "FLOPs: `12` with the unknown first (batch) size as 1" in hover
    assert "FLOPs: `not counted`" in await client.hover(uri, 3, 0)
    picture = await client.render(CONVNET.as_uri(), shapes="wait")
    key = next(box["key"] for box in picture["boxes"] if box["label"] == "block")
    totals = dict(
        rows(await client.command("graphdot.describeNode", uri=CONVNET.as_uri(), key=key), "Totals")
    )
    assert totals.keys() >= {"parameters", "weights", "activations", "FLOPs"} and "batch" in totals[""]


async def test_a_buffer_is_compared_with_a_file_and_changes_are_described(client, tmp_path):
    (old := tmp_path / "old.pbtxt").write_text(OLD)
    both = {"uri": client.open(tmp_path / "new.pbtxt", NEW), "old": old.as_uri()}
    found = await client.command("graphdot.diffGraphs", **both)
    assert (found["added"], found["removed"], found["changed"]) == ([], ["gone"], ["b"])
    keys = {
        box["label"]: box["key"] for box in (await client.command("graphdot.renderDiff", **both))["boxes"]
    }
    assert rows(await client.command("graphdot.describeChange", **both, key=keys["gone"]), "Changes") == [
        ("", "removed")
    ]
    assert rows(await client.command("graphdot.describeChange", **both, key=keys["b"]), "Changes") == [
        ("", "features: gone → a")
    ]
    old.write_text(NEW)
    await client.changed(old.as_uri(), "disk")
    assert not (await client.command("graphdot.diffGraphs", **both))["details"]


async def test_comparing_with_git_head(client, tmp_path):
    path, model = tmp_path / "sub folder" / "-$(m) é.onnx", onnx.load(CONVNET)
    path.parent.mkdir()

    def save():
        (path.parent / "w.bin").unlink(missing_ok=True)
        onnx.save(
            onnx.ModelProto.FromString(model.SerializeToString()),
            path,
            save_as_external_data=True,
            location="w.bin",
        )

    async def changed():
        found = await client.command("graphdot.diffGraphs", uri=path.as_uri(), old="HEAD")
        return found["changed"] + found["notes"]

    save()
    with pytest.raises(ResponseError, match="not a git repository"):
        await changed()
    git(tmp_path, "init")
    git(tmp_path, "commit", "--allow-empty", "-m", "Start")
    with pytest.raises(ResponseError, match="not in Git's HEAD"):
        await changed()
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "Add")
    assert await changed() == []
    weight = max(model.graph.initializer, key=lambda each: len(each.raw_data))
    weight.raw_data = floats(*weight.dims, seed=5).tobytes()
    save()
    assert await changed() == [node.name for node in model.graph.node if weight.name in node.input]
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    git(tmp_path, "commit", "-am", "Point")
    save()
    with pytest.raises(ResponseError, match="Git LFS pointer"):
        await changed()


async def test_extracting_a_group_a_focus_and_names(client, tmp_path):
    uri, target = CONVNET.as_uri(), tmp_path / "part.onnx"
    key = next(box["key"] for box in (await client.render(uri))["boxes"] if box["label"] == "block")
    written = await client.command("graphdot.extractGraph", uri=uri, target=target.as_uri(), keys=[key])
    model, part = onnx.load(CONVNET), onnx.load(target)
    assert [n.name for n in part.graph.node] == [
        n.name for n in model.graph.node if n.name.startswith("/block/")
    ]
    image = model.graph.input[0]
    feeds = {image.name: floats(*(dim.dim_value or 1 for dim in image.type.tensor_type.shape.dim))}
    entering, leaving = run_onnx(model, feeds, written["inputs"] + written["outputs"])
    np.testing.assert_allclose(run_onnx(part, {written["inputs"][0]: entering})[0], leaving, atol=1e-5)
    again = {"uri": uri, "target": target.as_uri()}
    with pytest.raises(ResponseError, match="exists already"):
        await client.command("graphdot.extractGraph", **again, keys=[key])
    focused = await client.command(
        "graphdot.extractGraph", **again, force=True, options={"focus": key, "trace": "upstream"}
    )
    named = await client.command("graphdot.extractGraph", **again, force=True, outputs=written["outputs"])
    assert focused == named and named["inputs"] == [image.name]


async def test_a_models_costs_follow_its_pins_and_link_into_the_picture(client):
    uri = CONVNET.as_uri()
    free = await client.command("graphdot.describeCosts", uri=uri)
    await client.command("graphdot.pinShapes", uri=uri, dims={"batch": 8})
    pinned = await client.command("graphdot.describeCosts", uri=uri)
    assert eval(free["costs"]["flopsFormula"], {"batch": 8}) == pinned["costs"]["flops"]
    assert pinned["costs"]["peakActivationBytes"] == 8 * free["costs"]["peakActivationBytes"]
    assert pinned["table"][-1]["flops"] == f"{pinned['modules']['flops']:,}"
    (peak,) = (section for section in pinned["sections"] if section["title"] == "Peak activations")
    running = await client.command("graphdot.describeNode", uri=uri, key=peak["rows"][1]["key"])
    assert running["title"] == pinned["costs"]["peak"]["node"]
    assert await client.command("graphdot.describeNode", uri=uri, key=pinned["table"][0]["key"])
