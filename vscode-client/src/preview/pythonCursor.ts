import * as vscode from "vscode";
import { Pause } from "../../shared/pause";
import { showBeside } from "./goToSource";
import { CURSOR_PAUSE_MS } from "./sourceLink";

/** Tells a preview on which line of a Python file the cursor is. */
export class PythonCursor implements vscode.Disposable {
  /** Where it was last. Moving within a line is no news, nor is a move that the preview asked for. */
  private place = "";
  private readonly pause = new Pause(CURSOR_PAUSE_MS);
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    onLine: (source: string, line: number) => void,
  ) {
    this.subscription = vscode.window.onDidChangeTextEditorSelection(({ textEditor, selections, kind }) => {
      const { uri } = textEditor.document;
      const line = selections[0]?.active.line;
      if (line === undefined || !panel.visible || uri.scheme !== "file" || !uri.path.endsWith(".py")) return;
      const isClick = kind === vscode.TextEditorSelectionChangeKind.Mouse;
      if (this.place === placeOf(uri, line) && !isClick) return;
      this.place = placeOf(uri, line);
      this.pause.run(() => onLine(uri.toString(), line));
    });
  }

  async show(file: vscode.Uri, line?: number): Promise<void> {
    await showBeside(this.panel.viewColumn, file, line);
    this.pause.cancel();
    this.place = placeOf(file, line ?? -1);
  }

  dispose(): void {
    this.pause.cancel();
    this.subscription.dispose();
  }
}

function placeOf(file: vscode.Uri, line: number): string {
  return `${file.toString()}:${line}`;
}
