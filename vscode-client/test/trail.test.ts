import assert from "node:assert/strict";
import { test } from "node:test";
import { stepInto, trail } from "../shared/trail";

const way = (...ids: string[]) => ids.map((id) => ({ id, label: id }));

test("a function that two signatures run leads back to the one that it was entered from", () => {
  assert.deepEqual(stepInto(way("second"), way("first", "wrapper", "f")), way("second", "f"));
});

test("graphs that were open in place are on the way", () => {
  assert.deepEqual(
    stepInto(way("second", "f"), way("first", "f", "body", "then")),
    way("second", "f", "body", "then"),
  );
});

test("going back, or into a recursion, shortens the way", () => {
  assert.deepEqual(stepInto(way("second", "f", "g"), way("first", "f")), way("second", "f"));
});

test("a way that ends elsewhere is forgotten", () => {
  assert.deepEqual(trail(way("first", "g"), way("second", "f")), way("first", "g"));
  assert.deepEqual(trail(way("first", "f"), way("second", "f")), way("second", "f"));
});
