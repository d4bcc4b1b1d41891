import * as vscode from "vscode";
import { showError } from "../notifications";

/** Says what went wrong with Python, and leads to the log and to the settings that choose it. */
export async function reportTrouble(message: string): Promise<void> {
  const choice = await showError(message, "Show Output", "Open Settings");
  if (choice === "Show Output") await vscode.commands.executeCommand("graphdot.showOutput");
  else if (choice) await openSettings("@ext:graphdot.graphdot python");
}

export function openSettings(query: string): Thenable<unknown> {
  return vscode.commands.executeCommand("workbench.action.openSettings", query);
}
