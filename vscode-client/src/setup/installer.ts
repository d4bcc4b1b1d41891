import type * as vscode from "vscode";
import { messageOf } from "../../shared/wording";
import { showProgress } from "../notifications";
import { CREATING, type OwnEnvironment } from "../python/environment";
import { bases, type Interpreters } from "../python/interpreters";
import { WAITING } from "../python/lock";
import type { Extra, Pip } from "../python/pip";
import { probe } from "../python/probe";
import type { RunOptions } from "../python/process";
import { describe, hasTensorflowWheel } from "../python/wheels";
import type { Server } from "../server/server";
import type { InterpreterSetting } from "../settings";
import { reportTrouble } from "./trouble";

/** The start of those lines, most of them pip's, that tell a user how far it is. */
const PROGRESS = new RegExp(
  `^(${WAITING}|${CREATING}|Collecting [\\w.-]+|Downloading [\\w.]+(?=-| \\()|Installing collected packages)`,
);

/** What is installed, by the setting that can name an interpreter which has it already. */
const INSTALLED = {
  python: "the language server",
  "run.python": "the runtimes",
  "tensorflow.python": "TensorFlow",
};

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

  /** Why TensorFlow is not worth offering. Its command tries all the same, as a wheel may have appeared. */
  async obstacleToTensorflow(): Promise<string | undefined> {
    const python = this.server.python && (await probe(this.server.python));
    return python && !hasTensorflowWheel(python) ? `It has no wheel for ${describe(python)}.` : undefined;
  }

  async installServer(): Promise<void> {
    await this.install("python", (options) => this.provideServer(options));
  }

  /** Says whether that worked. */
  installExtra(extra: Extra): Promise<boolean> {
    return this.install(`${extra}.python`, async (options) => {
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
    if (!checkout) await this.environment.installServer(bases, options);
    return checkout?.path ?? this.environment.python;
  }

  private async install(
    setting: InterpreterSetting,
    work: (options: RunOptions) => Promise<unknown>,
  ): Promise<boolean> {
    if (this.running) return false;
    const running = (this.running = new AbortController());
    const { signal } = running;
    const what = INSTALLED[setting];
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
      if (!signal.aborted)
        void reportTrouble(`GraphDot could not install ${what}. ${messageOf(error)}`, setting);
      return false;
    } finally {
      this.running = undefined;
    }
  }
}
