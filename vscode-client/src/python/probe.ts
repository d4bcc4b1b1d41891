import { run } from "./process";

const DEADLINE_MS = 30_000;
// Written so that Python 2 can tell its version too.
const SCRIPT = `
import json, sys
def has(name):
    return sys.version_info[0] > 2 and __import__("importlib.util").util.find_spec(name) is not None
print(json.dumps({"path": sys.executable, "version": sys.version_info[:2], "hasPip": has("pip"),
                  "hasServer": has("graphdot") and has("pygls"), "hasTensorflow": has("tensorflow")}))`;

export type Version = readonly [major: number, minor: number];

export interface Python {
  path: string;
  version: Version;
  hasPip: boolean;
  hasServer: boolean;
  hasTensorflow: boolean;
}

/** What an interpreter is and has. Undefined if it does not run, like the Windows Store's stand-in for Python. */
export async function probe(command: string, ...args: string[]): Promise<Python | undefined> {
  try {
    const lines = await run(command, [...args, "-c", SCRIPT], { signal: AbortSignal.timeout(DEADLINE_MS) });
    return JSON.parse(lines.findLast((line) => line.startsWith("{")) ?? "") as Python;
  } catch {
    return undefined;
  }
}

export function isAtLeast({ version }: Python, [major, minor]: Version): boolean {
  return version[0] === major ? version[1] >= minor : version[0] > major;
}
