import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { SNIFFED, TEXT_FILES, TEXT_PATTERNS } from "./formats";

/** The scheme of the text of a binary model. */
export const TEXT_SCHEME = "graphdot-text";
const TEXT_SUFFIX = ".pbtxt";

export function textOf(model: vscode.Uri): vscode.Uri {
  return model.with({ scheme: TEXT_SCHEME, path: model.path + TEXT_SUFFIX });
}

/** The binary that a text is of. Any other file is its own model. */
export function modelOf(text: vscode.Uri): vscode.Uri {
  if (text.scheme !== TEXT_SCHEME) return text;
  const hasSuffix = text.path.endsWith(TEXT_SUFFIX);
  return text.with({ scheme: "file", path: hasSuffix ? text.path.slice(0, -TEXT_SUFFIX.length) : text.path });
}

/** Other extensions claim these files too, so the language id alone would miss some. */
export const DOCUMENTS = [
  ...TEXT_PATTERNS.map((pattern) => ({ scheme: "file", pattern: `**/${pattern}` })),
  ...["file", "untitled"].flatMap((scheme) => ["pbtxt", "onnxtxt"].map((language) => ({ scheme, language }))),
  ...SNIFFED.map(({ language }) => ({ scheme: "file", language })),
  { scheme: TEXT_SCHEME },
];

export function isGraphDocument(document: vscode.TextDocument): boolean {
  return vscode.languages.match(DOCUMENTS, document) > 0;
}

export function hasTextExtension(uri: vscode.Uri): boolean {
  return [TEXT_FILES, ...SNIFFED.map(({ files }) => files)].some((files) => files.test(fileName(uri)));
}

export function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => sameUri(document.uri, uri));
}

/** Asks the tab, since a custom editor or a text too large to sync has no `activeTextEditor`. */
export function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom
    ? input.uri
    : vscode.window.activeTextEditor?.document.uri;
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

export function visibleEditor(uri: vscode.Uri): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(({ document }) => sameUri(document.uri, uri));
}

/** Where a text is on show already, or else a column other than the model's. */
export function columnFor(text: vscode.Uri, model: vscode.ViewColumn | undefined): vscode.ViewColumn {
  const first = vscode.ViewColumn.One;
  return visibleEditor(text)?.viewColumn ?? (model === first ? vscode.ViewColumn.Beside : first);
}

/**
 * Unlike `showTextDocument`, this also opens a text that is too large to sync, and lets go of it when its tab
 * closes. A text that is held without a tab may miss changes on disk, and hides them from the server.
 */
export function openInTextEditor(
  text: vscode.Uri,
  options?: vscode.TextDocumentShowOptions,
): Thenable<unknown> {
  return vscode.commands.executeCommand("vscode.openWith", text, "default", options);
}

export function sameUri(a: vscode.Uri, b: vscode.Uri): boolean {
  return a.toString() === b.toString();
}

export function fileName(uri: vscode.Uri): string {
  return path.posix.basename(uri.path);
}

/** Where a save dialog starts: beside the file, or for a text that has none, in the workspace. */
export function besideFile(uri: vscode.Uri, name: string): vscode.Uri {
  const folder =
    uri.scheme === "untitled"
      ? (vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(os.homedir()))
      : vscode.Uri.joinPath(uri.with({ scheme: "file", query: "" }), "..");
  return vscode.Uri.joinPath(folder, name);
}

export function isFolder(uri: vscode.Uri): Thenable<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    ({ type }) => (type & vscode.FileType.Directory) !== 0,
    () => false,
  );
}
