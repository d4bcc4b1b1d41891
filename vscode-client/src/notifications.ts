import * as vscode from "vscode";

export function showError<Choice extends string>(message: string, ...choices: Choice[]) {
  return vscode.window.showErrorMessage(withoutLinks(message), ...choices);
}

export function showWarning(message: string) {
  return vscode.window.showWarningMessage(withoutLinks(message));
}

export function showInfo<Choice extends string>(message: string, ...choices: Choice[]) {
  return vscode.window.showInformationMessage(withoutLinks(message), ...choices);
}

/** Tells of a model that was written, and offers to draw it. */
export async function showWritten(model: vscode.Uri, sentences: string[]): Promise<void> {
  if (await showInfo(sentences.join(" "), "Preview")) {
    await vscode.commands.executeCommand("graphdot.preview", model);
  }
}

/** Shows a notification, with a Cancel button, until `work` ends. */
export function showProgress<Result>(
  title: string,
  work: (progress: vscode.Progress<{ message: string }>, token: vscode.CancellationToken) => Promise<Result>,
): Thenable<Result> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress({ location, title: withoutLinks(title), cancellable: true }, work);
}

/** Notifications turn `[text](command:…)` into links, and a message may quote names from a model. */
function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}
