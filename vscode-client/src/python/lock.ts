import * as fs from "node:fs/promises";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import type { RunOptions } from "./process";

export const WAITING = "Waiting for another window's install";

/** A lock that has not been touched for this long was left by a window that crashed. */
const STALE_MS = 20_000;
const RETRY_MS = 250;

/** Runs `work` on a folder while no other window does. */
export async function exclusively<Result>(
  folder: string,
  { signal, onLine }: RunOptions,
  work: () => Promise<Result>,
): Promise<Result> {
  await fs.mkdir(path.dirname(folder), { recursive: true });
  let release;
  while (!(release = await tryLock(folder))) {
    onLine?.(WAITING);
    await sleep(RETRY_MS, undefined, { signal });
  }
  try {
    return await work();
  } finally {
    await release().catch(() => undefined);
  }
}

async function tryLock(folder: string) {
  try {
    // A machine that sleeps loses the lock, which is no reason to give up an install.
    return await lock(folder, { realpath: false, stale: STALE_MS, onCompromised: () => undefined });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOCKED") return undefined;
    throw error;
  }
}
