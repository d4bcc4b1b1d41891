import * as vscode from "vscode";
import { Pause } from "../../shared/pause";
import type { Position, Range } from "../../shared/protocol";
import { columnFor, openInTextEditor, sameUri, visibleEditor } from "../documents";

/** Holding an arrow key asks about the line where it stops, not about each one on the way. */
export const CURSOR_PAUSE_MS = 80;

/** Ties a preview to the cursor in its text, in both directions. */
export class SourceLink implements vscode.Disposable {
  /** The selection that the preview asked for, which must not be echoed back to it. */
  private placed?: vscode.Selection;
  private editedAt = 0;
  private readonly pause = new Pause(CURSOR_PAUSE_MS);
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly uri: vscode.Uri,
    private readonly panel: vscode.WebviewPanel,
    onCursor: (position: Position, typing: boolean) => void,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (sameUri(document.uri, uri) && contentChanges.length) this.editedAt = Date.now();
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, selections: [selection] }) => {
        if (!selection || !sameUri(textEditor.document.uri, uri) || !panel.visible) return;
        this.pause.cancel();
        if (this.placed?.isEqual(selection)) return;
        this.placed = undefined;
        const { line, character } = selection.active;
        const movedAt = Date.now();
        this.pause.run(() => onCursor({ line, character }, this.editedAt > movedAt - CURSOR_PAUSE_MS));
      }),
    );
  }

  /** Moves the cursor. A text that is not on show is opened only if it is to take the focus. */
  async show({ start, end }: Range, takeFocus: boolean): Promise<void> {
    const selection = new vscode.Selection(end.line, end.character, start.line, start.character);
    const editor = visibleEditor(this.uri);
    this.pause.cancel();
    this.placed = selection;
    if (takeFocus) {
      const viewColumn = columnFor(this.uri, this.panel.viewColumn);
      await openInTextEditor(this.uri, { viewColumn, selection });
    } else if (editor) {
      editor.selection = selection;
      editor.revealRange(selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  dispose(): void {
    this.pause.cancel();
    this.subscriptions.dispose();
  }
}
