import * as path from "node:path";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { CANCELLED, type Options, type Part } from "../../shared/protocol";
import { count, messageOf } from "../../shared/wording";
import { besideFile, fileName, hasTextExtension } from "../documents";
import { FOLDER_FILES } from "../formats";
import { showError, showProgress, showWritten } from "../notifications";
import type { Server } from "../server/server";

interface Extracted {
  nodes: number;
  notes: string[];
}

/** Asks where to save a part of the model, and has the server write it. */
export async function extractPart(server: Server, uri: vscode.Uri, part: Part & { options: Options }) {
  const target = await vscode.window.showSaveDialog({
    title: "Extract as a Model",
    defaultUri: proposed(uri),
  });
  if (!target) return;
  // The dialog has asked before it gives the name of a file that exists.
  const argument = { ...part, uri: uri.toString(), target: target.toString(), force: true };
  try {
    const { nodes, notes } = await showProgress(`Extracting ${fileName(target)}`, (_, token) =>
      server.execute<Extracted>("extractGraph", argument, token),
    );
    void showWritten(target, [`Wrote ${count(nodes, "node")} to ${fileName(target)}.`, ...notes]);
  } catch (error) {
    if (!(error instanceof ResponseError && error.code === CANCELLED)) {
      void showError(`Cannot extract ${fileName(target)}: ${messageOf(error)}`);
    }
  }
}

/** A SavedModel's part is a folder beside its own. ONNX's textual syntax is not written, so it becomes binary. */
function proposed(uri: vscode.Uri): vscode.Uri {
  const { name, ext } = path.posix.parse(uri.path);
  if (FOLDER_FILES.includes(fileName(uri))) return proposed(vscode.Uri.joinPath(uri, ".."));
  // TensorBoard would try to read a file that kept this name.
  if (!hasTextExtension(uri) && fileName(uri).includes(".tfevents.")) return besideFile(uri, "graph_part.pb");
  return besideFile(uri, `${name}_part${ext.replace(/^\.onnxte?xt$/i, ".onnx")}`);
}
