import * as vscode from "vscode";
import { Pause } from "../../shared/pause";
import { allTabs, fileName, openDocument, sameUri, textOf } from "../documents";
import { showInfo } from "../notifications";
import type { Server } from "../server/server";
import { isLfsPointer, isOfSourceControl } from "../versions";

/** A text's dirty mark comes a moment after the change that causes it. */
const SETTLE_MS = 60;

/**
 * A binary model in its tab. Its unsaved edits are those of its text, which is the one document.
 *
 * VS Code keeps a dirty mark and an undo stack for each of the two, so this one mirrors the text's.
 */
export class ModelDocument implements vscode.CustomDocument {
  private readonly textUri: vscode.Uri;
  /** The text at the top of the undo stack, and as it was last saved. Both are unknown until it is opened. */
  private known?: string;
  private saved?: string;
  /** Whether the top of the undo stack stands for typing, which then goes on without further entries. */
  private isTyping = false;
  private changing = 0;
  private readonly settling = new Pause(SETTLE_MS);
  private readonly subscriptions: vscode.Disposable;

  constructor(
    readonly uri: vscode.Uri,
    private readonly server: Server,
    private readonly onEdit: (edit: vscode.CustomDocumentEditEvent<ModelDocument>) => void,
  ) {
    this.textUri = textOf(uri);
    const notice = ({ uri }: vscode.TextDocument) => {
      if (sameUri(uri, this.textUri)) this.settling.run(() => this.mirror());
    };
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument(({ document }) => notice(document)),
      vscode.workspace.onDidOpenTextDocument(notice),
      vscode.workspace.onDidSaveTextDocument(notice),
      vscode.workspace.onDidCloseTextDocument(notice),
    );
  }

  /** Takes up the edits that its text has already, as after a reload of the window. */
  async catchUp(hasBackup: boolean): Promise<void> {
    const text = hasBackup ? await this.text() : openDocument(this.textUri);
    if (text?.isDirty) this.settling.run(() => this.mirror());
    else this.known = this.saved = text?.getText();
  }

  text(): Thenable<vscode.TextDocument> {
    return vscode.workspace.openTextDocument(this.textUri);
  }

  /** Makes a change to the text one step of this tab's undo stack. */
  async edit(label: string, change: (text: vscode.TextDocument) => Promise<unknown>): Promise<void> {
    await this.withText(async (text) => {
      const before = text.getText();
      if (!text.isDirty) this.saved = before;
      await change(text);
      if (text.getText() !== before) this.push(label, before);
    });
  }

  async save(): Promise<void> {
    const text = openDocument(this.textUri);
    // The text has said why, with the choices that there are.
    if (text?.isDirty && !(await text.save())) throw new vscode.CancellationError();
  }

  async saveAs(target: vscode.Uri, token: vscode.CancellationToken): Promise<void> {
    if (sameUri(target, this.uri)) return this.save();
    if (isOfSourceControl(this.uri)) return copyFromGit(this.uri, target);
    const text = openDocument(this.textUri);
    const { inText } = await this.server.execute<{ inText: boolean }>("listEdits", {
      uri: this.uri.toString(),
      key: "",
    });
    if (!inText) return vscode.workspace.fs.copy(this.uri, target, { overwrite: true });
    // The dialog has asked before it gives the name of a file that exists.
    const files = { uri: this.uri.toString(), target: target.toString(), force: true };
    const { notes } = text?.isDirty
      ? await this.server.execute<{ notes: string[] }>(
          "saveText",
          { ...files, content: text.getText() },
          token,
        )
      : await this.server.execute<{ notes: string[] }>("editGraph", { ...files, edits: [] }, token);
    if (notes.length) void showInfo(`${fileName(target)}: ${notes.join(" ")}`);
    await this.revert();
  }

  /** Only the text on show can be reverted. */
  async revert(): Promise<void> {
    if (!openDocument(this.textUri)?.isDirty) return;
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    await this.withText(async (text) => {
      const editor = await vscode.window.showTextDocument(text, { preview: false });
      if (vscode.window.activeTextEditor === editor) {
        await vscode.commands.executeCommand("workbench.action.files.revert", this.textUri);
      }
    });
    const input = activeTab?.input;
    if (input instanceof vscode.TabInputCustom && sameUri(input.uri, this.uri) && this.tabs().length) {
      await vscode.commands.executeCommand(
        "vscode.openWith",
        this.uri,
        input.viewType,
        activeTab?.group.viewColumn,
      );
    }
  }

  dispose(): void {
    this.settling.cancel();
    this.subscriptions.dispose();
  }

  /** Follows what was done in the text itself: typing, saving, reverting or closing. */
  private async mirror(): Promise<void> {
    if (this.changing) return;
    const text = openDocument(this.textUri);
    if (!text?.isDirty) {
      this.known = this.saved = text?.getText();
      this.isTyping = false;
      // There is nothing to write, and saving is the one way to clear the mark.
      if (this.tabs().some((tab) => tab.isDirty)) await vscode.workspace.save(this.uri);
    } else if (!this.isTyping && text.getText() !== this.known) {
      this.isTyping = true;
      this.saved ??= new TextDecoder().decode(await vscode.workspace.fs.readFile(this.textUri));
      this.push("Typing", this.known ?? this.saved);
    }
  }

  private push(label: string, before: string): void {
    let other = before;
    const swap = () =>
      this.withText(async (text) => {
        const now = text.getText();
        await replaceText(text, other);
        // Back at what the file holds, saving writes nothing, and clears the text's mark.
        if (other === this.saved) await text.save();
        other = now;
      });
    this.onEdit({ document: this, label, undo: swap, redo: swap });
  }

  private async withText(change: (text: vscode.TextDocument) => Promise<void>): Promise<void> {
    this.changing++;
    try {
      const text = await this.text();
      await change(text);
      this.known = text.getText();
      this.isTyping = false;
    } finally {
      this.changing--;
    }
  }

  private tabs(): vscode.Tab[] {
    return allTabs().filter(
      ({ input }) => input instanceof vscode.TabInputCustom && sameUri(input.uri, this.uri),
    );
  }
}

async function copyFromGit(uri: vscode.Uri, target: vscode.Uri): Promise<void> {
  const contents = await vscode.workspace.fs.readFile(uri);
  if (isLfsPointer(contents))
    throw new Error("Git holds only its LFS pointer. Fetch this version with `git restore --source`.");
  await vscode.workspace.fs.writeFile(target, contents);
}

/** Replaces only what lies between the first difference and the last. */
async function replaceText(text: vscode.TextDocument, wanted: string): Promise<void> {
  const now = text.getText();
  const most = Math.min(now.length, wanted.length);
  let [head, tail] = [0, 0];
  while (head < most && now[head] === wanted[head]) head++;
  while (tail < most - head && now[now.length - 1 - tail] === wanted[wanted.length - 1 - tail]) tail++;
  // Whole lines, so that no line end and no character is cut in two.
  const start = new vscode.Position(text.positionAt(head).line, 0);
  const end = text.validatePosition(new vscode.Position(text.positionAt(now.length - tail).line + 1, 0));
  const edit = new vscode.WorkspaceEdit();
  const replacement = wanted.slice(text.offsetAt(start), wanted.length - (now.length - text.offsetAt(end)));
  edit.replace(text.uri, new vscode.Range(start, end), replacement);
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error("the text could not be changed");
}
