import * as vscode from "vscode";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Notifications turn `[text](command:…)` into links, and a message may quote names from a model. */
export function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}

export function showError<Choice extends string>(message: string, ...choices: Choice[]) {
  return vscode.window.showErrorMessage(withoutLinks(message), ...choices);
}
