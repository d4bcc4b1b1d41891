import subprocess
import sys

# In a process of its own, since the collector's settings are the whole interpreter's.
GARBAGE_THAT_WAS_SET_ASIDE = """
import asyncio, gc, sys, weakref
from graphdot.lsp.collector import Collector

class Cycle:
    def __init__(self):
        self.itself, self.parts = self, [[] for _ in range(3 * sys.getallocatedblocks())]

async def main():
    collector = Collector()
    collector.install()
    collector.tidy()
    with collector.paused():
        cycle = weakref.ref(Cycle())
    gc.collect()
    assert cycle()
    collector.tidy()
    async with asyncio.timeout(60):
        while cycle():
            await asyncio.sleep(0.05)

asyncio.run(main())
"""


def test_garbage_that_was_set_aside_is_freed_once_memory_has_doubled():
    ran = subprocess.run([sys.executable, "-c", GARBAGE_THAT_WAS_SET_ASIDE], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
