import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import type * as vscode from "vscode";
import { ProgramFailed, run, type RunOptions } from "./process";

const LIST_REQUIREMENTS =
  "from importlib.metadata import requires; print(*requires('graphdot-lsp'), sep='\\n')";

export type Extra = "run" | "tensorflow";

export interface InstallOptions extends RunOptions {
  flags?: string[];
}

/** Installs the server from the wheel that the extension carries, never by name: that on PyPI is not ours. */
export class Pip {
  constructor(
    private readonly wheelFolder: string,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** With `replace`, a server that is there already gives way, though only once the dependencies are in. */
  async installServer(python: string, replace: boolean, options: InstallOptions): Promise<void> {
    const wheel = await this.wheel();
    await this.install(python, [wheel], options);
    // pip passes over a wheel whose version is installed already, whatever is in it.
    if (replace) await this.install(python, ["--force-reinstall", "--no-deps", wheel], options);
  }

  /** Asks for its packages: asking for the wheel's extra would replace a checkout's editable install. */
  async installExtra(python: string, extra: Extra, options: InstallOptions): Promise<void> {
    // The extra's own condition comes last, after any on the platform.
    const condition = new RegExp(`(;| and) extra == .${extra}.$`);
    const requirements = (await run(python, ["-P", "-c", LIST_REQUIREMENTS]))
      .filter((line) => condition.test(line))
      .map((line) => line.replace(condition, ""));
    await this.install(python, requirements, options);
  }

  async wheelDigest(): Promise<string> {
    const bytes = await fs.readFile(await this.wheel());
    return createHash("sha256").update(bytes).digest("hex");
  }

  private async wheel(): Promise<string> {
    const name = (await fs.readdir(this.wheelFolder).catch(() => [])).find((file) => file.endsWith(".whl"));
    if (name) return path.join(this.wheelFolder, name);
    throw new Error("This build of the extension carries no server. Build it with scripts/package.");
  }

  private async install(python: string, what: string[], options: InstallOptions): Promise<void> {
    const flags = ["--no-input", "--disable-pip-version-check", ...(options.flags ?? [])];
    const args = ["-P", "-m", "pip", "install", ...flags, ...what];
    this.log.info([python, ...args].join(" "));
    const onLine = (line: string) => {
      this.log.info(line);
      options.onLine?.(line);
    };
    try {
      await run(python, args, { signal: options.signal, onLine });
    } catch (error) {
      throw error instanceof ProgramFailed ? new Error(cause(error)) : error;
    }
  }
}

/** The part of pip's output that tells a user why it failed. */
function cause({ lines, message }: ProgramFailed): string {
  const said = (pattern: RegExp) => lines.find((line) => pattern.test(line));
  // pip reports a network that is down as a package that does not exist. Only its warnings tell them apart.
  if (said(/No matching distribution/) && said(/Retrying/)) {
    return "pip cannot reach its package index. Check the network and any proxy.";
  }
  if (said(/externally-managed-environment/)) {
    return "That Python is the system's, and takes no packages. Empty the setting graphdot.python, or name a virtual environment.";
  }
  const error = said(/^error: (?!Ignored)/i)?.replace(/^error: /i, "") ?? message;
  // Windows cannot replace a library that is loaded, nor by default write TensorFlow's longest paths.
  const inUse = /WinError (5|32)\]/.test(error) && "If another window uses GraphDot, close it and try again.";
  return [error, inUse, said(/^HINT: /)].filter(Boolean).join(" ");
}
