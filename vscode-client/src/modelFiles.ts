// The file on disk behind a model, which may be a folder, and behind its text.

import * as fs from "node:fs/promises";
import * as vscode from "vscode";
import { hasTextExtension, isFolder, modelOf, textOf } from "./documents";
import { FOLDER_FILES } from "./formats";

/** The text in which a model is edited: its own file, if that is text. */
export async function textFor(model: vscode.Uri): Promise<vscode.Uri> {
  const file = model.scheme === "file" ? await graphFile(model) : model;
  return file.scheme !== "file" || hasTextExtension(file) ? file : textOf(file);
}

/** A folder's text is that of the file in it, so that one model has one text. */
async function graphFile(model: vscode.Uri): Promise<vscode.Uri> {
  for (const name of (await isFolder(model)) ? FOLDER_FILES : []) {
    if (await exists(vscode.Uri.joinPath(model, name))) return vscode.Uri.joinPath(model, name);
  }
  return model;
}

/** Also of a rename, by which an older file may have taken the model's place. */
export async function changeTime(view: vscode.Uri): Promise<number> {
  const status = await fs.stat((await graphFile(modelOf(view))).fsPath).catch(() => {
    throw vscode.FileSystemError.FileNotFound(view);
  });
  return Math.round(Math.max(status.mtimeMs, status.ctimeMs));
}

export function exists(uri: vscode.Uri): Promise<boolean> {
  return fs.stat(uri.fsPath).then(
    () => true,
    () => false,
  );
}
