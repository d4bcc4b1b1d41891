import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import type { ChangeReason, ServerStatus } from "../shared/protocol";
import { messageOf } from "./errors";
import { type Interpreters, ServerMissing } from "./python/interpreters";
import { SAFE_FOLDER } from "./python/process";
import { serverSettings } from "./settings";

/** A server that dies this often within the window is left stopped, so that one file cannot cause a loop. */
const MOST_CRASHES = 5;
const CRASH_WINDOW_MS = 3 * 60_000;

/** The language server's process: starts it, keeps it alive, and runs its commands. */
export class Server implements vscode.Disposable {
  status: ServerStatus = { state: "idle", message: "" };

  private readonly statusChanged = new vscode.EventEmitter<ServerStatus>();
  private readonly graphChanged = new vscode.EventEmitter<{ uri: vscode.Uri; reason: ChangeReason }>();
  private readonly tensorflowMissing = new vscode.EventEmitter<vscode.Uri>();
  readonly onStatus = this.statusChanged.event;
  readonly onGraphChanged = this.graphChanged.event;
  readonly onTensorflowMissing = this.tensorflowMissing.event;

  private client?: lsp.LanguageClient;
  private foundTensorflow?: string;
  /** Starts and stops take turns, so that two processes never run at once. */
  private turn: Promise<unknown> = Promise.resolve();
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly interpreters: Interpreters,
    private readonly documents: lsp.DocumentSelector,
    private readonly log: vscode.LogOutputChannel,
  ) {
    // Granting trust also arrives here, once the restricted settings have their new values.
    this.subscription = vscode.workspace.onDidChangeConfiguration((change) => {
      if (this.status.state === "idle") return;
      if (change.affectsConfiguration("graphdot.python")) void this.restart();
      else if (change.affectsConfiguration("graphdot")) this.sendSettings();
    });
  }

  start(): void {
    if (this.status.state === "idle") void this.restart();
  }

  restart(): Promise<void> {
    this.setStatus("starting", "Starting the language server…");
    return this.inTurn(() => this.launch());
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.shutDown());
  }

  /** Runs `install` with the server stopped, since Windows cannot replace a library that is loaded. */
  whileStopped(install: () => Promise<unknown>): Promise<void> {
    return this.inTurn(async () => {
      this.setStatus("installing", "Installing…");
      await this.shutDown();
      try {
        await install();
      } finally {
        await this.launch();
      }
    });
  }

  useTensorflowOf(python: string): void {
    this.foundTensorflow = python;
    this.sendSettings();
  }

  async execute<Result>(
    command: string,
    argument: object,
    token?: vscode.CancellationToken,
  ): Promise<Result> {
    this.start();
    if (this.status.state === "starting") await this.turn;
    if (!this.client) throw new Error(this.status.message);
    const params = { command: `graphdot.${command}`, arguments: [argument] };
    return (await this.client.sendRequest(lsp.ExecuteCommandRequest.type, params, token)) as Result;
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.turn.then(work);
    this.turn = done.catch(() => undefined);
    return done;
  }

  private async launch(): Promise<void> {
    this.setStatus("starting", "Starting the language server…");
    await this.shutDown();
    // If the process dies at once, its last line on standard error says why.
    let lastLine: string | undefined;
    try {
      const python = await this.interpreters.forServer();
      this.log.info(`Starting the language server with ${python}`);
      this.client = this.createClient(python, (line) => this.log.info((lastLine = line)));
      await this.client.start();
    } catch (error) {
      this.client = undefined;
      if (error instanceof ServerMissing) this.setStatus("missing", error.message);
      else this.setStatus("failed", `The language server did not start. ${lastLine ?? messageOf(error)}`);
    }
  }

  private async shutDown(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  private createClient(python: string, onLine: (line: string) => void): lsp.LanguageClient {
    let crashes: number[] = [];
    let everRan = false;
    const toLog = (stream: Readable) => void createInterface(stream).on("line", onLine);
    const client = new QuietClient(
      "graphdot",
      "GraphDot",
      { command: python, args: ["-P", "-m", "graphdot", "serve"], options: { cwd: SAFE_FOLDER } },
      {
        documentSelector: this.documents,
        outputChannel: this.log,
        revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
        stdioOptions: { stdout: toLog, stderr: toLog },
        initializationOptions: () => ({ ...serverSettings(this.foundTensorflow), offersTensorflow: true }),
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
          closed: () => {
            const now = Date.now();
            crashes = [...crashes.filter((time) => now - time < CRASH_WINDOW_MS), now];
            if (client !== this.client || !everRan)
              return { action: lsp.CloseAction.DoNotRestart, handled: true };
            if (this.status.state === "ready" && crashes.length < MOST_CRASHES) {
              this.setStatus("starting", "The language server stopped. Restarting it…");
              return { action: lsp.CloseAction.Restart, handled: true };
            }
            this.setStatus("failed", "The language server keeps stopping. Its output says why.");
            return { action: lsp.CloseAction.DoNotRestart, handled: true };
          },
        },
      },
    );
    client.onDidChangeState(({ newState }) => {
      if (newState !== lsp.State.Running) return;
      everRan = true;
      this.setStatus("ready", `Running on ${python}`);
    });
    client.onNotification("graphdot/graphChanged", (change: { uri: string; reason: ChangeReason }) =>
      this.graphChanged.fire({ uri: vscode.Uri.parse(change.uri), reason: change.reason }),
    );
    client.onNotification("graphdot/tensorflowMissing", ({ uri }: { uri: string }) =>
      this.tensorflowMissing.fire(vscode.Uri.parse(uri)),
    );
    return client;
  }

  private sendSettings(): void {
    if (this.status.state !== "ready" && this.status.state !== "starting") return;
    const settings = { graphdot: serverSettings(this.foundTensorflow) };
    this.client
      ?.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings })
      .catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  private setStatus(state: ServerStatus["state"], message: string): void {
    this.status = { state, message };
    if (state === "failed") this.log.error(message);
    this.statusChanged.fire(this.status);
  }
}

/** Logs the library's own errors without showing them: the status says the same in the user's terms. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
