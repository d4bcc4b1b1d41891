import * as path from "node:path";
import * as vscode from "vscode";
import type { ExportFormat } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { besideFile, fileName } from "../documents";
import { showError } from "../notifications";

/** Asks where to save the picture on show, and has the server write it in that format. */
export async function exportPicture(
  uri: vscode.Uri,
  format: ExportFormat,
  draw: (destination: object) => Promise<{ content: string }>,
) {
  const target = await vscode.window.showSaveDialog({
    title: "Export Picture",
    defaultUri: besideFile(uri, `${path.posix.parse(fileName(uri)).name}.${format}`),
    filters: { [format.toUpperCase()]: [format] },
  });
  if (!target) return;
  // The server writes whole or not at all, but only to its own disk. The dialog has asked about replacing.
  const onDisk = target.scheme === "file";
  try {
    const { content } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: `Exporting ${fileName(target)}` },
      () => draw(onDisk ? { target: target.toString(), force: true } : {}),
    );
    if (onDisk) return;
    await vscode.workspace.fs.writeFile(target, Buffer.from(content, format === "png" ? "base64" : "utf8"));
  } catch (error) {
    void showError(`Cannot export ${fileName(target)}: ${messageOf(error)}`);
  }
}
