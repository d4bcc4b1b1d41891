import assert from "node:assert/strict";
import { test } from "node:test";
import { basePythons, ofLauncher, pythonPlaces } from "../src/python/discovery";
import { faultOf, probe } from "../src/python/probe";
import { hasTensorflowWheel } from "../src/python/wheels";
import { Machine, python } from "./machine";

async function bases(): Promise<string[]> {
  const found = [];
  for await (const { path } of basePythons(await pythonPlaces())) found.push(path);
  return found;
}

test("every usable Python on PATH is a base, with the versions that TensorFlow has first", async (t) => {
  const machine = new Machine(t);
  const usable = ["later/python3.13", "bin/python3.11", "later/python3.11", "bin/python3"];
  const expected = usable.map((name) => machine.python(name));
  machine.python("later/python3", { prefix: "bin/python3" });
  machine.python("bin/python", { version: [2, 7] });
  machine.python("bin/python3.13", { platform: "win-arm64" });
  machine.program("bin/python3.12", "*) exit 9;;");
  assert.deepEqual(await bases(), expected);
});

test("with no base, the error names the nearest miss", async (t) => {
  const machine = new Machine(t);
  await assert.rejects(bases, /3\.11 or newer, and none was found/);
  machine.python("bin/python3", { version: [3, 10] });
  await assert.rejects(bases, /python3 is 3\.10/);
  machine.python("bin/python", { platform: "win-arm64" });
  await assert.rejects(bases, /no wheel for Python 3\.12 on win-arm64\. Install an x64 Python/);
});

test("the list of Windows's launcher gives paths", () => {
  const lines = [
    "-V:3.15 *        C:\\Python315\\python.exe",
    "-V:3.13-arm64    C:\\Program Files\\Python313-arm64\\python.exe",
    "No more",
  ];
  assert.deepEqual(ofLauncher(lines), [
    "C:\\Program Files\\Python313-arm64\\python.exe",
    "C:\\Python315\\python.exe",
  ]);
});

test("a place is an interpreter, an environment's folder, or has a fault", async (t) => {
  const machine = new Machine(t);
  const fault = async (name: string) => faultOf(machine.at(name), await probe(machine.at(name)), [3, 11]);
  machine.python("venv/bin/python");
  machine.python("old", { version: [3, 9] });
  machine.program("other");
  assert.equal(await fault("venv"), undefined);
  assert.equal(await fault("old"), "is 3.9. Python 3.11 or newer is needed");
  assert.equal(await fault("other"), "does not run as Python");
  assert.equal(await fault("."), "does not run as Python");
  assert.equal(await fault("absent"), "does not exist");
});

test("TensorFlow has wheels only for the usual builds", () => {
  assert.ok(hasTensorflowWheel(python({ platform: "macosx-arm64", version: [3, 14] })));
  for (const platform of ["macosx-x86_64", "win-arm64", "musllinux-x86_64"]) {
    assert.ok(!hasTensorflowWheel(python({ platform })), platform);
  }
  assert.ok(!hasTensorflowWheel(python({ version: [3, 15] })));
  assert.ok(!hasTensorflowWheel(python({ isFreeThreaded: true })));
});
