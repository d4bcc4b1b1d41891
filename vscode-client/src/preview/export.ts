import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import type { ExportFormat, Options } from "../../shared/protocol";
import { fileName } from "../documents";
import { messageOf, showError } from "../errors";
import type { Server } from "../server";

/** Asks where to save the picture on show, and has the server draw it in that format. */
export async function exportPicture(server: Server, uri: vscode.Uri, format: ExportFormat, options: Options) {
  const folder =
    uri.scheme === "untitled"
      ? (vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(os.homedir()))
      : vscode.Uri.joinPath(uri.with({ scheme: "file" }), "..");
  const target = await vscode.window.showSaveDialog({
    title: "Export Picture",
    defaultUri: vscode.Uri.joinPath(folder, `${path.parse(fileName(uri)).name}.${format}`),
    filters: { [format.toUpperCase()]: [format] },
  });
  if (!target) return;
  try {
    const { content } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: `Exporting ${fileName(target)}` },
      () => server.execute<{ content: string }>("renderGraph", { uri: uri.toString(), format, options }),
    );
    await vscode.workspace.fs.writeFile(target, Buffer.from(content, format === "png" ? "base64" : "utf8"));
  } catch (error) {
    void showError(`Cannot export ${fileName(target)}: ${messageOf(error)}`);
  }
}
