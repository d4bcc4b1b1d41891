import * as vscode from "vscode";
import { Pause } from "../shared/pause";
import { fileName, isFolder } from "./documents";
import { FOLDER_FILES } from "./formats";

/** Many new folders in a row, as from a checkout, cost one search. */
const CALM_MS = 1000;

/** Tells the explorer's menu which folders are models, so that other folders get no entry. */
export function trackSavedModels(): vscode.Disposable {
  const scan = async () => {
    const files = await vscode.workspace.findFiles(
      `**/{${FOLDER_FILES.join(",")}}`,
      "**/{node_modules,site-packages}/**",
    );
    // The menu sees a local folder's native path, and a remote folder's URI path.
    const folders = files
      .map((file) => vscode.Uri.joinPath(file, ".."))
      .flatMap(({ fsPath, path }) => [fsPath, path]);
    await vscode.commands.executeCommand("setContext", "graphdot.savedModelFolders", folders);
  };
  const calm = new Pause(CALM_MS);
  const scanSoon = () => calm.run(scan);
  // A folder that is moved in, or filled at once, is reported without the files in it.
  const onCreated = async (uri: vscode.Uri) => {
    if (FOLDER_FILES.includes(fileName(uri)) || (await isFolder(uri))) scanSoon();
  };
  const watcher = vscode.workspace.createFileSystemWatcher("**", false, true, true);
  void scan();
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(onCreated),
    vscode.workspace.onDidChangeWorkspaceFolders(scanSoon),
  );
}
