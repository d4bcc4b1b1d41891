import assert from "node:assert/strict";
import { test } from "node:test";
import { Crashes } from "../src/server/crashes";

function restarts(...seconds: number[]): boolean[] {
  const crashes = new Crashes();
  return seconds.map((second) => crashes.note(second * 1000));
}

test("the fifth crash in three minutes is the last", () => {
  assert.deepEqual(restarts(0, 0, 1, 2, 179), [true, true, true, true, false]);
});

test("older crashes are forgotten", () => {
  assert.deepEqual(restarts(0, 10, 20, 30, 180, 181), [true, true, true, true, true, false]);
});
