import { existsSync } from "node:fs";
import * as path from "node:path";
import { isAtLeast, OLDEST_FOR_SERVER, probe, type Python } from "./probe";
import { IS_WINDOWS, run } from "./process";
import { obstacleToServer } from "./wheels";

/** These come before a system's default, since TensorFlow's wheels lag behind the newest Python. */
const PREFERRED = ["python3.13", "python3.12", "python3.11"];
const NAMES = [...PREFERRED, "python3.14", "python3", "python"];

/** Every program with one of these names on `PATH`, not only the first. No relative folder is searched. */
export function onPath(names: string[], ...moreFolders: string[]): string[] {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...moreFolders];
  const suffix = IS_WINDOWS ? ".exe" : "";
  const absolute = folders.filter((folder) => path.isAbsolute(folder));
  const files = names.flatMap((name) => absolute.map((folder) => path.join(folder, name + suffix)));
  return [...new Set(files)].filter(existsSync);
}

/** The places that may hold a Python, with the best first. */
export async function pythonPlaces(): Promise<string[]> {
  const listed = IS_WINDOWS ? await run("py", ["-0p"]).catch(() => []) : [];
  return [...ofLauncher(listed), ...onPath(NAMES)];
}

/** From lines of Windows's `py -0p`, such as `-V:3.13 *   C:\Python313\python.exe`. */
export function ofLauncher(lines: string[]): string[] {
  const isPreferred = (line: string) => PREFERRED.includes(`python${/3\.\d+/.exec(line)?.[0] ?? ""}`);
  const sorted = [...lines.filter(isPreferred), ...lines.filter((line) => !isPreferred(line))];
  return sorted.flatMap((line) => /[a-z]:\\.*\.exe/i.exec(line) ?? []);
}

/** Those of the places that run, each interpreter once. One is started only when it is asked for. */
export async function* pythonsAt(places: string[]): AsyncGenerator<Python> {
  const seen = new Set<string>();
  for (const place of new Set(places)) {
    const python = await probe(place);
    // One interpreter has several names, such as python3 and python3.12.
    const identity = JSON.stringify([python?.prefix, python?.version]);
    if (!python || seen.has(identity)) continue;
    seen.add(identity);
    yield python;
  }
}

/** The Pythons that the server's environment could be made from. Throws if there is none. */
export async function* basePythons(places: string[]): AsyncGenerator<Python> {
  let [tooOld, obstacle, hasAny]: [Python?, string?, boolean?] = [];
  for await (const python of pythonsAt(places)) {
    if (!isAtLeast(python, OLDEST_FOR_SERVER)) tooOld ??= python;
    else if (obstacleToServer(python)) obstacle ??= obstacleToServer(python);
    else {
      hasAny = true;
      yield python;
    }
  }
  if (hasAny) return;
  const found = tooOld ? `${tooOld.path} is ${tooOld.version.join(".")}` : "none was found";
  const needed = `Python ${OLDEST_FOR_SERVER.join(".")} or newer`;
  throw new Error(obstacle ?? `It needs ${needed}, and ${found}. Install one, or choose one.`);
}
