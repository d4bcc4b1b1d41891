import { PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { probe, type Python } from "./probe";

/** The interpreter chosen in Microsoft's Python extension, if that is installed and the choice runs. */
export async function chosenPython(resource?: vscode.Uri): Promise<Python | undefined> {
  const chosen = await chosenPath(resource);
  return chosen === undefined ? undefined : probe(chosen);
}

/** The path of that interpreter, or of its environment, which may not exist. */
export async function chosenPath(resource?: vscode.Uri): Promise<string | undefined> {
  return (await environments())?.getActiveEnvironmentPath(resource).path;
}

export async function onPythonChosen(listener: () => void): Promise<vscode.Disposable | undefined> {
  return (await environments())?.onDidChangeActiveEnvironmentPath(listener);
}

/** It may choose an environment inside the workspace, so it is asked only with trust. */
async function environments(): Promise<PythonExtension["environments"] | undefined> {
  if (!vscode.workspace.isTrusted) return undefined;
  try {
    const api = await PythonExtension.api();
    await api.ready;
    return api.environments;
  } catch {
    return undefined;
  }
}
