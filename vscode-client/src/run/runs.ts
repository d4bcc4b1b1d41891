import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { RunAction } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { activeFile, besideFile, fileName, modelOf } from "../documents";
import { showError, showInfo, showProgress } from "../notifications";
import type { Previews } from "../preview/previews";
import type { Server } from "../server/server";
import type { Installer } from "../setup/installer";
import { type MissingRuntime, offerRuntime } from "../setup/runtimeOffer";

const NEEDS_TRUST = "Running a model needs a trusted workspace.";

/** The fields of `graphdot.runModel` that the user chooses. */
interface Choices {
  inputFiles?: string[];
  against?: string;
}

/** The commands that run a model or colour it by data. The server keeps the results, and previews show them. */
export class Runs {
  /** By a model's URI. */
  private readonly latest = new Map<string, Choices>();

  constructor(
    private readonly server: Server,
    private readonly previews: Previews,
    private readonly installer: Installer,
  ) {}

  async perform(action: RunAction, target: vscode.Uri | undefined): Promise<void> {
    const shown = target ?? this.previews.activeUri ?? activeFile();
    if (!shown) {
      void showInfo("Open a model first.");
      return;
    }
    const uri = modelOf(shown);
    if (action === "colourByData") return this.colour(uri, shown);
    if (!vscode.workspace.isTrusted) {
      void showInfo(NEEDS_TRUST);
      return;
    }
    const choices = await this.choose(action, uri);
    if (!choices) return;
    this.latest.set(uri.toString(), choices);
    await this.previews.ensureOpen(shown);
    await this.run(uri, choices);
  }

  private async choose(action: RunAction, uri: vscode.Uri): Promise<Choices | undefined> {
    const earlier = this.latest.get(uri.toString()) ?? {};
    if (action === "runWithInputs") {
      const files = await pick(uri, `Inputs of ${fileName(uri)} (.npy, .npz or .pb)`, true);
      return files && { inputFiles: files.map(String) };
    }
    if (action === "runAgainst") {
      const [other] = (await pick(uri, `Run ${fileName(uri)} against`)) ?? [];
      return other && { ...earlier, against: other.toString() };
    }
    return action === "runAgain" ? earlier : {};
  }

  private async run(uri: vscode.Uri, choices: Choices, mayOffer = true): Promise<void> {
    const failure = await showProgress(`GraphDot: ${fileName(uri)}`, async (progress, token) => {
      const progressToken = randomUUID();
      progress.report({ message: "Starting" });
      let listening: vscode.Disposable | undefined;
      try {
        await this.server.ready();
        listening = this.server.onProgress(progressToken, (percentage, step = "") =>
          progress.report({ message: percentage ? `${step}: ${percentage}%` : step }),
        );
        await this.server.execute("runModel", { ...choices, uri: uri.toString(), progressToken }, token);
        return undefined;
      } catch (error) {
        return token.isCancellationRequested ? undefined : { error };
      } finally {
        listening?.dispose();
      }
    });
    if (!failure) return;
    const { error } = failure;
    const missing = error instanceof ResponseError ? (error.data as MissingRuntime | undefined) : undefined;
    if (!missing?.extra || !mayOffer) void showError(messageOf(error));
    else if (await offerRuntime(missing, messageOf(error), this.installer))
      await this.run(uri, choices, false);
  }

  private async colour(uri: vscode.Uri, shown: vscode.Uri): Promise<void> {
    const [data] = (await pick(uri, `Colour ${fileName(uri)} by a profile or a table`)) ?? [];
    if (!data) return;
    await this.previews.ensureOpen(shown);
    await this.server
      .execute("loadNodeData", { uri: uri.toString(), data: data.toString() })
      .catch((error: unknown) => void showError(messageOf(error)));
  }
}

function pick(model: vscode.Uri, title: string, canSelectMany = false) {
  return vscode.window.showOpenDialog({ title, canSelectMany, defaultUri: besideFile(model, ".") });
}
