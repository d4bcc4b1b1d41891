"""Attempts to knock a real server over."""

import asyncio
import random
import sys

import psutil
import pytest

from benchmarks.workloads import tensorflow_text
from graphdot.reading.read import read_text
from tests.support.client import PATIENCE, position, running_server
from tests.support.clock import StillClock
from tests.support.samples import node, placeholder, sample

CANCELLED = -32800
WORKERS = {
    "layout": placeholder("x", 2) + node("y", "Relu", "x"),
    "onnx": sample("branches.onnxtxt"),
    "tensorflow": placeholder("x", 2, 5) + node("y", "Relu", "x"),
}


@pytest.fixture
def clock(tmp_path):
    return StillClock(tmp_path)


@pytest.fixture
async def still_client(clock):
    async with running_server(program=clock.program) as client:
        yield client


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not (found := condition()):
            await asyncio.sleep(0.02)
    return found


def workers(client, kind=""):
    return [
        child
        for child in psutil.Process(client.process.pid).children()
        if kind in "".join(child.cmdline()[-1:])
    ]


async def frozen_worker(client, kind):
    """Opens a document, and stops the worker that has just served it."""
    uri = client.open("untitled:graph", WORKERS[kind])
    await client.render(uri, "svg", shapes="off" if kind == "layout" else "wait")
    (worker,) = workers(client, kind)
    worker.suspend()
    return uri, worker


def change_a_size(client, uri, kind):
    client.edit(uri, (0, 0), (999, 0), WORKERS[kind].replace("size: 2", "size: 9").replace("batch", "9"))


@pytest.mark.parametrize("kind", WORKERS)
async def test_a_worker_killed_in_mid_request_costs_only_time(kind, still_client, clock):
    client = still_client
    uri, worker = await frozen_worker(client, kind)
    shapes = "ready" if kind == "layout" else "wait"
    change_a_size(client, uri, kind)
    request = asyncio.ensure_future(client.render(uri, "svg", shapes=shapes))
    await until(lambda: clock.waits_for(worker))
    assert await client.hover(uri, *((9, 14) if kind == "onnx" else (0, 14)))
    assert not request.done()
    worker.kill()
    drawn = await request
    assert (drawn["notes"], drawn["problems"], "9" in drawn["content"]) == ([], [], True)


async def test_a_frozen_layout_ends_at_its_deadline_or_when_cancelled(still_client, clock):
    client = still_client
    uri, worker = await frozen_worker(client, "layout")
    options = {"shapes": "off", "rankdir": "LR", "deadline": 86_400}
    argument = {"uri": uri, "format": "svg", "preview": "p", "options": options}
    older = asyncio.ensure_future(client.command("graphdot.renderGraph", **argument))
    await until(lambda: clock.waits_for(worker))
    newer = asyncio.ensure_future(client.command("graphdot.renderGraph", **argument))
    # A cancelled worker is given a moment to finish. These seconds never add up to the deadline.
    await until(lambda: clock.advance(1) or not worker.is_running())
    assert "<svg" in (await newer)["content"] and older.exception().code == CANCELLED

    (worker,) = workers(client, "layout")
    worker.suspend()
    request = asyncio.ensure_future(client.render(uri, "svg", shapes="off", rankdir="BT", deadline=7))
    await until(lambda: clock.waits_for(worker))
    clock.advance(7)
    drawn = await request
    assert "<svg" in drawn["content"] and "more than 7 s" in " ".join(drawn["notes"])


async def test_no_child_outlives_a_killed_server():
    async with running_server() as client:
        for kind, text in WORKERS.items():
            await client.render(client.open(f"untitled:{kind}", text), "svg", shapes="wait")
        children = workers(client)
        assert len(children) == 3
        client.process.kill()
    assert await until(
        lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children)
    )


async def test_a_file_rewritten_while_it_is_read_ends_on_its_last_contents(client, tmp_path):
    path, rng = tmp_path / "model.pb", random.Random(0)
    data = read_text(tensorflow_text(1500)).proto.SerializeToString()
    requests = []
    for _ in range(30):
        path.write_bytes(data)
        requests.append(asyncio.ensure_future(client.render(path.as_uri(), shapes="off")))
        await asyncio.sleep(rng.uniform(0, 0.02))
        if rng.random() < 0.3:
            path.unlink()
        else:
            path.write_bytes(data[: rng.randrange(len(data))])
        await asyncio.sleep(rng.uniform(0, 0.01))
    failures = [
        r for r in await asyncio.gather(*requests, return_exceptions=True) if isinstance(r, Exception)
    ]
    assert {failure.code for failure in failures} <= {-32803}

    client.notifications.clear()
    path.write_bytes(read_text(placeholder("last", 3) + node("y", "Tanh", "last")).proto.SerializeToString())
    await client.changed(path.as_uri(), "disk")
    assert "Tanh" in (await client.render(path.as_uri(), shapes="off"))["content"]


async def test_a_burst_gets_one_answer_each_and_ends_in_the_right_state(client):
    rng, text = random.Random(0), tensorflow_text(100)
    uri = client.open("untitled:graph", text)
    sent = {}
    for step in range(1000):
        start = rng.randint(0, len(text))
        end, typed = (
            min(start + rng.choice([0, 1, 5]), len(text)),
            rng.choice(["", "x", "}", '"', "\n", "node {"]),
        )
        ends = [(text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1) for at in (start, end)]
        client.edit(uri, *ends, typed)
        text = text[:start] + typed + text[end:]
        target = rng.choice([uri, uri, uri, "untitled:closed"])
        if step % 10 == 0:
            argument = {"uri": target, "format": rng.choice(["dot", "svg"]), "preview": rng.choice(["", "p"])}
            id, sent[id] = client.send(
                "workspace/executeCommand", {"command": "graphdot.renderGraph", "arguments": [argument]}
            )
            if rng.random() < 0.5:
                client.notify("$/cancelRequest", {"id": id})
        elif step % 10 == 5:
            place = position(rng.choice([rng.randrange(900), 10**6]), rng.choice([12, 10**6]))
            id, sent[id] = client.send(
                "textDocument/hover", {"textDocument": {"uri": target}, "position": place}
            )
    answers = await asyncio.wait_for(asyncio.gather(*sent.values(), return_exceptions=True), PATIENCE)
    assert {answer.code for answer in answers if isinstance(answer, Exception)} <= {CANCELLED, -32803}

    fresh = client.open("untitled:fresh", text)
    edited, wanted = [await client.render(name, shapes="wait") for name in (uri, fresh)]
    assert (edited["content"], edited["problems"]) == (wanted["content"], wanted["problems"])
    assert sorted(id for id in client.answers if id in sent) == sorted(sent)


async def test_closed_documents_are_let_go(client, tmp_path):
    server, text = psutil.Process(client.process.pid), tensorflow_text(200)
    sizes = []
    for index in range(200):
        (path := tmp_path / f"{index}.pbtxt").write_text(text.replace("stage", f"s{index}"))
        uri = client.open(path)
        await client.render(uri, shapes="off")
        client.close(uri)
        await client.command("graphdot.releaseGraph", uri=uri)
        sizes.append(server.memory_info().rss)
    # Each document takes about half a megabyte, so keeping them would show, through any ups and downs.
    assert min(sizes[160:]) - max(sizes[:100]) < 15e6

    (watched := tmp_path / "watched.pbtxt").write_text(text)
    await client.render(watched.as_uri(), shapes="off")
    client.notifications.clear()
    for path in tmp_path.iterdir():
        path.write_text("")
    await client.changed(watched.as_uri(), "disk")
    await client.command("graphdot.listOptions")
    assert [params for method, params in client.notifications if method == "graphdot/graphChanged"] == []


@pytest.mark.parametrize("kind", ["onnx", "tensorflow"])
async def test_frozen_inference_ends_at_its_deadline(kind, still_client, clock):
    client = still_client
    uri, worker = await frozen_worker(client, kind)
    change_a_size(client, uri, kind)
    request = asyncio.ensure_future(client.render(uri, shapes="wait"))
    await until(lambda: clock.waits_for(worker))
    clock.advance(31)
    assert "did not finish" in " ".join((await request)["notes"])
    client.edit(uri, (0, 0), (0, 0), "\n")
    assert (await client.render(uri, shapes="wait"))["notes"] == []


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in interpreter is a shell script")
async def test_a_worker_that_always_dies_is_not_started_again_and_again(tmp_path):
    (python := tmp_path / "python").write_text('#!/bin/sh\necho >> "$0.starts"\nexit 3\n')
    python.chmod(0o755)
    async with running_server(settings={"tensorflow": {"python": str(python)}}) as client:
        for attempt in range(8):
            drawn = await client.render(
                client.open(f"untitled:{attempt}", WORKERS["tensorflow"]), shapes="wait"
            )
    assert "not tried again" in " ".join(drawn["notes"])
    # One start to warm up, and two for the graph.
    assert len((tmp_path / "python.starts").read_text()) <= 3
