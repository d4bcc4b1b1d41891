import * as path from "node:path";
import * as vscode from "vscode";
import { HEAD } from "../shared/protocol";
import { isGraphDocument } from "./documents";
import { Previews } from "./preview/previews";
import { OwnEnvironment } from "./python/environment";
import { Interpreters } from "./python/interpreters";
import { Pip } from "./python/pip";
import { Runs } from "./run/runs";
import { trackSavedModels } from "./savedModels";
import { Server } from "./server/server";
import { showStatus } from "./server/status";
import { Installer } from "./setup/installer";
import { choosePython } from "./setup/pythonPicker";
import { offerServer } from "./setup/serverOffer";
import { TensorflowOffer } from "./setup/tensorflowOffer";
import { sniffLanguages } from "./sniffing";
import { TextViews } from "./textViews";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("GraphDot", { log: true });
  const pip = new Pip(context.asAbsolutePath("dist/server"), log);
  const environment = new OwnEnvironment(path.join(context.globalStorageUri.fsPath, "environment"), pip);
  const interpreters = new Interpreters(environment, context.asAbsolutePath("dist/checkout-python"));
  const server = new Server(interpreters, log);
  const installer = new Installer(server, interpreters, environment, pip);
  const previews = new Previews(context, server);
  const textViews = new TextViews(server);
  const runs = new Runs(server, previews, installer);
  running = server;

  // The extension is active in every window, but Python starts only when a graph is opened.
  const startFor = (document: vscode.TextDocument) => {
    if (isGraphDocument(document)) server.start();
  };

  const commands: Record<string, (target?: unknown) => unknown> = {
    preview: (target) => previews.open(asUri(target)),
    compare: (target) => previews.compare(asUri(target)),
    compareWithHead: (target) => previews.compare(asUri(target), HEAD),
    openAsText: (target) => textViews.open(asUri(target) ?? previews.activeUri),
    goToSource: () => previews.goToSource(),
    setUp: () => installer.installServer(),
    choosePython: () => choosePython(),
    installTensorflow: () => installer.installExtra("tensorflow"),
    installRuntimes: () => installer.installExtra("run"),
    run: (target) => runs.perform("run", asUri(target)),
    runAgain: (target) => runs.perform("runAgain", asUri(target)),
    runWithInputs: (target) => runs.perform("runWithInputs", asUri(target)),
    runAgainst: (target) => runs.perform("runAgainst", asUri(target)),
    colourByData: (target) => runs.perform("colourByData", asUri(target)),
    restart: () => server.restart(),
    showOutput: () => log.show(true),
  };
  context.subscriptions.push(
    server,
    installer,
    offerServer(server, installer),
    new TensorflowOffer(context, server, installer),
    previews,
    textViews,
    showStatus(server),
    trackSavedModels(),
    sniffLanguages(),
    vscode.workspace.onDidOpenTextDocument(startFor),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`graphdot.${name}`, run),
    ),
  );
  vscode.workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function asUri(target: unknown): vscode.Uri | undefined {
  return target instanceof vscode.Uri ? target : undefined;
}
