import * as vscode from "vscode";
import { HEAD } from "../shared/protocol";
import { DOCUMENTS, isGraphDocument } from "./documents";
import { Previews } from "./preview/previews";
import { OwnEnvironment } from "./python/environment";
import { Installer } from "./python/installer";
import { Interpreters } from "./python/interpreters";
import { trackSavedModels } from "./savedModels";
import { Server } from "./server";
import { showStatus } from "./status";
import { TextViews } from "./textViews";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("GraphDot", { log: true });
  const environment = new OwnEnvironment(context, log);
  const interpreters = new Interpreters(context, environment);
  const server = new Server(interpreters, DOCUMENTS, log);
  const installer = new Installer(context, server, interpreters, environment, log);
  const previews = new Previews(context, server);
  const textViews = new TextViews(server);
  running = server;

  // The extension is active in every window, but Python starts only when a graph is opened.
  const startFor = (document: vscode.TextDocument) => {
    if (isGraphDocument(document)) server.start();
  };
  vscode.workspace.textDocuments.forEach(startFor);

  const commands: Record<string, (target?: unknown) => unknown> = {
    preview: (target) => previews.open(asUri(target)),
    compare: (target) => previews.compare(asUri(target)),
    compareWithHead: (target) => previews.compare(asUri(target), HEAD),
    openAsText: (target) => textViews.open(asUri(target) ?? previews.activeUri),
    setUp: () => installer.installServer(),
    installTensorflow: () => installer.installTensorflow(),
    restart: () => server.restart(),
    showOutput: () => log.show(true),
  };
  context.subscriptions.push(
    server,
    installer,
    previews,
    textViews,
    showStatus(server),
    trackSavedModels(),
    vscode.workspace.onDidOpenTextDocument(startFor),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`graphdot.${name}`, run),
    ),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function asUri(target: unknown): vscode.Uri | undefined {
  return target instanceof vscode.Uri ? target : undefined;
}
