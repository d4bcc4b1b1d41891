import * as vscode from "vscode";
import { HEAD } from "../../shared/protocol";
import { fileName } from "../documents";

export const NEEDS_TRUST = "Comparing with Git HEAD runs Git, so it needs a trusted workspace.";

/** Asks for the older model. For a SavedModel, that is its saved_model.pb. */
export async function chooseBaseline(uri: vscode.Uri): Promise<string | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: `Compare ${fileName(uri)} with an Older Model`,
    openLabel: "Compare",
    defaultUri: uri.scheme === "file" ? vscode.Uri.joinPath(uri, "..") : undefined,
  });
  return chosen?.[0]?.toString();
}

export function comparisonTitle(uri: vscode.Uri, baseline: string): string {
  return `${baseline === HEAD ? HEAD : fileName(vscode.Uri.parse(baseline))} → ${fileName(uri)}`;
}

/** Git obeys a repository's own configuration, which can name programs. */
export function isAllowed(baseline: string | undefined): boolean {
  return baseline !== HEAD || vscode.workspace.isTrusted;
}
