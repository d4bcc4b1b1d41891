"""Running a model and laying data over it, against a real server."""

import asyncio

import numpy as np
import psutil
import pytest

from tests.support.client import ResponseError, position, running_server
from tests.support.runs import HEADER, WITH_NAN, saved

TEXT = HEADER + WITH_NAN.replace("{\n", "{\n  one = Constant<value_float=1.0>()\n")


async def hints(client, uri):
    whole = {"start": position(0, 0), "end": position(9, 0)}
    found = await client.request("textDocument/inlayHint", {"textDocument": {"uri": uri}, "range": whole})
    return [hint["label"] for hint in found]


async def test_a_text_s_run_shows_everywhere_until_it_is_stale(client, tmp_path):
    uri = client.open(tmp_path / "m.onnxtxt", TEXT)
    np.save(tmp_path / "x.npy", np.float32([[0, 2, 2, 2, 2, 2, 2, 2]]))
    assert (await client.render(uri))["data"] is None
    inputs = {"x": (tmp_path / "x.npy").as_uri()}
    run = await client.command("graphdot.runModel", uri=uri, inputs=inputs, progressToken="t")
    assert run["firstNonFinite"]["node"] == "log"
    await client.notification("$/progress", lambda sent: sent["value"].get("message") == "Running")
    (problem,) = await client.diagnostics(uri, bool)
    assert (problem["code"], problem["severity"], problem["range"]["start"]["line"]) == ("non-finite", 1, 4)
    assert "-1 to 1, mean 0.75" in (await client.hover(uri, 3, 10)).replace("\\", "")
    assert any("float32 1×8 · 0, 1 not finite" in hint for hint in await hints(client, uri))
    listed = await client.command("graphdot.listNodeData", uri=uri, measure="time")
    assert [row["value"] for row in listed["rows"]] == sorted(
        (n["seconds"] for n in run["nodes"].values() if n["seconds"]), reverse=True
    )

    client.edit(uri, (5, 0), (5, 0), " ")
    picture = await client.render(uri, colorBy="data")
    assert picture["data"]["stale"] and picture["problems"][0]["message"].startswith("Stale: ")
    assert "Run (stale)" in await client.hover(uri, 3, 10)
    assert any("(stale: float32 1×8" in hint for hint in await hints(client, uri))
    client.edit(uri, (5, 0), (5, 1), "")
    assert not (await client.render(uri))["data"]["stale"]
    await client.command("graphdot.clearNodeData", uri=uri)
    assert (await client.render(uri))["problems"] == []


async def test_a_binary_s_data_shows_in_its_text_and_goes_stale_with_the_file(client, tmp_path):
    uri, view = saved(tmp_path / "m.onnx", WITH_NAN).as_uri(), f"graphdot-text:{tmp_path}/m.onnx.pbtxt"
    (tmp_path / "t.csv").write_text("log,2\ntanh,5\nghost,1")
    listed = await client.command("graphdot.loadNodeData", uri=uri, data=(tmp_path / "t.csv").as_uri())
    assert ([row["label"] for row in listed["rows"]], listed["unmatched"]) == (["tanh", "log"], ["ghost"])
    client.open(view, (await client.command("graphdot.graphText", uri=uri))["content"])
    for each in (uri, view):
        described = await client.command("graphdot.describeNode", uri=each, key=listed["rows"][0]["key"])
        assert [
            row["value"] for part in described["sections"] if part["title"] == "Data" for row in part["rows"]
        ] == ["5"]
    client.edit(view, (0, 0), (0, 0), "# ")
    client.edit(view, (0, 2), (0, 2), "\n")
    assert [(await client.render(each))["data"]["stale"] for each in (uri, view)] == [True, True]
    assert (await client.command("graphdot.runModel", uri=view, times=False))["firstNonFinite"][
        "node"
    ] == "log"
    assert [(await client.render(each))["data"]["stale"] for each in (uri, view)] == [False, False]
    saved(tmp_path / "m.onnx", WITH_NAN.replace("Tanh", "Sin"))
    assert (await client.render(uri))["data"]["stale"]
    await client.command("graphdot.clearNodeData", uri=uri)
    assert await client.command("graphdot.listNodeData", uri=view) is None


async def test_only_the_command_starts_a_runtime_and_cancelling_ends_it(client, tmp_path):
    def runtimes():
        children = psutil.Process(client.process.pid).children()
        return [child for child in children if "running.worker" in " ".join(child.cmdline())]

    endless = """g (float x, bool c) => (float y) {
      y = Loop<body = b (int64 i, bool go, float v) => (bool on, float w) {
        on = Identity(go) w = Neg(v) }>("", c, x) }"""
    uri = client.open(tmp_path / "m.onnxtxt", HEADER + endless)
    client.save(uri)
    await client.render(uri, shapes="wait")
    assert not runtimes()
    command = {"command": "graphdot.runModel", "arguments": [{"uri": uri, "progressToken": "t"}]}
    number, answer = client.send("workspace/executeCommand", command)
    await client.notification("$/progress", lambda sent: sent["value"].get("message") == "Running")
    (worker,) = runtimes()
    client.notify("$/cancelRequest", {"id": number})
    with pytest.raises(ResponseError):
        await answer
    await asyncio.to_thread(worker.wait, 30)
    assert (await client.render(uri))["data"] is None


async def test_a_missing_runtime_names_the_extra(tmp_path):
    async with running_server(settings={"run": {"python": str(tmp_path / "absent")}}) as client:
        with pytest.raises(ResponseError, match="this needs ONNX Runtime") as raised:
            await client.command("graphdot.runModel", uri=saved(tmp_path / "m.onnx", WITH_NAN).as_uri())
    assert raised.value.data == {"missingRuntime": "ONNX Runtime", "extra": "run"}


async def test_the_runtime_in_the_settings_puts_its_refusal_on_the_node(tmp_path):
    text = HEADER + "g (double[2] x) => (double[2] y) {\n  [tan] y = Tan(x)\n}"
    async with running_server(settings={"diagnostics": {"runtimes": ["onnxruntime"]}}) as client:
        uri = client.open(tmp_path / "m.onnxtxt", text)
        (problem,) = await client.diagnostics(uri, bool)
        assert (problem["code"], problem["range"]["start"]["line"]) == ("unsupported-op", 2)
        assert [found["code"] for found in (await client.render(uri))["problems"]] == ["unsupported-op"]

        client.edit(uri, (2, 12), (2, 15), "Abs")
        await client.changed(uri, "shapes")
        assert (await client.render(uri))["problems"] == []

        settings = {"diagnostics.runtimes": ["onnxruntime"], "run.python": str(tmp_path / "no-python")}
        client.notify("workspace/didChangeConfiguration", {"settings": {"graphdot": settings}})
        (problem,) = await client.diagnostics(uri, lambda listed: "no-python" in str(listed))
        assert (problem["code"], problem["severity"]) == ("runtime-refusal", 2)
