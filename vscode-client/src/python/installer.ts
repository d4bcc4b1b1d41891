import * as vscode from "vscode";
import type { ServerStatus } from "../../shared/protocol";
import { messageOf, showError } from "../errors";
import type { Server } from "../server";
import { interpreterSetting } from "../settings";
import type { OwnEnvironment } from "./environment";
import type { Interpreters } from "./interpreters";
import type { RunOptions } from "./process";

const TENSORFLOW_OFFERED = "tensorflowOffered";
/** The start of those of pip's lines that tell a user how far it is. */
const PROGRESS =
  /^(Creating an environment|Collecting [\w.-]+|Downloading [\w.]+(?=-)|Installing collected packages)/;

/** Offers the two installs, the server and TensorFlow, and runs them when the user agrees. */
export class Installer implements vscode.Disposable {
  private offeredServer = false;
  private busy = false;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly interpreters: Interpreters,
    private readonly environment: OwnEnvironment,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.subscriptions = vscode.Disposable.from(
      server.onStatus((status) => void this.onStatus(status)),
      server.onTensorflowMissing((uri) => void this.offerTensorflow(uri)),
    );
  }

  installServer(): Promise<void> {
    return this.install("the language server", (options) => this.provideServer(options));
  }

  installTensorflow(): Promise<void> {
    return this.install("TensorFlow", async (options) => {
      const python = await this.interpreters.forServer().catch(() => this.provideServer(options));
      await this.environment.addTensorflow(python, options);
    });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async onStatus({ state, message }: ServerStatus): Promise<void> {
    if (this.busy) return;
    if (state === "failed") await this.report(message);
    if (state !== "missing" || this.offeredServer) return;
    this.offeredServer = true;
    const offer = `${message} Installing downloads its dependencies with pip.`;
    const choice = await vscode.window.showInformationMessage(offer, "Install", "Choose Python");
    if (choice === "Install") await this.installServer();
    else if (choice) await openSetting("graphdot.python");
  }

  private async offerTensorflow(uri: vscode.Uri): Promise<void> {
    const setting = interpreterSetting("tensorflow.python");
    if (setting) {
      await this.report(`The setting graphdot.tensorflow.python names ${setting}, which has no TensorFlow.`);
      return;
    }
    const chosen = await this.interpreters.ofPythonExtension(uri);
    if (chosen?.hasTensorflow && chosen.supported) {
      this.log.info(`Using TensorFlow from the Python extension's interpreter, ${chosen.path}`);
      this.server.useTensorflowOf(chosen.path);
      return;
    }
    if (this.context.globalState.get(TENSORFLOW_OFFERED)) return;
    await this.context.globalState.update(TENSORFLOW_OFFERED, true);
    const place = (await this.interpreters.named())?.path ?? "GraphDot's own environment";
    const choice = await vscode.window.showInformationMessage(
      `Inferring this graph's shapes needs TensorFlow; all else works without it. Install it (about 2 GB) in ${place}? The command "GraphDot: Install TensorFlow" does so later.`,
      "Install TensorFlow",
      "Choose Python",
    );
    if (choice === "Install TensorFlow") await this.installTensorflow();
    else if (choice) await openSetting("graphdot.tensorflow.python");
  }

  /** Gives the interpreter that then has the server. */
  private async provideServer(options: RunOptions): Promise<string> {
    const named = await this.interpreters.named();
    if (!named) await this.environment.install(() => this.interpreters.base(), options);
    else if (!named.hasServer) await this.environment.installInto(named.path, options);
    return named?.path ?? this.environment.python;
  }

  private async install(what: string, work: (options: RunOptions) => Promise<unknown>): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    this.offeredServer = true;
    const abort = new AbortController();
    const title = `GraphDot: installing ${what}`;
    try {
      await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Notification, title, cancellable: true },
        (progress, token) => {
          token.onCancellationRequested(() => abort.abort());
          const onLine = (line: string) => {
            const message = PROGRESS.exec(line)?.[0];
            if (message) progress.report({ message });
          };
          return this.server.whileStopped(() => work({ signal: abort.signal, onLine }));
        },
      );
      if (this.server.status.state !== "ready") void this.report(this.server.status.message);
    } catch (error) {
      if (!abort.signal.aborted) void this.report(`GraphDot could not install ${what}. ${messageOf(error)}`);
    } finally {
      this.busy = false;
    }
  }

  private async report(message: string): Promise<void> {
    const choice = await showError(message, "Show Output", "Open Settings");
    if (choice === "Show Output") this.log.show();
    else if (choice) await openSetting("@ext:graphdot.graphdot python");
  }
}

function openSetting(query: string): Thenable<unknown> {
  return vscode.commands.executeCommand("workbench.action.openSettings", query);
}
