import * as vscode from "vscode";
import { HEAD } from "../../shared/protocol";
import { fileName } from "../documents";
import { isVersion, revisionName } from "../versions";

/** Asks for the older model. For a SavedModel, that is its saved_model.pb. */
export async function chooseBaseline(uri: vscode.Uri): Promise<string | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: `Compare ${fileName(uri)} with an Older Model`,
    openLabel: "Compare",
    defaultUri: uri.scheme === "file" ? vscode.Uri.joinPath(uri, "..") : undefined,
  });
  return chosen?.[0]?.toString();
}

/** Such as "Preview a.onnx", "HEAD → a.onnx" or "HEAD → a.onnx (Index)". */
export function titleOf(uri: vscode.Uri, baseline: string | undefined): string {
  if (baseline === undefined) return `Preview ${nameOf(uri)}`;
  if (baseline === HEAD) return `${HEAD} → ${nameOf(uri)}`;
  const old = vscode.Uri.parse(baseline);
  return `${isVersion(old) && old.path === uri.path ? revisionName(old.query) : nameOf(old)} → ${nameOf(uri)}`;
}

function nameOf(uri: vscode.Uri): string {
  return isVersion(uri) ? `${fileName(uri)} (${revisionName(uri.query)})` : fileName(uri);
}
