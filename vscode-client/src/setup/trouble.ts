import * as vscode from "vscode";
import { showError } from "../notifications";
import { faultOf, OLDEST_FOR_WORKERS, probe } from "../python/probe";
import { type InterpreterSetting, interpreterSetting, isSetInWorkspace } from "../settings";
import { choosePython } from "./pythonPicker";

/** Says what went wrong with Python, and leads to the log and to the setting that chooses it. */
export async function reportTrouble(message: string, setting: InterpreterSetting = "python"): Promise<void> {
  const choice = await showError(message, "Choose Python", "Open Settings", "Show Output");
  if (choice === "Choose Python") await choosePython(setting);
  else if (choice === "Open Settings") await openSetting(setting);
  else if (choice) await vscode.commands.executeCommand("graphdot.showOutput");
}

/** Why the setting of a worker's interpreter names none that could work, whatever is installed in it. */
export async function faultOfSetting(setting: InterpreterSetting): Promise<string | undefined> {
  const place = interpreterSetting(setting);
  const fault = place && faultOf(place, await probe(place), OLDEST_FOR_WORKERS);
  return fault && `The setting graphdot.${setting} names ${place}, which ${fault}.`;
}

/** An interpreter belongs to a machine, so in a remote window the user's own settings do not list it. */
function openSetting(setting: InterpreterSetting): Thenable<unknown> {
  const scope = isSetInWorkspace(setting) ? "Workspace" : vscode.env.remoteName ? "Remote" : "";
  const query = `@id:graphdot.${setting}`;
  return vscode.commands.executeCommand(`workbench.action.open${scope}Settings`, { query });
}
