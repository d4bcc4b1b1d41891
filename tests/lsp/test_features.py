"""Each language feature once over the wire. tests/ide has their cases."""

import pytest

from benchmarks.workloads import tensorflow_text
from tests.support.client import ResponseError, position, running_server
from tests.support.samples import node, placeholder

TEXT = placeholder("a/x", 2) + node("a/y", "Relu", "a/x") + node("z", "Relu", "a/yy")
ALL = {"start": position(0, 0), "end": position(9, 0)}
NAME = {"start": position(0, 14), "end": position(0, 17)}
INPUT = (1, 40)


async def ask(client, method, uri, **params):
    return await client.request(f"textDocument/{method}", {"textDocument": {"uri": uri}, **params})


async def test_navigation(client):
    uri = client.open("untitled:graph", TEXT)
    assert await client.at("definition", uri, *INPUT) == {"uri": uri, "range": NAME}
    assert len(await client.at("references", uri, *INPUT, context={"includeDeclaration": False})) == 1
    assert [found["kind"] for found in await client.at("documentHighlight", uri, *INPUT)] == [3, 2]
    (item,) = await client.at("prepareCallHierarchy", uri, 1, 15)
    (call,) = await client.request("callHierarchy/incomingCalls", {"item": item})
    (back,) = await client.request("callHierarchy/outgoingCalls", {"item": call["from"]})
    assert (call["from"]["name"], back["to"]) == ("a/x", item)
    assert [(s["name"], len(s["children"])) for s in await ask(client, "documentSymbol", uri)] == [
        ("a", 2),
        ("z", 0),
    ]
    assert [s["location"]["range"] for s in await client.request("workspace/symbol", {"query": "ax"})] == [
        NAME
    ]


async def test_appearance(client):
    uri = client.open("untitled:graph", TEXT + 'node {\nname: "n"\nop: "NoOp"\n}\n')
    assert [hint["label"] for hint in await ask(client, "inlayHint", uri, range=ALL)][:3] == [
        "float32 2",
        "float32",
        "features:",
    ]
    legend = client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
    data = (await ask(client, "semanticTokens/full", uri))["data"]
    assert data[:10] == [0, 14, 3, legend.index("variable"), 1, 0, 10, 11, legend.index("class"), 0]
    assert (await ask(client, "semanticTokens/range", uri, range=ALL))["data"] == data
    assert await ask(client, "foldingRange", uri) == [{"startLine": 3, "endLine": 5}]
    assert (await ask(client, "selectionRange", uri, positions=[position(0, 15)]))[0]["range"] == NAME
    (edit,) = await ask(client, "formatting", uri, options={"tabSize": 3, "insertSpaces": True})
    assert '\n   name: "n"\n' in edit["newText"]


async def test_editing(client):
    uri = client.open("untitled:graph", TEXT)
    (choice,) = (await client.at("completion", uri, 1, 40))["items"]
    assert (choice["label"], choice["textEdit"]["range"]["start"]) == ("a/x", position(1, 38))
    assert await client.at("prepareRename", uri, 0, 16) == {"range": NAME, "placeholder": "a/x"}
    assert [
        edit["newText"] for edit in (await client.at("rename", uri, *INPUT, newName="in"))["changes"][uri]
    ] == ["in"] * 2
    with pytest.raises(ResponseError, match="'z' is already in use"):
        await client.at("rename", uri, *INPUT, newName="z")
    place = {"start": position(2, 37), "end": position(2, 37)}
    (fix,) = await ask(
        client, "codeAction", uri, range=place, context={"diagnostics": [], "only": ["quickfix"]}
    )
    assert [edit["newText"] for edit in fix["edit"]["changes"][uri]] == ["a/y"]


async def test_a_refactoring_of_a_large_graph_is_worked_out_when_chosen():
    capabilities = {"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}}
    async with running_server(capabilities=capabilities) as client:
        uri = client.open("untitled:graph", tensorflow_text(4000))
        (action,) = await ask(
            client,
            "codeAction",
            uri,
            range={"start": position(1, 3), "end": position(1, 3)},
            context={"diagnostics": []},
        )
        assert ("edit" in action, action["title"]) == (False, "Remove all that 'x' does not need")
        (edit,) = (await client.request("codeAction/resolve", action))["edit"]["changes"][uri]
        assert edit["range"]["start"] == position(5, 0)
