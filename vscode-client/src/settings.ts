import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Options } from "../shared/protocol";

export function previewSettings(uri: vscode.Uri) {
  const settings = vscode.workspace.getConfiguration("graphdot.preview", uri);
  const defaults = { ...settings.get<Options>("options") };
  for (const name of ["style", "rankdir", "collapse"]) {
    const value = settings.get<string>(name);
    if (value) defaults[name] = value;
  }
  return {
    defaults,
    minimap: settings.get("minimap", true),
    renderWhileTyping: settings.get("renderWhileTyping", false),
  };
}

/** The settings of docs/protocol.md. `foundTensorflow` is the interpreter to use where the user names none. */
export function serverSettings(foundTensorflow: string | undefined) {
  const settings = vscode.workspace.getConfiguration("graphdot");
  return {
    diagnostics: {
      ignore: settings.get<string[]>("diagnostics.ignore", []),
      runtimes: vscode.workspace.isTrusted ? settings.get<string[]>("diagnostics.runtimes", []) : [],
    },
    companion: settings.get<string>("companion") || undefined,
    source: {
      annotate: settings.get("source.annotate", true),
      pathMap: Object.fromEntries(
        Object.entries(settings.get<Record<string, string>>("source.pathMap", {})).map(([prefix, folder]) => [
          prefix,
          folder.replace(/^\$\{workspaceFolder\}/, "."),
        ]),
      ),
    },
    run: {
      python: interpreterSetting("run.python"),
      deadline: settings.get<number>("run.deadline"),
      maxMemory: settings.get<string>("run.maxMemory"),
    },
    tensorflow: {
      python: interpreterSetting("tensorflow.python") ?? foundTensorflow,
      opLibraries: settings.get<string[]>("tensorflow.opLibraries", []).flatMap((one) => resolve(one) ?? []),
    },
  };
}

export function interpreterSetting(name: "python" | "run.python" | "tensorflow.python"): string | undefined {
  const value = vscode.workspace.getConfiguration("graphdot").get(name, "").trim();
  if (!value) return undefined;
  const isCommand = path.basename(value) === value;
  return isCommand ? value : resolve(value);
}

/** Even in the user's own settings, a relative path names the workspace's file, so it needs trust. */
function resolve(value: string): string | undefined {
  const expanded = value.replace(/^~(?=[\\/])/, () => os.homedir()).replace(/^\$\{workspaceFolder\}/, ".");
  if (path.isAbsolute(expanded)) return expanded;
  const folder = vscode.workspace.workspaceFolders?.[0];
  return folder && vscode.workspace.isTrusted ? path.resolve(folder.uri.fsPath, expanded) : undefined;
}
