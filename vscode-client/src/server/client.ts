import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { DOCUMENTS } from "../documents";
import { SAFE_FOLDER } from "../python/process";

export interface ClientOptions {
  log: vscode.LogOutputChannel;
  settings: () => object;
  /** Takes each line of the server's standard error. */
  onLine: (line: string) => void;
  onDeath: () => void;
}

/** The language client, with its pop-ups turned off: the status says the same in the user's terms. */
export class Client extends lsp.LanguageClient {
  constructor(python: string, { log, settings, onLine, onDeath }: ClientOptions) {
    const readLines = (stream: Readable) => void createInterface(stream).on("line", onLine);
    super(
      "graphdot",
      "GraphDot",
      { command: python, args: ["-P", "-m", "graphdot", "serve"], options: { cwd: SAFE_FOLDER } },
      {
        documentSelector: DOCUMENTS,
        outputChannel: log,
        revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
        stdioOptions: { stdout: readLines, stderr: readLines },
        initializationOptions: () => ({ ...settings(), offersTensorflow: true }),
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
          // Its own way of restarting cannot get over a process that dies while it starts.
          closed: () => {
            onDeath();
            return {
              action: lsp.CloseAction.DoNotRestart,
              handled: true,
              message: "The server has stopped.",
            };
          },
        },
      },
    );
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
