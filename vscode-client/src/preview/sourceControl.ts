import { open } from "node:fs/promises";
import * as vscode from "vscode";
import { fileName, sameUri } from "../documents";
import { EDITORS } from "../formats";
import { forServer, isOfSourceControl } from "../versions";
import type { Subject } from "./preview";

/** The editor of names that other files have too, such as `.meta`. VS Code never opens it unasked. */
const OPTIONAL_EDITOR = "graphdot.checkpoint";
/** As Git does, this takes a file for binary if there is a zero among so many of its first bytes. */
const EXAMINED_BYTES = 8000;

interface Pane {
  uri: vscode.Uri;
  panel: vscode.WebviewPanel;
}

/**
 * Puts one comparison in the place of the two panes that Source Control opens for a changed binary model.
 *
 * VS Code has no custom editor for differences. It opens an ordinary one for each side, the older first, in a
 * tab that tells extensions nothing.
 */
export class SourceControl implements vscode.Disposable {
  /** A pane whose other side has yet to come. */
  private waiting?: Pane;
  private isReplacing = false;
  private readonly subscription = vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
    for (const tab of opened) void this.replaceTextDiff(tab);
  });

  constructor(private readonly show: (subject: Subject, column: vscode.ViewColumn | undefined) => void) {}

  /** Takes each editor of a binary model as it opens. */
  notice(uri: vscode.Uri, panel: vscode.WebviewPanel): void {
    const first = this.waiting;
    const pane = { uri, panel };
    this.waiting = undefined;
    if (hasOwnTab(pane)) return;
    if (first && first.panel.viewColumn === panel.viewColumn) {
      void this.replacePanes(first, pane);
      return;
    }
    this.waiting = pane;
    panel.onDidDispose(() => {
      if (this.waiting === pane) this.waiting = undefined;
    });
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private async replacePanes(first: Pane, second: Pane): Promise<void> {
    // A file that is open elsewhere is ready sooner than its older side.
    const [old, now] = isOfSourceControl(first.uri) ? [first, second] : [second, first];
    if (!isOfSourceControl(old.uri) || sameUri(old.uri, now.uri)) return;
    const column = second.panel.viewColumn;
    const subject = await subjectOf(old.uri, now.uri);
    // The user may have gone on to another file, whose tab has then taken this one's place.
    if (!isVisible(second.panel)) return;
    this.show(subject, column);
    for (const { panel } of [old, now]) panel.dispose();
  }

  private async replaceTextDiff(tab: vscode.Tab): Promise<void> {
    if (!(tab.input instanceof vscode.TabInputTextDiff)) return;
    const { original, modified } = tab.input;
    const editor = EDITORS.find(({ files }) => files.test(fileName(modified)));
    if (editor?.viewType !== OPTIONAL_EDITOR || !isOfSourceControl(original)) return;
    if (this.isReplacing) return;
    // On finding a binary, VS Code opens the tab a second time, and `tabGroups.close` then cannot find it.
    this.isReplacing = true;
    try {
      if (!(await isBinary(modified.fsPath))) return;
      const subject = await subjectOf(original, modified);
      const { activeTab, viewColumn } = vscode.window.tabGroups.activeTabGroup;
      const input = activeTab?.input;
      if (!(input instanceof vscode.TabInputTextDiff && sameUri(input.original, original))) return;
      await vscode.commands.executeCommand("workbench.action.closeActiveEditor");
      this.show(subject, viewColumn);
    } finally {
      this.isReplacing = false;
    }
  }
}

/** A commit that adds or deletes a model has only one side to show. */
async function subjectOf(old: vscode.Uri, now: vscode.Uri): Promise<Subject> {
  const [hasOld, hasNew] = await Promise.all([hasContent(old), hasContent(now)]);
  if (hasOld !== hasNew) return { uri: forServer(hasOld ? old : now) };
  return { uri: forServer(now), baseline: forServer(old).toString() };
}

function hasContent(uri: vscode.Uri): Thenable<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    ({ size }) => size > 0,
    () => false,
  );
}

function hasOwnTab({ uri, panel }: Pane): boolean {
  const input = vscode.window.tabGroups.all.find((group) => group.viewColumn === panel.viewColumn)?.activeTab
    ?.input;
  return input instanceof vscode.TabInputCustom && sameUri(input.uri, uri);
}

function isVisible(panel: vscode.WebviewPanel): boolean {
  try {
    return panel.visible;
  } catch {
    // It has been disposed.
    return false;
  }
}

async function isBinary(path: string): Promise<boolean> {
  const file = await open(path).catch(() => undefined);
  try {
    const read = await file?.read({ buffer: Buffer.alloc(EXAMINED_BYTES) });
    return read?.buffer.subarray(0, read.bytesRead).includes(0) ?? false;
  } finally {
    await file?.close();
  }
}
