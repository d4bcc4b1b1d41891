import * as fs from "node:fs/promises";
import * as vscode from "vscode";
import { interpreterSetting } from "../settings";
import type { OwnEnvironment } from "./environment";
import { probe, type Python } from "./process";

/** Named versions come first, since TensorFlow's wheels lag behind the newest Python. */
const BASE_COMMANDS = ["python3.13", "python3.12", "python3.11", "python3", "python"];

/** There is a Python to use, or may be, but the server is not installed in it. */
export class ServerMissing extends Error {}

interface PythonExtension {
  environments: { getActiveEnvironmentPath(resource?: vscode.Uri): { path: string } };
}

/** Decides which Python does what. */
export class Interpreters {
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly environment: OwnEnvironment,
  ) {}

  async forServer(): Promise<string> {
    const named = await this.named();
    if (named) {
      if (!named.hasServer)
        throw new ServerMissing(`GraphDot's language server is not installed in ${named.path}.`);
      return named.path;
    }
    if (!this.environment.exists) {
      throw new ServerMissing("GraphDot needs its language server, in a Python environment of its own.");
    }
    if (!(await this.environment.update())) {
      throw new ServerMissing("This version of GraphDot needs newer Python packages.");
    }
    return this.environment.python;
  }

  /** The interpreter of the setting, else that of the checkout whose scripts/run installed the extension. */
  async named(): Promise<Python | undefined> {
    const setting = interpreterSetting("python");
    if (!setting) return this.ofCheckout();
    const python = await probe(setting);
    if (!python)
      throw new Error(`The setting graphdot.python names ${setting}, which does not run as Python.`);
    if (!python.supported) {
      throw new Error(
        `The setting graphdot.python names Python ${python.version}, but 3.11 or newer is needed.`,
      );
    }
    return python;
  }

  /** A Python to make the extension's own environment from. */
  async base(): Promise<string> {
    const candidates = [
      ...BASE_COMMANDS.map((command) => () => probe(command)),
      ...(process.platform === "win32" ? [() => probe("py", "-3")] : []),
      () => this.ofPythonExtension(),
    ];
    for (const candidate of candidates) {
      const python = await candidate();
      if (python?.supported) return python.path;
    }
    throw new Error(
      "No Python 3.11 or newer was found. Install one, or name it in the setting graphdot.python.",
    );
  }

  /** The Python extension may choose an environment inside the workspace, so this needs trust. */
  async ofPythonExtension(resource?: vscode.Uri): Promise<Python | undefined> {
    const extension = vscode.extensions.getExtension<PythonExtension>("ms-python.python");
    if (!extension || !vscode.workspace.isTrusted) return undefined;
    try {
      return await probe((await extension.activate()).environments.getActiveEnvironmentPath(resource).path);
    } catch {
      return undefined;
    }
  }

  private async ofCheckout(): Promise<Python | undefined> {
    const file = this.context.asAbsolutePath("dist/checkout-python");
    const path = await fs.readFile(file, "utf8").catch(() => "");
    const python = path ? await probe(path.trim()) : undefined;
    return python?.hasServer ? python : undefined;
  }
}
