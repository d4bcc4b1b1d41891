import * as vscode from "vscode";
import type { Server } from "../server/server";
import { ModelDocument } from "./modelDocument";

/** The custom editor of binary models. */
export class ModelEditors implements vscode.CustomEditorProvider<ModelDocument> {
  private readonly edited = new vscode.EventEmitter<vscode.CustomDocumentEditEvent<ModelDocument>>();
  readonly onDidChangeCustomDocument = this.edited.event;

  constructor(
    private readonly server: Server,
    readonly resolveCustomEditor: (document: ModelDocument, panel: vscode.WebviewPanel) => void,
  ) {}

  openCustomDocument(uri: vscode.Uri, { backupId }: vscode.CustomDocumentOpenContext): ModelDocument {
    // Its panel comes a round trip later.
    this.server.start();
    const document = new ModelDocument(uri, this.server, (edit) => this.edited.fire(edit));
    void document.catchUp(backupId !== undefined);
    return document;
  }

  saveCustomDocument(document: ModelDocument): Promise<void> {
    return document.save();
  }

  saveCustomDocumentAs(
    document: ModelDocument,
    target: vscode.Uri,
    token: vscode.CancellationToken,
  ): Promise<void> {
    return document.saveAs(target, token);
  }

  revertCustomDocument(document: ModelDocument): Promise<void> {
    return document.revert();
  }

  /** VS Code backs the text up, so there is nothing more to keep. */
  backupCustomDocument(document: ModelDocument): Promise<vscode.CustomDocumentBackup> {
    return Promise.resolve({ id: document.uri.toString(), delete: () => undefined });
  }
}
