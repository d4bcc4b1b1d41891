import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** Every Python starts in the extension's own folder, so that it can import nothing from the workspace. */
export const SAFE_FOLDER = __dirname;

const PROBE_DEADLINE_MS = 30_000;
const PROBE = `
import importlib.util, json, sys
has = lambda name: importlib.util.find_spec(name) is not None
print(json.dumps({"path": sys.executable, "version": "%d.%d" % sys.version_info[:2],
                  "supported": sys.version_info >= (3, 11),
                  "hasServer": has("graphdot") and has("pygls"), "hasTensorflow": has("tensorflow")}))`;

export interface Python {
  path: string;
  version: string;
  supported: boolean;
  hasServer: boolean;
  hasTensorflow: boolean;
}

export interface RunOptions {
  signal?: AbortSignal;
  onLine?: (line: string) => void;
}

/** What an interpreter is and has, or undefined if it does not run. */
export async function probe(command: string, ...args: string[]): Promise<Python | undefined> {
  try {
    const lines = await run(command, [...args, "-c", PROBE], {
      signal: AbortSignal.timeout(PROBE_DEADLINE_MS),
    });
    return JSON.parse(lines.findLast((line) => line.startsWith("{")) ?? "") as Python;
  } catch {
    return undefined;
  }
}

/** Gives the program's lines of output. If it fails, the error is the line that best says why. */
export function run(command: string, args: string[], { signal, onLine }: RunOptions = {}): Promise<string[]> {
  return new Promise((resolve, reject) => {
    const lines: string[] = [];
    const child = spawn(command, args, {
      cwd: SAFE_FOLDER,
      signal,
      stdio: ["ignore", "pipe", "pipe"],
      windowsHide: true,
    });
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => {
        if (!line.trim()) return;
        lines.push(line.trim());
        onLine?.(line.trim());
      });
    }
    child.on("error", reject);
    child.on("close", (status) => {
      if (status === 0) resolve(lines);
      else reject(new Error(cause(lines) ?? `${command} ended with status ${String(status)}`));
    });
  });
}

/** pip reports a network that is down as a package that does not exist, and only its warnings tell them apart. */
function cause(lines: string[]): string | undefined {
  if (
    /No matching distribution/.test(lines.at(-1) ?? "") &&
    lines.some((line) => line.includes("Retrying"))
  ) {
    return "pip cannot reach its package index. Check the network and any proxy.";
  }
  const error = /^error: (?!Ignored)/i;
  return (
    lines.find((line) => error.test(line))?.replace(error, "") ?? (lines.slice(-8).join(" ") || undefined)
  );
}
