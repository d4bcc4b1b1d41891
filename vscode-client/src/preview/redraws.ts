import * as vscode from "vscode";
import { Pause } from "../../shared/pause";
import type { ChangeReason } from "../../shared/protocol";
import { openDocument, TEXT_SCHEME } from "../documents";
import { previewSettings } from "../settings";

/** A pause in typing that is worth a new picture. */
const TYPING_PAUSE_MS = 250;

/** Decides which changes to a file are worth a new picture, and when. */
export class Redraws implements vscode.Disposable {
  /** The version of the text that was last sent to be drawn. */
  private drawnVersion?: number;
  /** What happened while the preview was hidden. Each kind asks something else of it. */
  private readonly missed = new Set<ChangeReason>();
  /** Once the text was edited from here, the picture keeps up with it, and so with an undo. */
  private isEditing = false;
  private readonly typing = new Pause(TYPING_PAUSE_MS);
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly uri: vscode.Uri,
    private readonly panel: vscode.WebviewPanel,
    private readonly draw: (reason: ChangeReason) => void,
  ) {
    this.subscription = panel.onDidChangeViewState(() => {
      if (!panel.visible) return;
      for (const reason of this.missed) draw(reason);
      this.missed.clear();
    });
  }

  noteDrawing(): void {
    this.drawnVersion = openDocument(this.uri)?.version;
  }

  followEdits(): void {
    this.isEditing = true;
  }

  noteChange(reason: ChangeReason): void {
    if (reason === "edited") {
      this.typing.run(() => {
        if (this.followsText()) this.drawIfVisible(reason);
      });
    } else if (reason === "shapes") {
      if (this.followsText() || this.drawnVersion === openDocument(this.uri)?.version)
        this.drawIfVisible(reason);
    } else {
      this.typing.cancel();
      this.drawIfVisible(reason);
    }
  }

  dispose(): void {
    this.typing.cancel();
    this.subscription.dispose();
  }

  /** An edit that leaves no unsaved text is a revert, or a reload of a file that changed on disk. */
  private followsText(): boolean {
    const isLive = this.isEditing || this.uri.scheme === TEXT_SCHEME;
    return isLive || !openDocument(this.uri)?.isDirty || previewSettings(this.uri).renderWhileTyping;
  }

  private drawIfVisible(reason: ChangeReason): void {
    if (this.panel.visible) this.draw(reason);
    else this.missed.add(reason);
  }
}
