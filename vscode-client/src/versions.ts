// A model in a commit or in Git's index. The server reads it from there: see docs/protocol.md.

import type * as vscode from "vscode";
import { HEAD } from "../shared/protocol";

/** Git obeys a repository's own configuration, which can name programs. */
export const NEEDS_TRUST = "Reading an earlier version runs Git, so it needs a trusted workspace.";

const VERSION_SCHEME = "graphdot-git";
/** That of VS Code's own Git support, which gives a Git LFS pointer or a link's target as the file. */
const GIT_SCHEME = "git";
const LFS_POINTER = "version https://git-lfs";

export function isVersion(uri: vscode.Uri): boolean {
  return uri.scheme === VERSION_SCHEME;
}

/** Whether the server runs Git for a command with this argument. */
export function runsGit({ uri, old, against }: { uri?: string; old?: string; against?: string }): boolean {
  return old === HEAD || [uri, old, against].some((each) => each?.startsWith(`${VERSION_SCHEME}:`));
}

export function isOfSourceControl(uri: vscode.Uri): boolean {
  return uri.scheme === GIT_SCHEME;
}

export function isLfsPointer(contents: Uint8Array): boolean {
  return new TextDecoder().decode(contents.subarray(0, LFS_POINTER.length)) === LFS_POINTER;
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
