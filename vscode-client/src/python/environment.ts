import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { exclusively } from "./lock";
import type { Extra, Pip } from "./pip";
import { probe } from "./probe";
import { IS_WINDOWS, run, type RunOptions } from "./process";

export const CREATING = "Creating an environment";

/** Some containers make `--user` pip's default, which a virtual environment refuses. */
const PIP_FLAGS = ["--no-user"];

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
      return this.putServer(true, {}, "--no-index").then(
        () => "ready",
        () => "outdated",
      );
    });
  }

  installServer(basePython: () => Promise<string>, options: RunOptions): Promise<void> {
    return exclusively(this.folder, options, async () => {
      const found = existsSync(this.stamp) ? await probe(this.python) : undefined;
      // An environment loses its packages when the Python that it was made from is upgraded or removed.
      if (!found?.hasPip) {
        options.onLine?.(CREATING);
        await run(await basePython(), ["-P", "-m", "venv", "--clear", this.folder], options);
      }
      await this.putServer(found?.hasServer === true && !(await this.isCurrent()), options);
    });
  }

  installExtra(extra: Extra, options: RunOptions): Promise<void> {
    return exclusively(this.folder, options, () =>
      this.pip.installExtra(this.python, extra, { ...options, flags: PIP_FLAGS }),
    );
  }

  private async putServer(replace: boolean, options: RunOptions, ...flags: string[]): Promise<void> {
    await fs.writeFile(this.stamp, "");
    await this.pip.installServer(this.python, replace, { ...options, flags: [...PIP_FLAGS, ...flags] });
    await fs.writeFile(this.stamp, await this.pip.wheelDigest());
  }

  private async isCurrent(): Promise<boolean> {
    return (await this.pip.wheelDigest()) === (await fs.readFile(this.stamp, "utf8").catch(() => ""));
  }
}
