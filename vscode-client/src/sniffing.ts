import * as vscode from "vscode";
import { fileName } from "./documents";
import { SNIFFED } from "./formats";

const EXAMINED_CHARACTERS = 8192;

/** Gives a model in a common format, such as XML, a language of its own. Other such files are left alone. */
export function sniffLanguages(): vscode.Disposable {
  // A new language opens a document again, and the user may have chosen that one.
  const seen = new Set<string>();
  const sniff = (document: vscode.TextDocument) => {
    const kinds = SNIFFED.filter(({ files }) => files.test(fileName(document.uri)));
    if (!kinds.length || document.uri.scheme !== "file" || seen.has(document.uri.toString())) return;
    seen.add(document.uri.toString());
    const head = document.getText(
      new vscode.Range(document.positionAt(0), document.positionAt(EXAMINED_CHARACTERS)),
    );
    const kind = kinds.find(({ start }) => start.test(head));
    if (kind) void vscode.languages.setTextDocumentLanguage(document, kind.language);
  };
  vscode.workspace.textDocuments.forEach(sniff);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(sniff),
    vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => isClosed && seen.delete(uri.toString())),
  );
}
