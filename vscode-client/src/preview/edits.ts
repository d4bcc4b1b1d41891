import * as path from "node:path";
import * as vscode from "vscode";
import type { EditOffer, Range } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { besideFile, fileName, openDocument } from "../documents";
import { textFor } from "../modelFiles";
import { showError, showInfo, showWarning, showWritten } from "../notifications";
import type { Server } from "../server/server";
import type { ModelDocument } from "./modelDocument";

interface TextEdits {
  edits: { range: Range; newText: string }[];
  version: number;
  notes: string[];
  obstacles: string[];
}

/** What an edit is made to: a text model, or the text of the `binary` one. */
interface Edited {
  uri: vscode.Uri;
  binary?: ModelDocument;
}

/** Asks for what an entry of the node menu still needs, and makes the edit. */
export async function makeEdit(server: Server, { uri, binary }: Edited, offer: EditOffer, inText: boolean) {
  const operands = await askFor(offer);
  if (!operands) return;
  const edits = [[...offer.edit, ...operands]];
  const title = offer.title.replace("…", "");
  const change = (text: vscode.TextDocument) => changeText(server, text, edits);
  try {
    await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, async () => {
      if (!inText) await writeCopy(server, uri, edits);
      else if (binary) await binary.edit(title, change);
      else await change(openDocument(uri) ?? (await vscode.workspace.openTextDocument(await textFor(uri))));
    });
  } catch (error) {
    void showError(`${title}: ${messageOf(error).replace(/^graphdot-text:\S+: /, "")}`);
  }
}

/** Undefined if the user thinks better of it. */
async function askFor({ title, prompt, value, attributes }: EditOffer): Promise<unknown[] | undefined> {
  if (!attributes) {
    if (prompt === undefined) return [];
    const answer = await vscode.window.showInputBox({
      ignoreFocusOut: true,
      title: title.replace("…", ""),
      prompt,
      value,
    });
    return answer === undefined ? undefined : [answer];
  }
  const items = attributes.map((attribute) => ({
    attribute,
    label: attribute.name,
    description: attribute.isSet ? attribute.value.slice(0, 100) : "not set",
  }));
  const chosen = (await vscode.window.showQuickPick(items, { title: "Edit Attribute", ignoreFocusOut: true }))
    ?.attribute;
  if (!chosen) return undefined;
  const answer = await vscode.window.showInputBox({
    ignoreFocusOut: true,
    title: chosen.name,
    prompt: `${chosen.kind} as JSON, or null to remove it`,
    value: chosen.value,
    validateInput: (text) => (fromJson(text) ? undefined : "This is not JSON. A string needs its quotes."),
  });
  const parsed = answer === undefined ? undefined : fromJson(answer);
  return parsed && [chosen.name, parsed.value];
}

function fromJson(text: string): { value: unknown } | undefined {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return undefined;
  }
}

async function changeText(server: Server, text: vscode.TextDocument, edits: unknown[][]): Promise<void> {
  const found = await server.execute<TextEdits>("editGraph", { uri: text.uri.toString(), edits });
  const change = new vscode.WorkspaceEdit();
  for (const { range, newText } of found.edits) {
    const { start, end } = range;
    change.replace(text.uri, new vscode.Range(start.line, start.character, end.line, end.character), newText);
  }
  if (found.version !== text.version || !(await vscode.workspace.applyEdit(change))) {
    throw new Error("the text has changed meanwhile; try again");
  }
  if (found.obstacles.length)
    void showWarning(`The model will not run yet: ${found.obstacles.slice(0, 3).join("; ")}.`);
  else if (found.notes.length) void showInfo(found.notes.join(" "));
}

/** For a model without a text that could be saved. */
async function writeCopy(server: Server, uri: vscode.Uri, edits: unknown[][]): Promise<void> {
  const { name, ext } = path.posix.parse(uri.path);
  const defaultUri = besideFile(uri, `${name}_edited${ext}`);
  const target = await vscode.window.showSaveDialog({ title: "Save the Edited Model", defaultUri });
  if (!target) return;
  // The dialog has asked before it gives the name of a file that exists.
  const argument = { uri: uri.toString(), edits, target: target.toString(), force: true };
  const { notes } = await server.execute<{ notes: string[] }>("editGraph", argument);
  void showWritten(target, [`Wrote ${fileName(target)}.`, ...notes]);
}
