"""The server against the LSP specification: its life cycle, and clients both older and newer than it."""

import pytest

from graphdot.ide.markdown import code, plain, without_markup
from tests.support.client import ResponseError, position, running_server, server_process
from tests.support.files import ROOT, case
from tests.support.samples import node, placeholder

TEXT = placeholder("in/a_b", 1, 4) + node("out/y", "Relu", "in/a_b") + node("out/y", "Neg", "in/a_b")
OPTIONS = {"command": "graphdot.listOptions", "arguments": [{}]}


async def error_code(client, method, params):
    with pytest.raises(ResponseError) as raised:
        await client.request(method, params)
    return raised.value.code


async def actions_on(client, uri, line, character):
    at = {"start": position(line, character), "end": position(line, character)}
    params = {"textDocument": {"uri": uri}, "range": at, "context": {"diagnostics": []}}
    return await client.request("textDocument/codeAction", params)


async def test_a_request_at_the_wrong_time_gets_the_specified_error():
    hover = {"textDocument": {"uri": "untitled:a"}, "position": position(0, 15)}
    start = {"processId": None, "rootUri": None, "capabilities": {}}
    async with server_process() as client:
        client.open("untitled:a", TEXT)
        assert await error_code(client, "textDocument/hover", hover) == -32002
        assert await error_code(client, "shutdown", None) == -32002
        await client.request("initialize", start)
        assert await client.request("textDocument/hover", hover) is None
        assert await error_code(client, "initialize", start) == -32600
        await client.request("shutdown", None)
        assert await error_code(client, "workspace/executeCommand", OPTIONS) == -32600
        assert await error_code(client, "no/such/method", {}) == -32600
        client.notify("exit", None)
        assert await client.process.wait() == 0


async def test_enum_values_from_a_newer_client_are_passed_over():
    newer = {
        "general": {"positionEncodings": ["utf-64", "utf-8"]},
        "workspace": {
            "symbol": {"symbolKind": {"valueSet": [1, 99]}, "tagSupport": {"valueSet": [7]}},
            "workspaceEdit": {"resourceOperations": ["create", "copy"], "failureHandling": "retry"},
        },
        "textDocument": {
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
            "completion": {"completionItemKind": {"valueSet": [99]}, "insertTextMode": 9},
            "rename": {"prepareSupportDefaultBehavior": 2},
            "publishDiagnostics": {"tagSupport": {"valueSet": [1, 2, 3]}},
            "semanticTokens": {
                "requests": {},
                "tokenTypes": [],
                "tokenModifiers": [],
                "formats": ["absolute"],
            },
        },
    }
    async with running_server(capabilities=newer) as client:
        assert client.capabilities["positionEncoding"] == "utf-8"
        uri = client.open("untitled:a", TEXT)
        assert (await client.at("hover", uri, 0, 15))["contents"]["kind"] == "markdown"
        assert (await client.at("completion", uri, 1, 27, context={"triggerKind": 9}))["items"]


async def test_a_client_that_declares_nothing_gets_only_the_basic_forms():
    async with running_server(base={}) as client:
        assert client.capabilities["codeActionProvider"] is True
        uri = client.open("untitled:a", TEXT)
        (duplicate,) = await client.diagnostics(uri)
        assert "relatedInformation" not in duplicate
        hover = (await client.at("hover", uri, 0, 15))["contents"]
        assert hover["kind"] == "plaintext" and hover["value"].startswith("Placeholder in/a_b\n")
        assert "*" not in hover["value"] and "`" not in hover["value"]
        items = (await client.at("completion", uri, 1, 27))["items"]
        assert {item["documentation"]["kind"] for item in items if "documentation" in item} == {"plaintext"}
        dtypes = await client.at("completion", uri, 0, TEXT.index("DT_FLOAT") + 3)
        assert max(item["kind"] for item in dtypes["items"]) <= 18
        symbols = await client.request("textDocument/documentSymbol", {"textDocument": {"uri": uri}})
        assert [(s["name"], s.get("containerName")) for s in symbols[:2]] == [("in", None), ("a_b", "in")]
        assert all(symbol["location"]["uri"] == uri and symbol["kind"] <= 18 for symbol in symbols)
        assert await actions_on(client, uri, 1, 15) == []


async def test_a_client_without_code_action_literals_gets_commands_that_edit():
    async with running_server(base={"workspace": {"applyEdit": True}}) as client:
        uri = client.open(case("misspelt_input.pbtxt"))
        commands = await actions_on(client, uri, 1, 37)
        assert commands[0]["title"] == "Change to 'image'"
        run = {key: commands[0][key] for key in ("command", "arguments")}
        await client.request("workspace/executeCommand", run)
        asked = await client.notification("workspace/applyEdit")
        assert [edit["newText"] for edit in asked["edit"]["changes"][uri]] == ["image"]
        client.edit(uri, (0, 0), (0, 0), "\n")
        with pytest.raises(ResponseError, match="has changed since"):
            await client.request("workspace/executeCommand", run)


@pytest.mark.parametrize("start", ["file://localhost", "FILE://LocalHost", "file:"])
async def test_each_spelling_of_a_local_file_is_understood(client, start):
    uri = (ROOT / "examples" / "convnet.onnx").as_uri().replace("file://", start)
    assert "MaxPool" in (await client.render(uri, shapes="off"))["content"]


async def test_on_windows_numpy_is_imported_before_standard_input_is_read(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import graphviz, platform, sys\n"
        "platform.system = lambda: 'Windows'\n"
        "def note(event, details):\n"
        "    if event == 'import' and details[0] == 'numpy._core' and 'serve' in sys.orig_argv:\n"
        "        callers = [frame.name for frame in __import__('traceback').extract_stack()]\n"
        f"        open({str(tmp_path / 'callers')!r}, 'w').write(' '.join(callers))\n"
        "sys.addaudithook(note)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    async with running_server() as client:
        text = '<ir_version: 9, opset_import: ["" : 18]> g (x) => (y) {\ny = Relu (x) }'
        uri = client.open("untitled:a", text)
        assert "rectified" in await client.hover(uri, 1, 5)
    callers = (tmp_path / "callers").read_text().split()
    assert "serve" in callers and "start_io" not in callers


@pytest.mark.parametrize("name", ["a_b*c", "**x**", "`q`", "a\\`b", "[l](http://h)", "``", "end.*"])
def test_plain_text_shows_a_name_as_it_is(name):
    assert without_markup(f"**{plain(name)}** {code(name)}") == f"{name} {name}"
