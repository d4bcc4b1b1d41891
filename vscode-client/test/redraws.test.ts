import assert from "node:assert/strict";
import { test } from "node:test";
import type * as vscode from "vscode";
import { Redraws } from "../src/preview/redraws";

test("a hidden preview learns of each kind of change that it missed, once", () => {
  let onViewState: () => void = () => undefined;
  const panel = {
    visible: false,
    onDidChangeViewState: (listener: () => void) => (onViewState = listener),
  };
  const drawn: string[] = [];
  const uri = { scheme: "file" } as unknown as vscode.Uri;
  const redraws = new Redraws(uri, panel as unknown as vscode.WebviewPanel, (reason) => drawn.push(reason));
  for (const reason of ["data", "disk", "disk", "shapes"] as const) redraws.noteChange(reason);
  onViewState();
  assert.deepEqual(drawn, []);
  panel.visible = true;
  onViewState();
  onViewState();
  assert.deepEqual(drawn, ["data", "disk", "shapes"]);
});
