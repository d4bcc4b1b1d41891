"""A server loads the dialects while it waits for its first file, and only then."""

import subprocess
import sys

import pytest

from graphdot.dialects.registry import NAMES

PROGRAM = """
import asyncio, sys
from graphdot.lsp import warming
from graphdot.lsp.server import Server

async def main():
    server = Server()
    if sys.argv[1] == "busy":
        with server.file("untitled:a") as file:
            file.drawn_as.add("untitled:a")
    warming._IDLE_AFTER_SECONDS = warming._PAUSE_SECONDS = 0
    warming.warm_up(server)
    for _ in range(100):
        await asyncio.sleep(0)

asyncio.run(main())
print(*(name.split(".")[2] for name in sys.modules if name.endswith(".dialect")))
"""


@pytest.mark.parametrize(("state", "loaded"), [("idle", set(NAMES)), ("busy", set())])
def test_dialects_are_loaded_ahead_only_while_there_is_no_file(state, loaded):
    done = subprocess.run([sys.executable, "-c", PROGRAM, state], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.split()) == loaded
