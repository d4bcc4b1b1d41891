import { existsSync } from "node:fs";
import * as path from "node:path";
import { IS_WINDOWS, run } from "./process";

const DEADLINE_MS = 30_000;
// Written so that Python 2 can tell its version too. A Mac's Python may be built for two kinds of processor.
const SCRIPT = `
import json, os, sys, sysconfig
def has(name):
    return sys.version_info[0] > 2 and __import__("importlib.util").util.find_spec(name) is not None
platform = sysconfig.get_platform()
if platform.startswith("macosx"):
    platform = "macosx-" + os.uname()[4]
elif "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or ""):
    platform = "musl" + platform
print(json.dumps({"path": sys.executable, "version": sys.version_info[:2], "platform": platform,
                  "isFreeThreaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
                  "prefix": sys.prefix, "isVirtual": sys.prefix != getattr(sys, "base_prefix", sys.prefix),
                  "hasPip": has("pip"), "hasServer": has("graphdot") and has("pygls"),
                  "hasTensorflow": has("tensorflow"),
                  "hasRuntime": has("onnxruntime") or has("ai_edge_litert")}))`;
/** Where a virtual environment or one of conda's has its interpreter. */
const IN_FOLDER = IS_WINDOWS ? ["Scripts/python.exe", "python.exe"] : ["bin/python", "bin/python3", "python"];

export type Version = readonly [major: number, minor: number];

export const OLDEST_FOR_SERVER: Version = [3, 11];
/** The server's workers, which infer shapes and run models, take an older Python than it does. */
export const OLDEST_FOR_WORKERS: Version = [3, 9];

export interface Python {
  path: string;
  version: Version;
  /** Such as `linux-x86_64`, `musllinux-aarch64`, `macosx-arm64` or `win-amd64`. */
  platform: string;
  isFreeThreaded: boolean;
  /** The folder of its environment or installation. */
  prefix: string;
  isVirtual: boolean;
  hasPip: boolean;
  hasServer: boolean;
  hasTensorflow: boolean;
  hasRuntime: boolean;
}

/** What an interpreter is and has. Undefined if it does not run, like the Windows Store's stand-in for Python. */
export async function probe(command: string): Promise<Python | undefined> {
  try {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    const lines = await run(interpreterAt(command), ["-c", SCRIPT], { signal });
    return JSON.parse(lines.findLast((line) => line.startsWith("{")) ?? "") as Python;
  } catch {
    return undefined;
  }
}

/** An environment's folder stands for its interpreter. */
export function interpreterAt(place: string): string {
  if (!path.isAbsolute(place)) return place;
  return IN_FOLDER.map((inside) => path.join(place, inside)).find(existsSync) ?? place;
}

/** Whether the `graphdot` command lies beside it, which is told without running anything. */
export function seemsToHaveServer(python: string): boolean {
  const command = path.join(path.dirname(python), IS_WINDOWS ? "graphdot.exe" : "graphdot");
  return path.isAbsolute(python) && existsSync(python) && existsSync(command);
}

export function isAtLeast({ version }: Python, [major, minor]: Version): boolean {
  return version[0] === major ? version[1] >= minor : version[0] > major;
}

/** Why what was probed at `place` will not do, as the end of a sentence about it. */
export function faultOf(place: string, python: Python | undefined, oldest: Version): string | undefined {
  if (!python)
    return path.isAbsolute(place) && !existsSync(place) ? "does not exist" : "does not run as Python";
  if (isAtLeast(python, oldest)) return undefined;
  return `is ${python.version.join(".")}. Python ${oldest.join(".")} or newer is needed`;
}
