import * as fs from "node:fs/promises";
import { interpreterSetting } from "../settings";
import type { OwnEnvironment } from "./environment";
import { isAtLeast, probe, type Python, type Version } from "./probe";
import { IS_WINDOWS } from "./process";
import { chosenPython } from "./pythonExtension";

const OLDEST: Version = [3, 11];
const NEEDED = `Python ${OLDEST.join(".")} or newer`;
/** These come before a system's default, since TensorFlow's wheels lag behind the newest Python. */
const PREFERRED = ["3.13", "3.12", "3.11"];

/** There is a Python to use, or may be, but the server is not installed in it. */
export class ServerMissing extends Error {}

/** Decides which Python runs the server. */
export class Interpreters {
  /** `checkoutFile` exists if scripts/run installed the extension, and names that checkout's interpreter. */
  constructor(
    private readonly environment: OwnEnvironment,
    private readonly checkoutFile: string,
  ) {}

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
    if (python && isAtLeast(python, OLDEST)) return python;
    const fault = python ? `is ${python.version.join(".")}. ${NEEDED} is needed` : "does not run as Python";
    throw new Error(`The setting graphdot.python names ${setting}, which ${fault}.`);
  }

  async ofCheckout(): Promise<Python | undefined> {
    const path = await fs.readFile(this.checkoutFile, "utf8").catch(() => "");
    const python = path ? await probe(path.trim()) : undefined;
    return python?.hasServer ? python : undefined;
  }
}

/** A Python to make the extension's own environment from. */
export async function basePython(): Promise<string> {
  const onPath = (command: string) => () => probe(command);
  const ofLauncher = (version: string) => (IS_WINDOWS ? [() => probe("py", `-${version}`)] : []);
  const candidates = [
    ...PREFERRED.flatMap((version) => [...ofLauncher(version), onPath(`python${version}`)]),
    ...["python3", "python"].map(onPath),
    ...ofLauncher("3"),
    chosenPython,
  ];
  let tooOld: Python | undefined;
  for (const candidate of candidates) {
    const python = await candidate();
    if (python && isAtLeast(python, OLDEST)) return python.path;
    tooOld ??= python;
  }
  const found = tooOld ? `${tooOld.path} is ${tooOld.version.join(".")}` : "none was found";
  throw new Error(
    `It needs ${NEEDED}, and ${found}. Install one, or name one in the setting graphdot.python.`,
  );
}
