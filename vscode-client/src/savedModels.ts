import * as vscode from "vscode";
import { Pause } from "../shared/pause";
import { isFolder } from "./documents";
import { FOLDER_FILES } from "./formats";

/** Many new folders in a row, as from a checkout, cost one search. */
const CALM_MS = 1000;

/** The folder that this file makes a model. In a Core ML package, the file lies some levels down. */
function folderOf(file: vscode.Uri): vscode.Uri | undefined {
  const name = FOLDER_FILES.find((each) => file.path.endsWith(`/${each}`));
  return name ? vscode.Uri.joinPath(file, ...name.split("/").map(() => "..")) : undefined;
}

/** Tells the explorer's menu which folders are models, so that other folders get no entry. */
export function trackSavedModels(): vscode.Disposable {
  const scan = async () => {
    const files = await vscode.workspace.findFiles(
      `**/{${FOLDER_FILES.join(",")}}`,
      "**/{node_modules,site-packages}/**",
    );
    // The menu sees a local folder's native path, and a remote folder's URI path.
    const folders = files
      .flatMap((file) => folderOf(file) ?? [])
      .flatMap(({ fsPath, path }) => [fsPath, path]);
    await vscode.commands.executeCommand("setContext", "graphdot.savedModelFolders", folders);
  };
  const calm = new Pause(CALM_MS);
  const scanSoon = () => calm.run(scan);
  // A folder that is moved in, or filled at once, is reported without the files in it.
  const onCreated = async (uri: vscode.Uri) => {
    if (folderOf(uri) || (await isFolder(uri))) scanSoon();
  };
  const watcher = vscode.workspace.createFileSystemWatcher("**", false, true, true);
  void scan();
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(onCreated),
    vscode.workspace.onDidChangeWorkspaceFolders(scanSoon),
  );
}
