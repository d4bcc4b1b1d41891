import * as vscode from "vscode";
import type { Options, Target } from "../../shared/protocol";
import { columnFor, openInTextEditor } from "../documents";
import { showInfo } from "../notifications";
import { chosenPath } from "../python/pythonExtension";
import type { Server } from "../server/server";

/** What `graphdot.findSource` answers. */
interface Found {
  state: string;
  uri: string | null;
  line: number | null;
  candidates: string[];
  message: string;
  recordedFile: string;
}

type SourceWanted = Target & { frame?: number; options?: Options };
type ShowLine = (file: vscode.Uri, line?: number) => Thenable<unknown>;

const OPEN_FILE = "Open File";
const CHOOSE_FILE = "Choose File…";
const MAP_PATHS = "Map Paths";

/** Shows the line of Python that made a node or a group, or says why that cannot be done. */
export async function goToSource(
  server: Server,
  model: vscode.Uri,
  wanted: SourceWanted,
  show: ShowLine,
  choice?: vscode.Uri,
): Promise<void> {
  const python = await chosenPath(model);
  const params = { ...wanted, uri: model.toString(), choice: choice?.toString(), python };
  const found = await server.execute<Found | null>("findSource", params);
  if (!found) {
    void showInfo("The model records no Python source for this.");
  } else if (found.uri) {
    const file = vscode.Uri.parse(found.uri);
    if (found.line !== null) await show(file, found.line);
    else if (await showInfo(found.message, OPEN_FILE)) await show(file);
  } else {
    const chosen = await (found.candidates.length ? pickAmong(found) : askWhere(found));
    if (chosen) await goToSource(server, model, wanted, show, chosen);
  }
}

/** Opens a file where it is on show already, or else beside the model. */
export function showBeside(column: vscode.ViewColumn | undefined, file: vscode.Uri, line?: number) {
  const selection = line === undefined ? undefined : new vscode.Range(line, 0, line, 0);
  return openInTextEditor(file, { viewColumn: columnFor(file, column), selection });
}

async function pickAmong({ candidates, recordedFile }: Found): Promise<vscode.Uri | undefined> {
  const items = candidates.map((candidate) => {
    const file = vscode.Uri.parse(candidate);
    // A label turns `$(name)` into an icon.
    return { file, label: vscode.workspace.asRelativePath(file).replaceAll("$(", "\\$(") };
  });
  const placeHolder = `Which file is ${recordedFile}?`;
  return (await vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true }))?.file;
}

async function askWhere({ message }: Found): Promise<vscode.Uri | undefined> {
  const answer = await showInfo(message, CHOOSE_FILE, MAP_PATHS);
  if (answer === MAP_PATHS) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "graphdot.source.pathMap");
  }
  if (answer !== CHOOSE_FILE) return undefined;
  return (await vscode.window.showOpenDialog({ filters: { Python: ["py"] } }))?.[0];
}
