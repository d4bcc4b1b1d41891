import * as fs from "node:fs/promises";
import { interpreterSetting } from "../settings";
import { basePythons, pythonPlaces } from "./discovery";
import type { OwnEnvironment } from "./environment";
import { faultOf, interpreterAt, OLDEST_FOR_SERVER, probe, type Python, seemsToHaveServer } from "./probe";
import { chosenPath } from "./pythonExtension";

/** There is a Python to use, or may be, but the server is not installed in it. */
export class ServerMissing extends Error {}

/** Decides which Python runs the server. */
export class Interpreters {
  /** `checkoutFile` exists if scripts/run installed the extension, and names that checkout's interpreter. */
  constructor(
    private readonly environment: OwnEnvironment,
    private readonly checkoutFile: string,
  ) {}

  /** What `forServer` will most likely give. That has to run Python, and so delays the first picture. */
  async guess(): Promise<string | undefined> {
    const named = interpreterSetting("python") || (await this.checkoutPath());
    const python = named ? interpreterAt(named) : this.environment.python;
    return seemsToHaveServer(python) && (named || (await this.environment.isCurrent())) ? python : undefined;
  }

  async forServer(): Promise<string> {
    const named = (await this.ofSetting()) ?? (await this.ofCheckout());
    if (named?.hasServer) return named.path;
    if (named) throw new ServerMissing(`GraphDot's language server is not installed in ${named.path}.`);
    switch (await this.environment.prepare()) {
      case "ready":
        return this.environment.python;
      case "absent":
        throw new ServerMissing("GraphDot needs its language server, in a Python environment of its own.");
      case "outdated":
        throw new ServerMissing("This version of GraphDot needs newer Python packages.");
    }
  }

  async ofSetting(): Promise<Python | undefined> {
    const setting = interpreterSetting("python");
    if (!setting) return undefined;
    const python = await probe(setting);
    const fault = faultOf(setting, python, OLDEST_FOR_SERVER);
    if (!fault) return python;
    throw new Error(`The setting graphdot.python names ${setting}, which ${fault}.`);
  }

  async ofCheckout(): Promise<Python | undefined> {
    const path = await this.checkoutPath();
    const python = path ? await probe(path) : undefined;
    return python?.hasServer ? python : undefined;
  }

  private async checkoutPath(): Promise<string> {
    return (await fs.readFile(this.checkoutFile, "utf8").catch(() => "")).trim();
  }
}

/** The Pythons to make the extension's own environment from. The Python extension's is the last resort. */
export async function* bases(): AsyncGenerator<Python> {
  const chosen = await chosenPath();
  yield* basePythons([...(await pythonPlaces()), ...(chosen ? [chosen] : [])]);
}
