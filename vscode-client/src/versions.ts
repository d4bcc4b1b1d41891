// A model in a commit or in Git's index. The server reads it from there: see docs/protocol.md.

import type * as vscode from "vscode";

const VERSION_SCHEME = "graphdot-git";
/** That of VS Code's own Git support, which gives a Git LFS pointer or a link's target as the file. */
const GIT_SCHEME = "git";

export function isVersion(uri: vscode.Uri): boolean {
  return uri.scheme === VERSION_SCHEME;
}

export function isOfSourceControl(uri: vscode.Uri): boolean {
  return uri.scheme === GIT_SCHEME;
}

/** What the server calls a file that Source Control opens. Any other URI stays as it is. */
export function forServer(uri: vscode.Uri): vscode.Uri {
  if (!isOfSourceControl(uri)) return uri;
  const { ref } = JSON.parse(uri.query) as { ref: string };
  return uri.with({ scheme: VERSION_SCHEME, query: revisionOf(ref) });
}

/** VS Code calls the index `~` or nothing, and the sides of a conflict `~1` to `~3`. */
export function revisionOf(ref: string): string {
  return ref === "" || ref === "~" ? ":0" : ref.replace(/^~(?=\d$)/, ":");
}

/** For a tab's title. */
export function revisionName(revision: string): string {
  const stage = ["Index", "Base", "Ours", "Theirs"].find((_, number) => revision === `:${number}`);
  return stage ?? revision.replace(/^([0-9a-f]{7})[0-9a-f]{33,}/, "$1");
}
