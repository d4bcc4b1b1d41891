import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import type { ChangeReason, ServerStatus } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { type Interpreters, ServerMissing } from "../python/interpreters";
import { serverSettings } from "../settings";
import { NEEDS_TRUST, runsGit } from "../versions";
import { Client } from "./client";
import { Crashes } from "./crashes";

const STARTING = "Starting the language server…";
const RESTARTING = "The language server stopped. Restarting it…";
const INTERPRETER_SETTINGS = ["graphdot.python", "graphdot.tensorflow.python"];

/** The language server's process: starts it, keeps it alive, and runs its commands. */
export class Server implements vscode.Disposable {
  status: ServerStatus = { state: "idle", message: "" };
  /** The interpreter of the latest start. */
  python?: string;

  private readonly statusChanged = new vscode.EventEmitter<ServerStatus>();
  private readonly graphChanged = new vscode.EventEmitter<{ uri: vscode.Uri; reason: ChangeReason }>();
  private readonly tensorflowMissing = new vscode.EventEmitter<vscode.Uri>();
  readonly onStatus = this.statusChanged.event;
  readonly onGraphChanged = this.graphChanged.event;
  readonly onTensorflowMissing = this.tensorflowMissing.event;

  private client?: Client;
  private foundTensorflow?: string;
  /** Those since it was last started on purpose. There are none to count until it has run. */
  private crashes?: Crashes;
  /** Starts and stops take turns, so that two processes never run at once. */
  private turn: Promise<unknown> = Promise.resolve();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly interpreters: Interpreters,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const restartIfUsed = () => {
      if (this.status.state !== "idle") void this.restart();
    };
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (INTERPRETER_SETTINGS.some((name) => change.affectsConfiguration(name))) restartIfUsed();
        else if (change.affectsConfiguration("graphdot")) this.sendSettings();
      }),
      // Relative paths, the Python extension and Git now count. The workspace's own settings come as a change.
      vscode.workspace.onDidGrantWorkspaceTrust(restartIfUsed),
    );
  }

  start(): void {
    if (this.status.state === "idle") void this.restart();
  }

  restart(): Promise<void> {
    if (this.status.state !== "installing") this.setStatus("starting", STARTING);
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
    this.log.info(`Using the TensorFlow of ${python}`);
    this.foundTensorflow = python;
    this.sendSettings();
  }

  /** Starts it if it is idle, and waits until it is up or has failed. */
  async ready(): Promise<void> {
    this.start();
    // A start that crashes leads to another.
    for (let awaited; this.status.state === "starting" && awaited !== this.turn;) await (awaited = this.turn);
  }

  async execute<Result>(
    command: string,
    argument: object,
    token?: vscode.CancellationToken,
  ): Promise<Result> {
    if (!vscode.workspace.isTrusted && runsGit(argument)) throw new Error(NEEDS_TRUST);
    await this.ready();
    if (!this.client) throw new Error(this.status.message);
    const params = { command: `graphdot.${command}`, arguments: [argument] };
    return (await this.client.sendRequest(lsp.ExecuteCommandRequest.type, params, token)) as Result;
  }

  /** Follows the command that was given this `progressToken`. */
  onProgress(
    token: string,
    report: (percentage: number, message?: string) => void,
  ): vscode.Disposable | undefined {
    return this.client?.onProgress(lsp.WorkDoneProgress.type, token, (step) => {
      if (step.kind === "report" && step.percentage !== undefined) report(step.percentage, step.message);
    });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.turn.then(work);
    this.turn = done.catch(() => undefined);
    return done;
  }

  private async launch(afterCrash = false, mayGuess = !afterCrash): Promise<void> {
    this.setStatus("starting", afterCrash ? RESTARTING : STARTING);
    await this.shutDown();
    if (!afterCrash) this.foundTensorflow = this.crashes = undefined;
    // If the process dies at once, its last line on standard error says why.
    let lastLine: string | undefined;
    let client: Client | undefined;
    const guess = mayGuess ? await this.interpreters.guess().catch(() => undefined) : undefined;
    try {
      const python = (this.python = guess ?? (await this.interpreters.forServer()));
      this.log.info(`Starting the language server with ${python}`);
      client = this.client = this.createClient(python, (line) => this.log.info((lastLine = line)));
      await client.start();
    } catch (error) {
      if (client && this.crashes) {
        this.recoverFrom(client);
        return;
      }
      this.client = undefined;
      // Asking the interpreter tells what is wrong with it, and what to offer.
      if (guess) await this.launch(false, false);
      else if (error instanceof ServerMissing) this.setStatus("missing", error.message);
      else this.setStatus("failed", `The language server did not start. ${lastLine ?? messageOf(error)}`);
    }
  }

  /** A process that dies while it starts is reported twice, and counts once. */
  private recoverFrom(dead: Client): void {
    if (dead !== this.client || !this.crashes) return;
    this.client = undefined;
    if (!this.crashes.note(Date.now())) {
      this.setStatus("failed", "The language server keeps stopping. Its output says why.");
      return;
    }
    this.setStatus("starting", RESTARTING);
    void this.inTurn(() => this.launch(true));
  }

  private async shutDown(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  private createClient(python: string, onLine: (line: string) => void): Client {
    const onDeath = () => this.recoverFrom(client);
    const settings = () => serverSettings(this.foundTensorflow);
    const client: Client = new Client(python, { log: this.log, settings, onLine, onDeath });
    client.onDidChangeState(({ newState }) => {
      if (newState !== lsp.State.Running) return;
      this.crashes ??= new Crashes();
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
