import type * as vscode from "vscode";
import { messageOf } from "../../shared/wording";
import { showProgress } from "../notifications";
import { CREATING, type OwnEnvironment } from "../python/environment";
import { basePython, type Interpreters } from "../python/interpreters";
import { WAITING } from "../python/lock";
import type { Extra, Pip } from "../python/pip";
import type { RunOptions } from "../python/process";
import type { Server } from "../server/server";
import { reportTrouble } from "./trouble";

/** The start of those lines, most of them pip's, that tell a user how far it is. */
const PROGRESS = new RegExp(
  `^(${WAITING}|${CREATING}|Collecting [\\w.-]+|Downloading [\\w.]+(?=-)|Installing collected packages)`,
);

/** Runs the installs, of the server and of its extras, with progress and a way to cancel. */
export class Installer implements vscode.Disposable {
  private running?: AbortController;

  constructor(
    private readonly server: Server,
    private readonly interpreters: Interpreters,
    private readonly environment: OwnEnvironment,
    private readonly pip: Pip,
  ) {}

  get busy(): boolean {
    return this.running !== undefined;
  }

  /** Where an extra goes, in words. */
  get place(): string {
    const { python = "" } = this.server;
    return python === this.environment.python ? "GraphDot's own environment" : python;
  }

  async installServer(): Promise<void> {
    await this.install("the language server", (options) => this.provideServer(options));
  }

  /** Says whether that worked. */
  installExtra(extra: Extra): Promise<boolean> {
    return this.install(extra === "run" ? "the runtimes" : "TensorFlow", async (options) => {
      const python = await this.interpreters.forServer().catch(() => this.provideServer(options));
      if (python === this.environment.python) await this.environment.installExtra(extra, options);
      else await this.pip.installExtra(python, extra, options);
    });
  }

  dispose(): void {
    this.running?.abort();
  }

  /** Gives the interpreter that then has the server. A checkout's is left as it is. */
  private async provideServer(options: RunOptions): Promise<string> {
    const named = await this.interpreters.ofSetting();
    if (named) {
      await this.pip.installServer(named.path, named.hasServer, options);
      return named.path;
    }
    const checkout = await this.interpreters.ofCheckout();
    if (!checkout) await this.environment.installServer(basePython, options);
    return checkout?.path ?? this.environment.python;
  }

  private async install(what: string, work: (options: RunOptions) => Promise<unknown>): Promise<boolean> {
    if (this.running) return false;
    const running = (this.running = new AbortController());
    const { signal } = running;
    try {
      await showProgress(`GraphDot: installing ${what}`, (progress, token) => {
        token.onCancellationRequested(() => running.abort());
        const onLine = (line: string) => {
          const message = PROGRESS.exec(line)?.[0];
          if (message) progress.report({ message });
        };
        return this.server.whileStopped(() => work({ signal, onLine }));
      });
      if (this.server.status.state !== "ready") void reportTrouble(this.server.status.message);
      return this.server.status.state === "ready";
    } catch (error) {
      if (!signal.aborted) void reportTrouble(`GraphDot could not install ${what}. ${messageOf(error)}`);
      return false;
    } finally {
      this.running = undefined;
    }
  }
}
