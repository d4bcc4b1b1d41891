import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { exclusively } from "./lock";
import type { Extra, InstallOptions, Pip } from "./pip";
import { probe, type Python } from "./probe";
import { IS_WINDOWS, ProgramFailed, run, type RunOptions } from "./process";

export const CREATING = "Creating an environment";

/** The virtual environment that the extension keeps for its server. All of a user's windows share it. */
export class OwnEnvironment {
  readonly python: string;

  /** Exists once the environment is whole, and holds the wheel's digest once that is installed. */
  private readonly stamp: string;

  constructor(
    private readonly folder: string,
    private readonly pip: Pip,
  ) {
    this.python = path.join(folder, ...(IS_WINDOWS ? ["Scripts", "python.exe"] : ["bin", "python"]));
    this.stamp = path.join(folder, "graphdot-wheel");
  }

  /** Follows an update of the extension, without the network. It stays `outdated` if that takes downloads. */
  prepare(): Promise<"ready" | "absent" | "outdated"> {
    return exclusively(this.folder, {}, async () => {
      if (!(await probe(this.python))?.hasServer) return "absent";
      if (await this.isCurrent()) return "ready";
      return this.putServer(true, { offline: true }).then(
        () => "ready",
        () => "outdated",
      );
    });
  }

  installServer(bases: () => AsyncIterable<Python>, options: RunOptions): Promise<void> {
    return exclusively(this.folder, options, async () => {
      const found = existsSync(this.stamp) ? await probe(this.python) : undefined;
      // An environment loses its packages when the Python that it was made from is upgraded or removed.
      if (!found?.hasPip && !found?.hasServer) {
        options.onLine?.(CREATING);
        await this.create(bases(), options);
      }
      await this.putServer(found?.hasServer === true && !(await this.isCurrent()), options);
    });
  }

  installExtra(extra: Extra, options: RunOptions): Promise<void> {
    return exclusively(this.folder, options, () => this.pip.installExtra(this.python, extra, options));
  }

  async isCurrent(): Promise<boolean> {
    return (await this.pip.wheelDigest()) === (await fs.readFile(this.stamp, "utf8").catch(() => ""));
  }

  /** Debian's Python makes no environment with pip until `python3-venv` is installed, but another one may. */
  private async create(bases: AsyncIterable<Python>, options: RunOptions): Promise<void> {
    const venv = (base: Python, ...flags: string[]) =>
      run(base.path, ["-P", "-m", "venv", "--clear", ...flags, this.folder], options);
    let first: Python | undefined;
    for await (const base of bases) {
      first ??= base;
      try {
        await venv(base);
        return;
      } catch (error) {
        if (!(error instanceof ProgramFailed)) throw error;
      }
    }
    // uv, or the pip of another Python, can still fill it.
    if (first) await venv(first, "--without-pip");
  }

  private async putServer(replace: boolean, options: InstallOptions): Promise<void> {
    await fs.writeFile(this.stamp, "");
    await this.pip.installServer(this.python, replace, options);
    await fs.writeFile(this.stamp, await this.pip.wheelDigest());
  }
}
