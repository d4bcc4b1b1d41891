import { hostname } from "node:os";
import * as vscode from "vscode";
import { showInfo } from "../notifications";
import { isAtLeast, OLDEST_FOR_WORKERS, probe } from "../python/probe";
import { chosenPython, onPythonChosen } from "../python/pythonExtension";
import type { Server } from "../server/server";
import { interpreterSetting } from "../settings";
import type { Installer } from "./installer";
import { choosePython } from "./pythonPicker";
import { faultOfSetting, reportTrouble } from "./trouble";

const SETTING = "tensorflow.python";
const NEED = "Inferring this graph's shapes needs TensorFlow; all else works without it.";

/** Finds TensorFlow for a server that has none: in the Python extension's interpreter, else by an offer. */
export class TensorflowOffer implements vscode.Disposable {
  /** The graph for which the server has asked. */
  private wantedFor?: vscode.Uri;
  private choices?: vscode.Disposable;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly installer: Installer,
  ) {
    this.subscriptions = vscode.Disposable.from(
      server.onTensorflowMissing((uri) => void this.find(uri)),
      // A new server asks again, if it has to.
      server.onStatus(() => (this.wantedFor = undefined)),
    );
  }

  dispose(): void {
    this.choices?.dispose();
    this.subscriptions.dispose();
  }

  private async find(uri: vscode.Uri): Promise<void> {
    const setting = interpreterSetting(SETTING);
    if (setting) {
      const lack = (await probe(setting))?.hasTensorflow
        ? "whose TensorFlow cannot be imported"
        : "which has no TensorFlow";
      const fault = await faultOfSetting(SETTING);
      await reportTrouble(fault ?? `The setting graphdot.${SETTING} names ${setting}, ${lack}.`, SETTING);
      return;
    }
    this.wantedFor = uri;
    this.choices ??= await onPythonChosen(() => void this.borrow());
    if (!(await this.borrow()) && this.wantedFor === uri) await this.offer();
  }

  private async borrow(): Promise<boolean> {
    const chosen = this.wantedFor && (await chosenPython(this.wantedFor));
    if (!chosen?.hasTensorflow || !isAtLeast(chosen, OLDEST_FOR_WORKERS)) return false;
    this.server.useTensorflowOf(chosen.path);
    return true;
  }

  private async offer(): Promise<void> {
    const { globalState } = this.context;
    const { python = "" } = this.server;
    // VS Code keeps this state on the user's side, where all remote machines share it.
    const offered = `tensorflowOffered:${hostname()}:${python}`;
    if (globalState.get(offered)) return;
    await globalState.update(offered, true);
    const obstacle = await this.installer.obstacleToTensorflow();
    const choice = obstacle
      ? await showInfo(`${NEED} ${obstacle} Another Python that has it will do.`, "Choose Python")
      : await showInfo(
          `${NEED} Install it (about 2 GB) in ${this.installer.place}? The command "GraphDot: Install TensorFlow" does so later.`,
          "Install TensorFlow",
          "Choose Python",
        );
    if (choice === "Install TensorFlow") await this.installer.installExtra("tensorflow");
    else if (choice) await choosePython(SETTING);
  }
}
