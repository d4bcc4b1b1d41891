import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import type * as vscode from "vscode";
import { run, type RunOptions } from "./process";

const LIST_REQUIREMENTS =
  "from importlib.metadata import requires; print(*requires('graphdot-lsp'), sep='\\n')";

/** The virtual environment that the extension keeps for its server, and the wheel that it installs there. */
export class OwnEnvironment {
  readonly python: string;

  private readonly folder: string;
  /** Holds the digest of the installed wheel. Written last, so an interrupted install does not count. */
  private readonly stamp: string;
  private readonly wheels: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.folder = path.join(context.globalStorageUri.fsPath, "environment");
    this.python = path.join(this.folder, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
    this.stamp = path.join(this.folder, "graphdot-wheel");
    this.wheels = context.asAbsolutePath("dist/server");
  }

  get exists(): boolean {
    return existsSync(this.stamp) && existsSync(this.python);
  }

  async install(basePython: () => Promise<string>, options: RunOptions): Promise<void> {
    if (!this.exists) {
      options.onLine?.("Creating an environment");
      await this.run(await basePython(), ["-m", "venv", "--clear", this.folder], options);
    }
    await this.installInto(this.python, options);
    await fs.writeFile(this.stamp, await this.digest());
  }

  /** Follows an update of the extension, without the network. False if the new wheel needs downloads. */
  async update(): Promise<boolean> {
    const digest = await this.digest();
    if (digest === (await fs.readFile(this.stamp, "utf8"))) return true;
    try {
      await this.installInto(this.python, {}, "--no-index");
    } catch {
      return false;
    }
    await fs.writeFile(this.stamp, digest);
    return true;
  }

  /** Installs from the bundled file, never by name: the name on PyPI is not this project's. */
  async installInto(python: string, options: RunOptions, ...flags: string[]): Promise<void> {
    const wheel = await this.wheel();
    // pip passes over a wheel whose version is installed already, whatever is in it.
    await this.pip(python, ["--force-reinstall", "--no-deps", "--no-index", wheel], options);
    await this.pip(python, [...flags, wheel], options);
  }

  /** Asks for TensorFlow itself: asking for the wheel's extra would replace a checkout's editable install. */
  async addTensorflow(python: string, options: RunOptions): Promise<void> {
    const requirements = await run(python, ["-P", "-c", LIST_REQUIREMENTS]);
    const tensorflow = requirements.filter((line) => /extra == .tensorflow./.test(line));
    await this.pip(
      python,
      tensorflow.map((line) => line.replace(/;.*/, "")),
      options,
    );
  }

  private async pip(python: string, args: string[], options: RunOptions): Promise<void> {
    await this.run(
      python,
      ["-m", "pip", "install", "--no-input", "--disable-pip-version-check", ...args],
      options,
    );
  }

  private async run(python: string, args: string[], { signal, onLine }: RunOptions): Promise<void> {
    this.log.info([python, ...args].join(" "));
    await run(python, ["-P", ...args], {
      signal,
      onLine: (line) => {
        this.log.info(line);
        onLine?.(line);
      },
    });
  }

  private async wheel(): Promise<string> {
    const name = (await fs.readdir(this.wheels)).find((file) => file.endsWith(".whl"));
    if (!name)
      throw new Error("This build of the extension carries no server. Build it with scripts/package.");
    return path.join(this.wheels, name);
  }

  private async digest(): Promise<string> {
    return createHash("sha256")
      .update(await fs.readFile(await this.wheel()))
      .digest("hex");
  }
}
