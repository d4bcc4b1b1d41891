"""Editing a binary model through the server's commands, as any client can."""

import re

import numpy as np
import onnx
import pytest

from tests.support.client import ResponseError, running_server
from tests.support.edited import UNKNOWN_FIELD, classifier, saved
from tests.support.models import floats, run_onnx


@pytest.fixture
async def client(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    async with running_server() as client:
        yield client


@pytest.fixture
def model(tmp_path):
    message = classifier()
    message.graph.node[5].MergeFromString(UNKNOWN_FIELD)
    message.graph.node[0].metadata_props.add(key="stack", value='File "a.py", line 1\n' * 30)
    message.graph.node[0].metadata_props.add(key="class", value="Conv")
    return saved(message, tmp_path / "mön modèle.onnx")


async def opened(client, model):
    text = await client.command("graphdot.graphText", uri=model.as_uri())
    uri = client.open(model.as_uri().replace("file", "graphdot-text", 1) + ".pbtxt", text["content"])
    return uri, text


async def edit(client, uri, text, *edits):
    """Makes the edits that the server gives, and gives the new text and the server's answer."""
    found = await client.command("graphdot.editGraph", uri=uri, edits=edits)
    for change in reversed(found["edits"]):
        ends = [(change["range"][end]["line"], change["range"][end]["character"]) for end in ("start", "end")]
        start, end = (sum(map(len, text.splitlines(True)[:line])) + column for line, column in ends)
        text = text[:start] + change["newText"] + text[end:]
        client.edit(uri, *ends, change["newText"])
    return text, found


async def test_the_binary_shows_its_text_s_edits_with_its_weights_before_they_are_saved(client, model):
    before = model.read_bytes()
    await client.render(model.as_uri())
    uri, text = await opened(client, model)
    content, _ = await edit(client, uri, text["content"], ["set-shape", "x", "batch,3,4,4"])
    content, _ = await edit(client, uri, content, ["rename", "w2", "dense.weight"], ["remove", "dropout"])
    await client.changed(model.as_uri(), "edited")
    assert "batch×20" in (await client.render(model.as_uri(), shapes="wait"))["content"]
    values = await client.command("graphdot.readValues", uri=model.as_uri(), key="|initializer||dense.weight")
    assert float(values["values"][0]) == pytest.approx(floats(192, 20, seed=3)[0, 0] / 20)
    assert model.read_bytes() == before
    client.close(uri)
    assert "batch" not in (await client.render(model.as_uri(), shapes="wait"))["content"]
    await client.command("graphdot.saveText", uri=model.as_uri(), content=content, stamp=text["stamp"])
    assert run_onnx(model, {"x": floats(3, 3, 4, 4)})[0].shape == (3, 20)


async def test_an_edit_that_breaks_the_model_is_made_and_shown_as_an_error(client, model):
    uri, text = await opened(client, model)
    _, found = await edit(client, uri, text["content"], ["set-shape", "x", "1,3,8,8"])
    assert found["obstacles"][0].startswith("'dense': ")
    diagnostics = await client.diagnostics(uri, bool)
    assert "MatMul cannot take" in diagnostics[0]["message"]


async def test_a_deleted_weight_comes_back_after_a_save_and_a_restart(client, model):
    before = model.read_bytes()
    uri, text = await opened(client, model)
    without, _ = await edit(client, uri, text["content"], ["remove", "mix"])
    await client.command("graphdot.saveText", uri=model.as_uri(), content=without)
    assert len(before) - model.stat().st_size > 1600 and UNKNOWN_FIELD not in model.read_bytes()
    async with running_server() as other:
        await other.command("graphdot.saveText", uri=model.as_uri(), content=text["content"])
    assert model.read_bytes() == before


async def test_a_save_that_would_lose_something_writes_nothing(client, model):
    _, text = await opened(client, model)
    content, before = text["content"], model.read_bytes()
    unknown = re.sub(r"\(weight \w+\)", "(weight 0123456789ab)", content).replace('"w2"', '"other"')
    for bad, cause in [
        (content[:-3], r"line \d+ of the text has an error"),
        (unknown, "the weight 'other' is not in"),
    ]:
        with pytest.raises(ResponseError, match=cause):
            await client.command("graphdot.saveText", uri=model.as_uri(), content=bad)
    assert model.read_bytes() == before

    retrained = classifier()
    retrained.graph.initializer[3].raw_data = bytes(192 * 20 * 4)
    saved(retrained, model)
    argument = {"uri": model.as_uri(), "content": content.replace('"x"', '"image"'), "stamp": text["stamp"]}
    with pytest.raises(ResponseError, match="changed on disk"):
        await client.command("graphdot.saveText", **argument)
    assert (
        "other values for 'w2'"
        in (await client.command("graphdot.saveText", **argument, force=True))["notes"][0]
    )
    assert np.allclose(run_onnx(model, {"image": floats(1, 3, 4, 4)})[0], 1 / 20)


async def test_a_binary_is_edited_into_another_file(client, model):
    target = model.with_name("out.onnx")
    argument = {"uri": model.as_uri(), "edits": [["add-output", "r"]]}
    assert (await client.command("graphdot.editGraph", **argument, target=target.as_uri()))["outputs"] == [
        "y",
        "r",
    ]
    assert len(onnx.load(target).graph.output) == 2
    with pytest.raises(ResponseError, match="without a 'target'"):
        await client.command("graphdot.editGraph", **argument)


async def test_every_offer_can_be_taken(client, model):
    uri, text = await opened(client, model)
    answers = {"rename": ["new"], "set-shape": ["2,3,4,4"], "set-attr": ["alpha", 0.5]}
    titles = {}
    for key in ("|input||x", "|node|r"):
        offers = (await client.command("graphdot.listEdits", uri=model.as_uri(), key=key))["offers"]
        titles[key] = [offer["title"] for offer in offers]
        for offer in offers:
            edits = [offer["edit"] + answers.get(offer["edit"][0], [])]
            assert (await client.command("graphdot.editGraph", uri=uri, edits=edits))["edits"]
    assert titles == {
        "|input||x": ["Rename…", "Change Shape…"],
        "|node|r": ["Rename…", "Rename Tensor…", "Edit Attribute…", "Remove", "Mark as Output"],
    }
    assert text["editable"] and offers[2]["attributes"][0]["value"] == "0.25"


async def test_long_metadata_is_one_fold_of_the_kind_that_editors_close(client, model):
    uri, text = await opened(client, model)
    folds = await client.request("textDocument/foldingRange", {"textDocument": {"uri": uri}})
    (fold,) = (fold for fold in folds if fold.get("kind") == "imports")
    lines = text["content"].splitlines()[fold["startLine"] : fold["endLine"] + 2]
    assert [line.split()[0] for line in lines] == ["metadata_props", "key:", "value:", "}"] * 2
