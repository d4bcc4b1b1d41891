import * as vscode from "vscode";

const GRAPH_FILES = "**/saved_model.{pb,pbtxt}";

/** Tells the explorer's menu which folders are SavedModels, so that other folders get no entry. */
export function trackSavedModels(): vscode.Disposable {
  const folders = new Set<string>();
  const add = (files: vscode.Uri[]) => {
    for (const file of files) {
      const folder = vscode.Uri.joinPath(file, "..");
      // The menu sees a local folder's native path, and a remote folder's URI path.
      folders.add(folder.fsPath).add(folder.path);
    }
    void vscode.commands.executeCommand("setContext", "graphdot.savedModelFolders", [...folders]);
  };
  const scan = () =>
    void vscode.workspace.findFiles(GRAPH_FILES, "**/{node_modules,site-packages}/**").then(add);
  const watcher = vscode.workspace.createFileSystemWatcher(GRAPH_FILES, false, true, true);
  scan();
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate((file) => add([file])),
    vscode.workspace.onDidChangeWorkspaceFolders(scan),
  );
}
