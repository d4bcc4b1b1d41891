import * as vscode from "vscode";
import { Pause } from "../shared/pause";
import { messageOf } from "../shared/wording";
import { activeFile, fileName, hasTextExtension, isFolder, sameUri, TEXT_SCHEME } from "./documents";
import { showError, showInfo } from "./notifications";
import type { Server } from "./server/server";

const SUFFIX = ".pbtxt";
/** An exporter writes in many steps, and only the last is worth reading. */
const SETTLE_MS = 300;

/** "Open as Text": a binary model as a read-only document that follows its file. */
export class TextViews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  private readonly watches = new Map<string, vscode.Disposable>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(TEXT_SCHEME, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        this.watches.get(uri.toString())?.dispose();
        this.watches.delete(uri.toString());
      }),
    );
  }

  async open(model = activeFile()): Promise<void> {
    if (!model) {
      void showInfo("Open a binary model first, such as an .onnx or a .pb file.");
      return;
    }
    const isText = model.scheme !== "file" || hasTextExtension(model);
    const uri = isText ? model : model.with({ scheme: TEXT_SCHEME, path: model.path + SUFFIX });
    try {
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument(uri), { preview: false });
    } catch (error) {
      // VS Code puts its own sentence, with the whole URI, before the server's.
      const cause = messageOf(error).replace(/^cannot open \S+ Detail: /, "");
      void showError(`Cannot open ${fileName(model)} as text: ${cause}`);
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri, token: vscode.CancellationToken): Promise<string> {
    const model = uri.with({ scheme: "file", path: uri.path.slice(0, -SUFFIX.length) });
    // The watch starts first, so that a change during the read is not missed.
    const wholeFolder = await isFolder(model);
    if (!this.watches.has(uri.toString()))
      this.watches.set(uri.toString(), this.watch(model, wholeFolder, uri));
    const text = await this.server.execute<{ content: string }>(
      "graphText",
      { uri: model.toString() },
      token,
    );
    return text.content;
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...this.watches.values()).dispose();
  }

  private watch(model: vscode.Uri, wholeFolder: boolean, view: vscode.Uri): vscode.Disposable {
    // The whole folder is watched: a file's name may hold glob characters, and exporters rename over it.
    const folder = wholeFolder ? model : vscode.Uri.joinPath(model, "..");
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, "*"));
    const settling = new Pause(SETTLE_MS);
    const refresh = (file: vscode.Uri) => {
      if (wholeFolder || sameUri(file, model)) settling.run(() => this.changed.fire(view));
    };
    return vscode.Disposable.from(watcher, watcher.onDidChange(refresh), watcher.onDidCreate(refresh));
  }
}
