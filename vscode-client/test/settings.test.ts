import assert from "node:assert/strict";
import { test } from "node:test";
import { interpreterOf, serverSettings, setInterpreter } from "../src/settings";
import { Machine } from "./machine";
import { editor, resetEditor } from "./vscode";

test("an interpreter is a command, a path or an environment's folder", (t) => {
  const machine = new Machine(t);
  const python = machine.python(".venv/bin/python");
  resetEditor({ folder: machine.root });
  for (const written of [python, ".venv", "~/.venv/", "${workspaceFolder}/.venv", " .venv/bin/python "]) {
    assert.equal(interpreterOf(written), python, written);
  }
  assert.equal(interpreterOf("python3"), "python3");
  assert.equal(interpreterOf(" "), undefined);
});

test("without trust, nothing in the workspace is named and no runtime is asked", (t) => {
  const machine = new Machine(t);
  machine.python(".venv/bin/python");
  const userSettings = {
    "tensorflow.python": ".venv/bin/python",
    "tensorflow.opLibraries": ["ops.so", "/opt/ops.so"],
    "diagnostics.runtimes": ["litert"],
  };
  resetEditor({ folder: machine.root, isTrusted: false, userSettings });
  const { tensorflow, diagnostics } = serverSettings("/found");
  assert.deepEqual(tensorflow, { python: "/found", opLibraries: ["/opt/ops.so"] });
  assert.deepEqual(diagnostics.runtimes, []);
  assert.equal(interpreterOf(".venv"), ".venv");
});

test("a choice is written where it takes effect", async () => {
  resetEditor({ workspaceSettings: { python: "/broken" } });
  await setInterpreter("python", "/one");
  await setInterpreter("run.python", "/two");
  assert.deepEqual(
    [editor.workspaceSettings, editor.userSettings],
    [{ python: "/one" }, { "run.python": "/two" }],
  );
});
