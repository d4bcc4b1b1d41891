import assert from "node:assert/strict";
import { test } from "node:test";
import type { ServerStatus } from "../shared/protocol";
import type { Server } from "../src/server/server";
import type { Installer } from "../src/setup/installer";
import { offerRuntime } from "../src/setup/runtimeOffer";
import { offerServer } from "../src/setup/serverOffer";
import { reportTrouble } from "../src/setup/trouble";
import { editor, resetEditor } from "./vscode";

const TENSORFLOW = { missingRuntime: "TensorFlow", extra: "tensorflow" } as const;

function installer(installed: string[], obstacle?: string): Installer {
  return {
    place: "here",
    installServer: () => Promise.resolve(void installed.push("server")),
    installExtra: (extra) => Promise.resolve(installed.push(extra) > 0),
    obstacleToTensorflow: () => Promise.resolve(obstacle),
  } as Partial<Installer> as Installer;
}

test("the server is offered once for each interpreter, and installed only on a yes", async () => {
  const installed: string[] = [];
  const listeners: ((status: ServerStatus) => Promise<void>)[] = [];
  offerServer({ onStatus: listeners.push.bind(listeners) } as unknown as Server, installer(installed));
  const missing = (message: string) => listeners[0]?.({ state: "missing", message });
  resetEditor();
  await missing("Not in a.");
  editor.answer = "Install";
  await missing("Not in a.");
  assert.deepEqual([editor.shown.length, installed], [1, []]);
  await missing("Not in b.");
  assert.deepEqual([editor.shown.length, installed], [2, ["server"]]);
});

test("a runtime is not offered where it has no wheel, nor in place of a named interpreter", async () => {
  const installed: string[] = [];
  resetEditor({ answer: "Install and Run" });
  assert.equal(await offerRuntime(TENSORFLOW, "", installer(installed, "It has no wheel.")), false);
  editor.userSettings = { "run.python": "/no/such/python" };
  assert.equal(await offerRuntime(TENSORFLOW, "", installer(installed)), false);
  assert.deepEqual(editor.shown, [
    "Running this model needs TensorFlow. It has no wheel.",
    "The setting graphdot.run.python names /no/such/python, which does not exist.",
  ]);
  editor.userSettings = {};
  assert.equal(await offerRuntime(TENSORFLOW, "", installer(installed)), true);
  assert.deepEqual(installed, ["tensorflow"]);
});

test("Open Settings goes to the settings that hold the interpreter", async () => {
  for (const [state, command] of [
    [{}, "openSettings"],
    [{ remoteName: "ssh-remote" }, "openRemoteSettings"],
    [{ remoteName: "wsl", workspaceSettings: { "run.python": "a" } }, "openWorkspaceSettings"],
  ] as const) {
    resetEditor({ answer: "Open Settings", ...state });
    await reportTrouble("It failed.", "run.python");
    assert.deepEqual(editor.commands, [
      [`workbench.action.${command}`, { query: "@id:graphdot.run.python" }],
    ]);
  }
});

test("a name in a message makes no link", async () => {
  resetEditor();
  await reportTrouble("[a](command:b)");
  assert.deepEqual(editor.shown, ["[a] (command:b)"]);
});
