import * as path from "node:path";
import * as vscode from "vscode";
import { pythonPlaces, pythonsAt } from "../python/discovery";
import {
  faultOf,
  interpreterAt,
  isAtLeast,
  OLDEST_FOR_SERVER,
  OLDEST_FOR_WORKERS,
  probe,
  type Python,
} from "../python/probe";
import { chosenPath } from "../python/pythonExtension";
import { type InterpreterSetting, interpreterOf, interpreterSetting, setInterpreter } from "../settings";

const WORKSPACE_ENVIRONMENTS = [".venv", "venv", ".conda"];

const USES = {
  python: {
    label: "The language server",
    oldest: OLDEST_FOR_SERVER,
    usual: "GraphDot's own environment",
    needs: "the language server",
    has: (python: Python) => python.hasServer,
  },
  "tensorflow.python": {
    label: "TensorFlow",
    oldest: OLDEST_FOR_WORKERS,
    usual: "The language server's, or the Python extension's",
    needs: "TensorFlow",
    has: (python: Python) => python.hasTensorflow,
  },
  "run.python": {
    label: "Running models",
    oldest: OLDEST_FOR_WORKERS,
    usual: "The language server's",
    needs: "ONNX Runtime or LiteRT",
    has: (python: Python) => python.hasRuntime,
  },
};

interface Choice extends vscode.QuickPickItem {
  /** For the setting. Without one, the user is asked for it. */
  value?: string;
}

/** Lets the user choose among this machine's interpreters, and keeps the choice in the setting. */
export async function choosePython(setting?: InterpreterSetting): Promise<void> {
  setting ??= await chooseUse();
  if (!setting) return;
  const title = `Choose Python: ${USES[setting].label}`;
  const choice = await vscode.window.showQuickPick(choices(setting), {
    title,
    matchOnDescription: true,
    ignoreFocusOut: true,
  });
  const value = choice && (choice.value ?? (await askForPath(setting, title)));
  if (value !== undefined) await setInterpreter(setting, value.trim());
}

async function chooseUse(): Promise<InterpreterSetting | undefined> {
  const settings = Object.keys(USES) as InterpreterSetting[];
  const items = settings.map((setting) => ({
    setting,
    label: USES[setting].label,
    description: interpreterSetting(setting) ?? USES[setting].usual,
  }));
  return (await vscode.window.showQuickPick(items, { title: "Choose Python for", ignoreFocusOut: true }))
    ?.setting;
}

async function choices(setting: InterpreterSetting): Promise<Choice[]> {
  const { oldest, usual, needs, has } = USES[setting];
  const found: Python[] = [];
  for await (const python of pythonsAt(await places(setting))) {
    if (isAtLeast(python, oldest)) found.push(python);
  }
  return [
    { label: "Enter a Path…", alwaysShow: true },
    { label: "Use the Default", description: usual, value: "" },
    { label: "Found", kind: vscode.QuickPickItemKind.Separator },
    ...[...found.filter(has), ...found.filter((python) => !has(python))].map((python) => ({
      label: `Python ${python.version.join(".")}`,
      description: python.path,
      detail: `${has(python) ? "Has" : "Does not have"} ${needs}`,
      value: python.path,
    })),
  ];
}

/** Listing an interpreter runs it, so the workspace's own count only with trust. */
async function places(setting: InterpreterSetting): Promise<string[]> {
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  const own = folders.flatMap(({ uri }) => WORKSPACE_ENVIRONMENTS.map((name) => path.join(uri.fsPath, name)));
  const named = [interpreterSetting(setting), await chosenPath()].filter((place) => place !== undefined);
  return [...named, ...own, ...(await pythonPlaces())].map(interpreterAt);
}

/** What is typed is run only once it is entered: on the way, it may spell the name of another program. */
async function askForPath(setting: InterpreterSetting, title: string): Promise<string | undefined> {
  const { oldest, needs, has } = USES[setting];
  let prompt = "The path of an interpreter, or of an environment's folder";
  let value: string | undefined;
  while ((value = await vscode.window.showInputBox({ title, prompt, value, ignoreFocusOut: true }))) {
    const place = interpreterOf(value);
    const python = place ? await probe(place) : undefined;
    // The server can be installed in any Python, but the other settings are for what is there already.
    const lack = python && setting !== "python" && !has(python) ? `does not have ${needs}` : undefined;
    const fault = place ? (faultOf(place, python, oldest) ?? lack) : "needs a trusted workspace";
    if (!fault) return value;
    prompt = `${value} ${fault}.`;
  }
  return undefined;
}
