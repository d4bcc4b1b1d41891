"""Synchronization, hover, diagnostics and settings, against a real server process."""

import subprocess
import sys
import venv

import pytest

from tests.support.client import ResponseError, running_server
from tests.support.files import case
from tests.support.samples import node, placeholder, sample

URI = "untitled:graph"
UNITS = {"utf-16": lambda text: len(text.encode("utf-16-le")) // 2, "utf-8": lambda text: len(text.encode())}


def codes(diagnostics):
    return [diagnostic["code"] for diagnostic in diagnostics]


@pytest.mark.parametrize("encoding", UNITS)
async def test_positions_count_in_the_clients_encoding(encoding):
    line = node("😀é", "Relu", "größe").strip()
    start, end = (UNITS[encoding](line[: line.index("größe") + n]) for n in (0, 5))
    wanted = {"start": {"line": 1, "character": start}, "end": {"line": 1, "character": end}}
    async with running_server(encoding) as client:
        assert client.capabilities["positionEncoding"] == encoding
        client.open(URI, placeholder("größe", 2, 3).replace("\n", "\r\n") + line)
        found = await client.at("hover", URI, 1, start)
        assert (found["range"], "float32 2×3" in found["contents"]["value"]) == (wanted, True)

        client.edit(URI, (1, start), (1, end), "grüße")
        # TensorFlow refuses both nodes' names, which is reported as `syntax`.
        (diagnostic,) = [found for found in await client.diagnostics(URI) if found["code"] != "syntax"]
        assert (diagnostic["code"], diagnostic["range"], diagnostic["severity"]) == (
            "unknown-input",
            wanted,
            1,
        )
        client.edit(URI, (1, start), (1, end), "größe")
        assert [found["code"] for found in await client.diagnostics(URI)] == ["syntax"] * 2


async def test_hover_answers_at_once_and_never_shows_a_stale_shape(tmp_path):
    # The worker starts only when the test lets it, and gives up if the server is gone.
    (python := tmp_path / "python").write_text(
        '#!/bin/sh\nuntil [ -e "$0.go" ]; do kill -0 $PPID || exit; sleep 0.05; done\n'
        f'exec "{sys.executable}" "$@"\n'
    )
    python.chmod(0o755)
    async with running_server(
        settings={"tensorflow": {"python": str(python)}}, capabilities={"window": {"workDoneProgress": True}}
    ) as client:
        client.open(URI, placeholder("x", 2, 3) + node("y", "Relu", "x"))
        assert "inference is running" in await client.hover(URI, 1, 14)
        await client.notification("$/progress", lambda params: params["value"]["kind"] == "begin")
        (tmp_path / "python.go").touch()
        await client.changed(URI, "shapes")
        assert "**Output** `float32 2×3`" in await client.hover(URI, 1, 14)
        await client.notification("$/progress", lambda params: params["value"]["kind"] == "end")

        column = placeholder("x", 2, 3).index("size: 3") + 6
        client.edit(URI, (0, column), (0, column + 1), "7")
        assert "2×3" not in await client.hover(URI, 1, 14)
        await client.changed(URI, "shapes")
        assert "**Output** `float32 2×7`" in await client.hover(URI, 1, 14)


async def test_shape_errors_follow_the_structural_ones_and_codes_can_be_silenced(client):
    client.open(URI, case("shape_mismatch.pbtxt").read_text() + node("z", "Rleu", "x"))
    assert codes(await client.diagnostics(URI)) == ["unknown-op"]
    assert codes(await client.diagnostics(URI)) == ["shape-mismatch", "unknown-op"]
    client.notify(
        "workspace/didChangeConfiguration",
        {"settings": {"graphdot": {"diagnostics": {"ignore": ["unknown-op"]}}}},
    )
    assert codes(await client.diagnostics(URI, bool)) == ["shape-mismatch"]
    client.notify(
        "workspace/didChangeConfiguration", {"settings": {"graphdot": {"diagnostics.ignore": ["typo"]}}}
    )
    assert "unknown diagnostic code 'typo'" in (await client.notification("window/showMessage"))["message"]


async def test_a_text_that_is_no_graph_gets_no_diagnostics_until_it_becomes_one(client):
    client.open(URI, "item { id: 1 name: 'cat' }")
    assert (await client.diagnostics(URI), await client.hover(URI, 0, 20)) == ([], None)
    client.edit(URI, (0, 0), (9, 0), "")
    assert await client.diagnostics(URI) == []
    client.edit(URI, (0, 0), (0, 0), sample("triton.pbtxt").replace('value: "resized"', 'value: "small"', 1))
    assert codes(await client.diagnostics(URI)) == ["unknown-input"]
    client.close(URI)
    cleared = await client.notification(
        "textDocument/publishDiagnostics", lambda params: "version" not in params
    )
    assert (cleared["diagnostics"], await client.hover(URI, 0, 8)) == ([], None)


async def test_without_tensorflow_all_else_works_and_the_user_is_told_once(tmp_path):
    venv.create(tmp_path)
    python = tmp_path / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    async with running_server(settings={"tensorflow": {"python": str(python)}}) as client:
        for uri in (URI, "untitled:other"):
            client.open(uri, placeholder("x", 2, 3) + node("y", "Relu", "z"))
            assert codes(await client.diagnostics(uri)) == ["unknown-input"]
            await client.changed(uri, "shapes")
        assert "float32 2×3" in await client.hover(URI, 0, 14)
        assert (await client.render(URI, shapes="wait"))["notes"] == []
        (message,) = [
            params["message"] for method, params in client.notifications if method == "window/showMessage"
        ]
        assert "pip install tensorflow" in message


async def test_a_request_that_breaks_the_protocol_is_answered_too(client):
    client.open(URI, placeholder("x"))
    with pytest.raises(ResponseError, match="textDocument/hover do not fit"):
        await client.hover(URI, -1, 2**40)
    assert await client.hover(URI, 0, 14)


async def test_shutdown_and_exit(client):
    await client.request("shutdown", None)
    client.notify("exit", None)
    assert await client.process.wait() == 0


def test_the_server_imports_no_heavy_package():
    heavy = {"tensorflow", "onnx", "numpy", "pygraphviz"}
    script = f"import sys, graphdot.lsp.start; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


async def test_stopping_while_progress_is_shown_logs_nothing(tmp_path):
    # It stands in for a worker that is slow to start: it ends only with its input.
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\ncat >/dev/null\n")
    python.chmod(0o755)
    with (tmp_path / "log").open("w") as log:
        async with running_server(
            settings={"tensorflow": {"python": str(python)}},
            capabilities={"window": {"workDoneProgress": True}},
            stderr=log,
        ) as client:
            client.open(URI, placeholder("x", 2, 3))
            await client.notification("$/progress")
            await client.request("shutdown", None)
            client.notify("exit", None)
            assert await client.process.wait() == 0
    assert (tmp_path / "log").read_text() == ""
