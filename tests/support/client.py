"""A language client that talks to a real server process over stdio."""

import asyncio
import itertools
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

# Only a hung server gets this far.
PATIENCE = 180
# What an editor of today declares.
MODERN = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {"completionItem": {"documentationFormat": ["markdown"]}},
        "documentSymbol": {
            "hierarchicalDocumentSymbolSupport": True,
            "symbolKind": {"valueSet": [*range(1, 27)]},
        },
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor"]}}
        },
        "publishDiagnostics": {"relatedInformation": True},
    }
}


class ResponseError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
        self.data = error.get("data")


class Client:
    def __init__(self, process):
        self.process = process
        self.notifications = []
        self.answers = []
        self.capabilities = {}
        self._ids = itertools.count()
        self._pending = {}
        self._versions = {}
        self._arrived = asyncio.Condition()
        self._reader = asyncio.create_task(self._read())

    def send(self, method, params):
        """Sends a request, and gives its id and the future of its answer."""
        id = next(self._ids)
        self._pending[id] = future = asyncio.get_running_loop().create_future()
        self._write({"id": id, "method": method, "params": params})
        return id, future

    async def request(self, method, params):
        return await asyncio.wait_for(self.send(method, params)[1], PATIENCE)

    def notify(self, method, params):
        self._write({"method": method, "params": params})

    async def command(self, name, **argument):
        return await self.request("workspace/executeCommand", {"command": name, "arguments": [argument]})

    async def render(self, uri, format="dot", **options):
        return await self.command("graphdot.renderGraph", uri=uri, format=format, options=options)

    def open(self, path_or_uri, text=None):
        uri = path_or_uri.as_uri() if isinstance(path_or_uri, Path) else path_or_uri
        text = path_or_uri.read_bytes().decode() if text is None else text
        self._versions[uri] = 1
        self.notify(
            "textDocument/didOpen",
            {"textDocument": {"uri": uri, "languageId": "x", "version": 1, "text": text}},
        )
        return uri

    def edit(self, uri, start, end, text):
        """`start` and `end` are (line, character). Gives the new version."""
        self._versions[uri] += 1
        change = {"range": {"start": position(*start), "end": position(*end)}, "text": text}
        document = {"uri": uri, "version": self._versions[uri]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        return self._versions[uri]

    def save(self, uri):
        self.notify("textDocument/didSave", {"textDocument": {"uri": uri}})

    def close(self, uri):
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    async def at(self, method, uri, line, character, **more):
        params = {"textDocument": {"uri": uri}, "position": position(line, character), **more}
        return await self.request(f"textDocument/{method}", params)

    async def hover(self, uri, line, character):
        found = await self.at("hover", uri, line, character)
        return found and found["contents"]["value"]

    async def notification(self, method, where=lambda params: True):
        """Takes the first such notification, waiting for it if need be."""

        def find():
            return next((n for n in self.notifications if n[0] == method and where(n[1])), None)

        async with self._arrived:
            found = await asyncio.wait_for(self._arrived.wait_for(find), PATIENCE)
        self.notifications.remove(found)
        return found[1]

    async def changed(self, uri, reason):
        return await self.notification("graphdot/graphChanged", lambda p: p == {"uri": uri, "reason": reason})

    async def diagnostics(self, uri, where=lambda diagnostics: True):
        """The first to be published for the current version that satisfy `where`."""

        def wanted(params):
            return (
                params["uri"] == uri
                and params.get("version") == self._versions[uri]
                and where(params["diagnostics"])
            )

        return (await self.notification("textDocument/publishDiagnostics", wanted))["diagnostics"]

    def _write(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    async def _read(self):
        while header := await self.process.stdout.readline():
            assert header.startswith(b"Content-Length: "), f"the server wrote {header!r} to standard output"
            await self.process.stdout.readuntil(b"\r\n\r\n")
            message = json.loads(await self.process.stdout.readexactly(int(header.split()[1])))
            if "method" in message:
                if "id" in message:
                    applied = {"applied": True} if message["method"] == "workspace/applyEdit" else None
                    self._write({"id": message["id"], "result": applied})
                self.notifications.append((message["method"], message.get("params")))
                async with self._arrived:
                    self._arrived.notify_all()
                continue
            self.answers.append(message["id"])
            future = self._pending.pop(message["id"], None)
            if future and not future.done():
                if "error" in message:
                    future.set_exception(ResponseError(message["error"]))
                else:
                    future.set_result(message["result"])
        for future in self._pending.values():
            future.cancel()


def position(line, character):
    return {"line": line, "character": character}


def merged(base, more):
    if not (isinstance(base, dict) and isinstance(more, dict)):
        return more
    return base | {key: merged(base.get(key), value) for key, value in more.items()}


@asynccontextmanager
async def server_process(python=sys.executable, stderr=None, program=("-m", "graphdot")):
    """Before `initialize`."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        python, *program, "serve", stdin=pipe, stdout=pipe, stderr=stderr
    )
    try:
        yield Client(process)
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


@asynccontextmanager
async def running_server(encoding=None, settings=None, capabilities=None, base=MODERN, root=None, **process):
    capabilities = merged(base, capabilities or {})
    if encoding:
        capabilities |= {"general": {"positionEncodings": [encoding]}}
    async with server_process(**process) as client:
        params = {
            "processId": None,
            "rootUri": root and root.as_uri(),
            "capabilities": capabilities,
            "initializationOptions": settings,
        }
        client.capabilities = (await client.request("initialize", params))["capabilities"]
        client.notify("initialized", {})
        yield client
