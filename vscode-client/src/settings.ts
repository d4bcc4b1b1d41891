import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Options } from "../shared/protocol";
import { interpreterAt } from "./python/probe";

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

export type InterpreterSetting = "python" | "run.python" | "tensorflow.python";

export function interpreterSetting(name: InterpreterSetting): string | undefined {
  return interpreterOf(vscode.workspace.getConfiguration("graphdot").get(name, ""));
}

/** What a setting's value names: a command, a path, or an environment's folder. */
export function interpreterOf(written: string): string | undefined {
  const value = written.trim();
  if (!value) return undefined;
  const place = resolve(value);
  const interpreter = place && interpreterAt(place);
  // A bare name is a command, unless the workspace has an environment of that name.
  return path.basename(value) === value && interpreter === place ? value : interpreter;
}

export function isSetInWorkspace(name: InterpreterSetting): boolean {
  const value = vscode.workspace.getConfiguration("graphdot").inspect(name)?.workspaceValue;
  return vscode.workspace.isTrusted && value !== undefined;
}

/** Writes it where it counts. In a remote window, VS Code puts a global one in that machine's settings. */
export function setInterpreter(name: InterpreterSetting, value: string): Thenable<void> {
  const settings = vscode.workspace.getConfiguration("graphdot");
  if (isSetInWorkspace(name)) return settings.update(name, value, vscode.ConfigurationTarget.Workspace);
  return settings.update(name, value || undefined, vscode.ConfigurationTarget.Global);
}

/** Even in the user's own settings, a relative path names the workspace's file, so it needs trust. */
function resolve(value: string): string | undefined {
  const expanded = value.replace(/^~(?=[\\/])/, () => os.homedir()).replace(/^\$\{workspaceFolder\}/, ".");
  if (path.isAbsolute(expanded)) return expanded;
  const folder = vscode.workspace.workspaceFolders?.[0];
  return folder && vscode.workspace.isTrusted ? path.resolve(folder.uri.fsPath, expanded) : undefined;
}
