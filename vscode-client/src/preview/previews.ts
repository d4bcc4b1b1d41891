import * as vscode from "vscode";
import { activeFile, fileName, hasTextExtension, sameUri } from "../documents";
import type { Server } from "../server";
import { chooseBaseline, comparisonTitle, isAllowed, NEEDS_TRUST } from "./baseline";
import { PinStore } from "./pins";
import { Preview } from "./preview";

const PANEL = "graphdot.previewPanel";
const EDITORS = [
  { viewType: "graphdot.model", files: /\.(onnx|pb)$/i },
  { viewType: "graphdot.checkpoint", files: /\.meta$|\.tfevents\./i },
];
/** VS Code does not hand a longer text to extensions, so opening it beside the picture would gain nothing. */
const LARGEST_SYNCED_BYTES = 50 * 1024 ** 2;
/** A hidden preview keeps its picture, so that switching tabs costs no drawing. */
const PANEL_OPTIONS = { retainContextWhenHidden: true };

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
    const editor: vscode.CustomReadonlyEditorProvider = {
      openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
      resolveCustomEditor: (document, panel) => this.attach(panel, document.uri, true),
    };
    this.subscriptions = vscode.Disposable.from(
      this.pins,
      ...EDITORS.map(({ viewType }) =>
        vscode.window.registerCustomEditorProvider(viewType, editor, {
          webviewOptions: PANEL_OPTIONS,
          supportsMultipleEditorsPerDocument: true,
        }),
      ),
      vscode.window.registerWebviewPanelSerializer(PANEL, {
        deserializeWebviewPanel: (panel, state: { uri?: string; baseline?: string } | undefined) => {
          if (state?.uri) this.attach(panel, vscode.Uri.parse(state.uri), false, state.baseline);
          else panel.dispose();
          return Promise.resolve();
        },
      }),
    );
  }

  get activeUri(): vscode.Uri | undefined {
    return [...this.all].find((preview) => preview.panel.active)?.uri;
  }

  async open(target?: vscode.Uri): Promise<void> {
    const active = activeFile();
    const uri = target ?? active;
    if (!uri) {
      if (!this.activeUri) void vscode.window.showInformationMessage("Open a graph first, to preview it.");
      return;
    }
    const editor = EDITORS.find(({ files }) => files.test(fileName(uri)));
    if (editor && !hasTextExtension(uri)) {
      await vscode.commands.executeCommand("vscode.openWith", uri, editor.viewType);
      return;
    }
    const besideText = (active !== undefined && sameUri(uri, active)) || (await showText(uri));
    const existing = [...this.all].find((preview) => sameUri(preview.uri, uri) && !preview.baseline);
    if (existing) {
      existing.panel.reveal(undefined, besideText);
      return;
    }
    const viewColumn = besideText ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const place = { viewColumn, preserveFocus: besideText };
    this.attach(
      vscode.window.createWebviewPanel(PANEL, `Preview ${fileName(uri)}`, place, PANEL_OPTIONS),
      uri,
      false,
    );
  }

  /** Shows what changed since `baseline`, which is asked for if it is not given. */
  async compare(target: vscode.Uri | undefined, baseline?: string): Promise<void> {
    const uri = target ?? this.activeUri ?? activeFile();
    if (!uri || !isAllowed(baseline)) {
      void vscode.window.showInformationMessage(uri ? NEEDS_TRUST : "Open a graph first, to compare it.");
      return;
    }
    baseline ??= await chooseBaseline(uri);
    if (!baseline) return;
    // A new panel also takes in a new commit, of which the server gives no news.
    const earlier = [...this.all].find((other) => sameUri(other.uri, uri) && other.baseline === baseline);
    const column = earlier?.panel.viewColumn ?? vscode.ViewColumn.Active;
    const panel = vscode.window.createWebviewPanel(
      PANEL,
      comparisonTitle(uri, baseline),
      column,
      PANEL_OPTIONS,
    );
    this.attach(panel, uri, false, baseline);
    earlier?.panel.dispose();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private attach(panel: vscode.WebviewPanel, uri: vscode.Uri, isEditor: boolean, baseline?: string): void {
    if (!isEditor) panel.iconPath = vscode.Uri.joinPath(this.context.extensionUri, "media", "icon.png");
    this.server.start();
    const preview = new Preview(
      panel,
      uri,
      isEditor,
      this.context.extensionUri,
      this.server,
      this.pins,
      baseline,
    );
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
      this.server.execute("releaseGraph", { uri: uri.toString() }),
    ]);
  }
}

async function showText(uri: vscode.Uri): Promise<boolean> {
  if (!hasTextExtension(uri)) return false;
  if (uri.scheme === "file" && (await vscode.workspace.fs.stat(uri)).size > LARGEST_SYNCED_BYTES)
    return false;
  await vscode.window.showTextDocument(uri, { preview: false });
  return true;
}
