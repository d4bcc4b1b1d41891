"""Hints, hover and navigation between a model and its Python, against a real server."""

import shutil

import onnx
import pytest

from tests.support.client import ResponseError, position, running_server
from tests.support.files import ROOT

SOURCE = (ROOT / "examples" / "decoder.py").read_text(encoding="utf-8")
DYNAMIC = {
    "textDocument": {
        name: {"dynamicRegistration": True} for name in ("synchronization", "hover", "inlayHint")
    },
    "workspace": {"inlayHint": {"refreshSupport": True}},
}


@pytest.fixture
def project(tmp_path):
    for name in ("decoder.py", "decoder.onnx", "convnet.onnx"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    return tmp_path


async def watch(client, path):
    await client.command("graphdot.watchGraph", uri=path.as_uri())
    await client.changed(path.as_uri(), "shapes")
    return path.as_uri()


async def hints(client, uri):
    whole = {"start": position(0, 0), "end": position(1000, 0)}
    found = await client.request("textDocument/inlayHint", {"textDocument": {"uri": uri}, "range": whole})
    return {
        (hint["position"]["line"] + 1, hint["position"]["character"]): hint["label"] for hint in found or ()
    }


async def key_of(client, uri, name):
    return (await client.command("graphdot.searchGraph", uri=uri, query=f"/^{name}$/"))["hits"][0]["key"]


async def test_python_is_asked_for_only_while_a_model_with_source_is_open(project):
    async with running_server(capabilities=DYNAMIC, root=project) as client:
        await watch(client, project / "convnet.onnx")
        assert not any("egisterCapability" in method for method, _ in client.notifications)
        model = await watch(client, project / "decoder.onnx")
        asked = (await client.notification("client/registerCapability"))["registrations"]
        methods = {each["method"].partition("/")[2] for each in asked}
        assert methods == {"didOpen", "didChange", "didClose", "hover", "inlayHint"}
        python = client.open(project / "decoder.py")
        assert len(await hints(client, python)) == 8
        assert await client.at("completion", python, 40, 17) is None
        await client.command("graphdot.releaseGraph", uri=model)
        assert len((await client.notification("client/unregisterCapability"))["unregisterations"]) == 5
        client.close(python)
        assert await hints(client, python) == {}
        assert not any(params and params.get("uri") == python for _, params in client.notifications)


async def test_hints_follow_typing_pins_a_new_export_and_the_setting(project):
    async with running_server(root=project) as client:
        python = client.open(project / "decoder.py")
        assert await hints(client, python) == {}
        model = await watch(client, project / "decoder.onnx")
        assert (await hints(client, python))[41, 30] == "batch×length×32"
        hover = await client.hover(python, 28, 12)
        assert "**154 nodes** of `decoder.onnx`, over 4 calls" in hover and "`MatMul` ×16" in hover
        assert "16,961 parameters" in hover and "FLOPs" in hover
        assert await client.hover(python, 28, 2) is None

        client.edit(python, (40, 30), (40, 30), "  # 😀")
        client.edit(python, (42, 24), (42, 24), " + (")
        client.edit(python, (0, 0), (0, 0), "\n")
        assert [place for place in await hints(client, python) if place[0] > 40] == [(42, 30), (45, 54)]

        await client.command("graphdot.pinShapes", uri=model, dims={"batch": 2})
        assert (await hints(client, python))[42, 30] == "2×length×32"
        exported = onnx.load(project / "decoder.onnx")
        exported.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 9
        onnx.save(exported, project / "decoder.onnx")
        assert (await hints(client, python))[42, 30] == "2×9×32"
        (project / "decoder.onnx").write_bytes(exported.SerializeToString()[:999])
        assert await hints(client, python) == {}

        onnx.save(exported, project / "decoder.onnx")
        settings = {"graphdot": {"source": {"annotate": False}}}
        client.notify("workspace/didChangeConfiguration", {"settings": settings})
        assert await hints(client, python) == {} and await client.hover(python, 29, 12) is None


async def test_nodes_and_groups_lead_to_their_lines_and_back(project):
    async with running_server(root=project) as client:
        model = await watch(client, project / "decoder.onnx")
        python = (project / "decoder.py").as_uri()
        key = await key_of(client, model, "node_linear")
        described = await client.command("graphdot.describeNode", uri=model, key=key)
        assert [row["place"] for row in described["source"]] == [f"decoder.py:{n}" for n in (15, 29, 43)]
        _, block, attention, layer, _ = described["path"]
        found = [
            await client.command("graphdot.findSource", uri=model, key=k) for k in (block, attention, layer)
        ]
        assert [(each["uri"], each["line"] + 1) for each in found] == [(python, n) for n in (29, 15, 15)]
        assert (await client.command("graphdot.findSource", uri=model, key=key, frame=2))["line"] == 42
        assert await client.command("graphdot.findSource", uri=model, key=key, frame=3) is None

        async def boxes(line):
            located = await client.command("graphdot.locateLine", uri=model, source=python, line=line - 1)
            return located and [path[-1] for path in located["paths"]]

        assert await boxes(43) == described["path"][:1]
        assert attention in await boxes(29) and block not in await boxes(29)
        assert await boxes(36) is None


async def test_the_text_of_a_model_names_the_line_and_goes_there(project):
    async with running_server(root=project) as client:
        text = (await client.command("graphdot.graphText", uri=(project / "decoder.onnx").as_uri()))[
            "content"
        ]
        uri = client.open("untitled:decoder", text)
        line = next(n for n, line in enumerate(text.splitlines()) if 'name: "node_gelu"' in line)
        assert "`decoder.py:30` `return x + self.mlp(self.between(x))`" in await client.hover(uri, line, 14)
        (project / "decoder.py").write_text("\n\n" + SOURCE)
        (place,) = await client.at("implementation", uri, line, 14)
        assert (place["uri"], place["range"]["start"]["line"]) == ((project / "decoder.py").as_uri(), 31)


async def test_a_choice_holds_and_must_be_python(project):
    (project / "old").mkdir()
    other = shutil.copy(project / "decoder.py", project / "old" / "decoder.py")
    async with running_server(root=project) as client:
        model = await watch(client, project / "decoder.onnx")
        wanted = {"uri": model, "key": await key_of(client, model, "node_gelu")}
        assert len((await client.command("graphdot.findSource", **wanted))["candidates"]) == 2
        with pytest.raises(ResponseError, match="no Python file"):
            await client.command("graphdot.findSource", **wanted, choice=model)
        await client.command("graphdot.findSource", **wanted, choice=other.as_uri())
        assert (await client.command("graphdot.findSource", **wanted))["uri"] == other.as_uri()
        assert await hints(client, client.open(project / "decoder.py")) == {}
        assert len(await hints(client, client.open(other))) == 8
