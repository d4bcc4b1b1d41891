import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { onPath, pythonPlaces, pythonsAt } from "./discovery";
import { cause, indexTrouble, unmet } from "./pipErrors";
import { isAtLeast, OLDEST_FOR_SERVER, probe, type Python } from "./probe";
import { ProgramFailed, run, type RunOptions } from "./process";

const LIST_REQUIREMENTS =
  "from importlib.metadata import requires; print(*requires('graphdot-lsp'), sep='\\n')";

export type Extra = "run" | "tensorflow";

export interface InstallOptions extends RunOptions {
  /** Whether to make do without the network. */
  offline?: boolean;
}

/** The start of a command line that installs packages. */
type Installer = [program: string, ...args: string[]];

/** Installs the server from the wheel that the extension carries, never by name: that on PyPI is not ours. */
export class Pip {
  constructor(
    private readonly wheelFolder: string,
    private readonly log: { info(line: string): void },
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

  private async install(place: string, what: string[], options: InstallOptions): Promise<void> {
    const python = await probe(place);
    if (!python) throw new Error(`${place} does not run as Python.`);
    const [program, ...start] = await installerFor(python, options);
    const args = [...start, ...(options.offline ? ["--no-index"] : [])];
    this.log.info([program, ...args, ...what].join(" "));
    const onLine = (line: string) => {
      this.log.info(line);
      options.onLine?.(line);
    };
    const { signal } = options;
    try {
      await run(program, [...args, ...what], { signal, onLine });
    } catch (error) {
      if (!(error instanceof ProgramFailed)) throw error;
      const lacking = options.offline ? undefined : unmet(error.lines);
      const again = [...args, "-vv", "--dry-run", "--no-deps", "--retries=0", lacking ?? ""];
      const verbose = lacking ? await run(program, again, { signal }).catch(linesOf) : [];
      throw new Error(indexTrouble(verbose) ?? cause(error.lines, python) ?? error.message);
    }
  }
}

/** An environment that uv made has no pip, and nor has one from a Python without `ensurepip`. */
async function installerFor(python: Python, { signal }: RunOptions): Promise<Installer> {
  const pip = (host: Python, ...flags: string[]): Installer => [
    host.path,
    ...["-P", "-m", "pip", ...flags, "install", "--no-input", "--disable-pip-version-check"],
    // Some containers make `--user` pip's default, which a virtual environment refuses.
    ...(python.isVirtual ? ["--no-user"] : []),
  ];
  if (python.hasPip) return pip(python);
  // An editor that was started from the desktop may not have the folder of uv's own installer on `PATH`.
  const [uv] = onPath(["uv"], path.join(homedir(), ".local", "bin"));
  if (uv) return [uv, "pip", "install", "--compile-bytecode", "--python", python.path];
  for await (const other of pythonsAt(await pythonPlaces())) {
    if (other.hasPip && isAtLeast(other, OLDEST_FOR_SERVER)) return pip(other, "--python", python.path);
  }
  try {
    await run(python.path, ["-P", "-m", "ensurepip"], { signal });
    return pip(python);
  } catch {
    throw new Error(
      `${python.path} has neither pip nor ensurepip. Install uv, or on Debian and Ubuntu the package python3-venv, and try again.`,
    );
  }
}

function linesOf(error: unknown): string[] {
  return error instanceof ProgramFailed ? error.lines : [];
}
