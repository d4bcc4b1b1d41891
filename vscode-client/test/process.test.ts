import assert from "node:assert/strict";
import { test } from "node:test";
import { exclusively, WAITING } from "../src/python/lock";
import { run, SAFE_FOLDER } from "../src/python/process";
import { Machine } from "./machine";

test("a program starts in the extension's folder, and its last lines are its error", async () => {
  assert.deepEqual(await run("/bin/sh", ["-c", "pwd; echo"]), [SAFE_FOLDER]);
  await assert.rejects(run("/bin/sh", ["-c", "echo broken >&2; exit 1"]), { message: "broken" });
  await assert.rejects(run("/bin/sh", ["-c", "exit 3"]), /ended with status 3/);
});

test("cancelling also ends what the program started", { timeout: 60_000 }, async () => {
  const cancel = new AbortController();
  const options = { signal: cancel.signal, onLine: () => cancel.abort() };
  // The child shares the pipes, so the run ends only with it.
  await assert.rejects(run("/bin/sh", ["-c", "/bin/sleep 120 & echo started; wait"], options), /started/);
});

test("a second install waits for the first, and says so", async (t) => {
  const folder = new Machine(t).at("environment");
  const steps: string[] = [];
  let second: Promise<unknown> | undefined;
  await exclusively(folder, {}, async () => {
    const said = await new Promise<string>((onLine) => {
      second = exclusively(folder, { onLine }, () => Promise.resolve(steps.push("second")));
    });
    steps.push(said);
  });
  await second;
  assert.deepEqual(steps, [WAITING, "second"]);
});
