import * as path from "node:path";
import * as vscode from "vscode";
import { Pause } from "../shared/pause";
import { messageOf } from "../shared/wording";
import {
  activeFile,
  allTabs,
  fileName,
  hasTextExtension,
  isFolder,
  modelOf,
  sameUri,
  TEXT_SCHEME,
} from "./documents";
import { FOLDER_FILES } from "./formats";
import { changeTime, exists, textFor } from "./modelFiles";
import { showError, showInfo } from "./notifications";
import type { Server } from "./server/server";
import { isOfSourceControl, isVersion } from "./versions";

/** An exporter writes in many steps, and only the last is worth reading. */
const SETTLE_MS = 300;
/** See `stat`. */
const SIZE_SPREAD = 65521;

interface Text {
  content: string;
  editable: boolean;
}

/**
 * "Open as Text": a binary model as a document that follows its file, and whose saving writes the binary.
 *
 * As a file system it gets all that VS Code does for files: the dirty mark, Revert, the question when the
 * file has changed on disk, and the return of unsaved edits after a reload.
 */
export class TextViews implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;

  /** The text of each model as its file was at `time`. */
  private readonly texts = new Map<string, { time: number; text: Promise<Text> }>();
  /** Save As first makes an empty file, which no model can be. */
  private readonly begun = new Set<string>();
  private readonly watches = new Map<string, vscode.Disposable>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly server: Server) {
    const isCaseSensitive = process.platform === "linux";
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(TEXT_SCHEME, this, { isCaseSensitive }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        this.texts.delete(uri.toString());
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
    if (isVersion(model) || isOfSourceControl(model)) {
      void showInfo(`This ${fileName(model)} is in Git, and only a file on disk opens as text.`);
      return;
    }
    try {
      const uri = await textFor(model);
      // VS Code would put its own sentences around the cause.
      if (uri.scheme === TEXT_SCHEME) await this.readFile(uri);
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument(uri), { preview: false });
    } catch (error) {
      void showError(`Cannot open ${fileName(model)} as text: ${messageOf(error)}`);
    }
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    if (this.begun.has(uri.toString())) return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 };
    const isText = hasTextExtension(uri);
    if (!isText && (await isFolder(modelOf(uri)))) return vscode.workspace.fs.stat(modelOf(uri));
    const time = await changeTime(uri);
    const text = isText ? await this.text(uri, time).catch(() => undefined) : undefined;
    // VS Code asks before it overwrites a newer file only if the size differs too, and new weights keep theirs.
    const size = (text?.content.length ?? 0) + (time % SIZE_SPREAD);
    const permissions = text && !text.editable ? vscode.FilePermission.Readonly : undefined;
    return { type: vscode.FileType.File, ctime: time, mtime: time, size, permissions };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    if (this.begun.has(uri.toString())) return new Uint8Array();
    // The watch starts first, so that a change during the read is not missed.
    if (!this.watches.has(uri.toString())) this.watches.set(uri.toString(), this.follow(uri));
    return Buffer.from((await this.text(uri, await changeTime(uri))).content);
  }

  async writeFile(uri: vscode.Uri, bytes: Uint8Array): Promise<void> {
    const target = modelOf(uri);
    const content = new TextDecoder().decode(bytes);
    const source = savedAs(uri, content);
    if (!content && !(await exists(target))) {
      this.begun.add(uri.toString());
      return;
    }
    if (source && !path.posix.extname(target.path) && !FOLDER_FILES.includes(fileName(source))) {
      throw new Error(
        `a model is saved under its own kind of name, such as ${fileName(target)}${path.posix.extname(source.path)}`,
      );
    }
    // VS Code has asked already, both about a file that changed and about a name that is taken.
    const argument = { uri: (source ?? target).toString(), target: target.toString(), content, force: true };
    const { notes } = await this.server
      .execute<{ notes: string[] }>("saveText", argument)
      .catch((error: unknown) => {
        throw new Error(messageOf(error));
      });
    this.begun.delete(uri.toString());
    const text = Promise.resolve({ content, editable: true });
    this.texts.set(uri.toString(), { time: await changeTime(uri), text });
    if (notes.length) void showInfo(notes.join(" "));
  }

  /** For the dialog of Save As. */
  readDirectory(uri: vscode.Uri): Thenable<[string, vscode.FileType][]> {
    return vscode.workspace.fs.readDirectory(uri.with({ scheme: "file" }));
  }

  createDirectory(uri: vscode.Uri): Thenable<void> {
    return vscode.workspace.fs.createDirectory(uri.with({ scheme: "file" }));
  }

  delete(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  /** VS Code watches only what is on show. `follow` does it for as long as a text is open. */
  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...this.watches.values()).dispose();
  }

  private text(uri: vscode.Uri, time: number): Promise<Text> {
    const key = uri.toString();
    let known = this.texts.get(key);
    if (known?.time !== time) {
      const text = this.server.execute<Text>("graphText", { uri: modelOf(uri).toString() });
      this.texts.set(key, (known = { time, text }));
      text.catch(() => this.texts.delete(key));
    }
    return known.text;
  }

  private follow(view: vscode.Uri): vscode.Disposable {
    // The whole folder is watched: a file's name may hold glob characters, and exporters rename over it.
    const model = modelOf(view);
    const pattern = new vscode.RelativePattern(vscode.Uri.joinPath(model, ".."), "*");
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    const settling = new Pause(SETTLE_MS);
    const refresh = (file: vscode.Uri) => {
      if (sameUri(file, model))
        settling.run(() => this.changed.fire([{ type: vscode.FileChangeType.Changed, uri: view }]));
    };
    return vscode.Disposable.from(watcher, watcher.onDidChange(refresh), watcher.onDidCreate(refresh));
  }
}

/** In Save As, the model that has the weights. Its text is the active one, and the target has no tab yet. */
function savedAs(uri: vscode.Uri, content: string): vscode.Uri | undefined {
  if (allTabs().some(({ input }) => input instanceof vscode.TabInputText && sameUri(input.uri, uri)))
    return undefined;
  const active = vscode.window.activeTextEditor?.document;
  return active?.uri.scheme === TEXT_SCHEME && active.getText() === content ? modelOf(active.uri) : undefined;
}
