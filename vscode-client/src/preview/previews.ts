import * as vscode from "vscode";
import {
  activeFile,
  fileName,
  hasTextExtension,
  isGraphDocument,
  modelOf,
  openInTextEditor,
  sameUri,
} from "../documents";
import { EDITORS } from "../formats";
import { showInfo } from "../notifications";
import type { Server } from "../server/server";
import { forServer, isOfSourceControl, NEEDS_TRUST, runsGit } from "../versions";
import { chooseBaseline, titleOf } from "./baseline";
import { goToSource, showBeside } from "./goToSource";
import { ModelEditors } from "./modelEditors";
import { loadPage } from "./page";
import { PinStore } from "./pins";
import { Preview, type Subject } from "./preview";
import { SourceControl } from "./sourceControl";

const PANEL = "graphdot.previewPanel";
/** VS Code does not hand a longer text to extensions, so opening it beside the picture would gain nothing. */
const LARGEST_SYNCED_BYTES = 50 * 1024 ** 2;
/** A hidden preview keeps its picture, so that switching tabs costs no drawing. */
const PANEL_OPTIONS = { retainContextWhenHidden: true };

interface Place {
  viewColumn: vscode.ViewColumn;
  preserveFocus?: boolean;
}

/** Opens previews, beside a text or as a binary model's editor, and restores them after a reload. */
export class Previews implements vscode.Disposable {
  private readonly all = new Set<Preview>();
  private readonly pins: PinStore;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    this.pins = new PinStore(context.workspaceState, server);
    // The focus stays in Source Control's list, so that its keys go on to the next file.
    const sourceControl = new SourceControl((subject, viewColumn) =>
      this.show(subject, { viewColumn, preserveFocus: true }),
    );
    const editor = new ModelEditors(server, (binary, panel) => {
      const { uri } = binary;
      this.attach(panel, {
        uri: forServer(uri),
        isEditor: true,
        binary: isOfSourceControl(uri) ? undefined : binary,
      });
      sourceControl.notice(uri, panel);
    });
    this.subscriptions = vscode.Disposable.from(
      this.pins,
      sourceControl,
      ...EDITORS.map(({ viewType }) =>
        vscode.window.registerCustomEditorProvider(viewType, editor, {
          webviewOptions: PANEL_OPTIONS,
          supportsMultipleEditorsPerDocument: true,
        }),
      ),
      vscode.window.registerWebviewPanelSerializer(PANEL, {
        deserializeWebviewPanel: (panel, state: { uri?: string; baseline?: string } | undefined) => {
          if (state?.uri) this.attach(panel, { uri: vscode.Uri.parse(state.uri), baseline: state.baseline });
          else panel.dispose();
          return Promise.resolve();
        },
      }),
    );
  }

  get activeUri(): vscode.Uri | undefined {
    return this.active?.uri;
  }

  async open(target?: vscode.Uri): Promise<void> {
    const active = activeFile();
    const uri = target ?? active;
    if (!uri) {
      if (!this.activeUri) void showInfo("Open a graph first, to preview it.");
      return;
    }
    const editor = EDITORS.find(({ files }) => files.test(fileName(uri)));
    if (editor && !hasTextExtension(uri)) {
      await vscode.commands.executeCommand("vscode.openWith", uri, editor.viewType);
      return;
    }
    const besideText = (active !== undefined && sameUri(uri, active)) || (await showText(uri));
    const shown = forServer(uri);
    const existing = [...this.all].find((preview) => sameUri(preview.uri, shown) && !preview.baseline);
    if (existing) {
      existing.panel.reveal(undefined, besideText);
      return;
    }
    const viewColumn = besideText ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    this.createPanel({ viewColumn, preserveFocus: besideText }, { uri: shown });
  }

  /** Unlike `open`, it leaves the focus alone where there is a preview already. */
  async ensureOpen(uri: vscode.Uri): Promise<void> {
    if (!this.of(uri).some((preview) => !preview.baseline)) await this.open(uri);
  }

  /** Shows what changed since `baseline`, which is asked for if it is not given. */
  async compare(target: vscode.Uri | undefined, baseline?: string): Promise<void> {
    const shown = target ?? this.activeUri ?? activeFile();
    const uri = shown && forServer(shown);
    if (!uri || (!vscode.workspace.isTrusted && runsGit({ uri: uri.toString(), old: baseline }))) {
      void showInfo(uri ? NEEDS_TRUST : "Open a graph first, to compare it.");
      return;
    }
    baseline ??= await chooseBaseline(uri);
    if (baseline) this.show({ uri, baseline });
  }

  /** From the selection of the active preview, or from the cursor in a model's text. */
  async goToSource(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (this.active) this.active.goToSource();
    else if (editor && isGraphDocument(editor.document)) {
      const { line, character } = editor.selection.active;
      await goToSource(this.server, editor.document.uri, { position: { line, character } }, (file, at) =>
        showBeside(editor.viewColumn, file, at),
      );
    } else void showInfo("Select a node of a model first, to go to its source.");
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private get active(): Preview | undefined {
    return [...this.all].find(({ panel }) => panel.active);
  }

  /** The previews of a model, and of its text if it is a binary. */
  private of(uri: vscode.Uri): Preview[] {
    return [...this.all].filter((preview) => sameUri(modelOf(preview.uri), modelOf(uri)));
  }

  /** In the panel that has it already, if there is one. */
  private show(subject: Subject, { viewColumn, preserveFocus }: Partial<Place> = {}): void {
    const earlier = [...this.all].find(
      ({ uri, baseline, isEditor }) =>
        !isEditor && sameUri(uri, subject.uri) && baseline === subject.baseline,
    );
    if (earlier) {
      earlier.panel.reveal(viewColumn, preserveFocus);
      // Nothing tells that an object of Git LFS has been fetched.
      earlier.noteChange("disk");
    } else this.createPanel({ viewColumn: viewColumn ?? vscode.ViewColumn.Active, preserveFocus }, subject);
  }

  private createPanel(place: Place, subject: Subject): void {
    const title = titleOf(subject.uri, subject.baseline);
    this.attach(vscode.window.createWebviewPanel(PANEL, title, place, PANEL_OPTIONS), subject);
  }

  private attach(panel: vscode.WebviewPanel, subject: Subject): void {
    const { extensionUri } = this.context;
    if (!subject.isEditor) panel.iconPath = vscode.Uri.joinPath(extensionUri, "media", "icon.png");
    this.server.start();
    const preview = new Preview(panel, subject, this.server, this.pins);
    loadPage(panel.webview, vscode.Uri.joinPath(extensionUri, "dist"));
    this.all.add(preview);
    panel.onDidDispose(() => {
      preview.dispose();
      this.all.delete(preview);
      const used = [...this.all].flatMap((other) => other.files);
      for (const file of preview.files) {
        if (!used.some((other) => sameUri(other, file))) void this.release(file);
      }
    });
  }

  private async release(uri: vscode.Uri): Promise<void> {
    // A server that is not running holds nothing to release.
    await Promise.allSettled([
      this.pins.clear(uri),
      this.of(uri).length ? undefined : this.server.execute("clearNodeData", { uri: uri.toString() }),
      this.server.execute("releaseGraph", { uri: uri.toString() }),
    ]);
  }
}

async function showText(uri: vscode.Uri): Promise<boolean> {
  if (!hasTextExtension(uri)) return false;
  if (uri.scheme === "file" && (await vscode.workspace.fs.stat(uri)).size > LARGEST_SYNCED_BYTES)
    return false;
  await openInTextEditor(uri, { preview: false });
  return true;
}
